//! The two streams of a run, which often share one screen.

use std::io::{self, IsTerminal};

use counsel_api::printable;

use crate::output;
use crate::style::{self, IS_SCREEN, Tone};

const ERASE_LINE: &str = "\r\x1b[2K";
const QUOTE_MARK: &str = "  │ ";

/// Gathers what is written until the other stream is used or [`Console::flush`] is called, so that a batch of
/// events costs one write.
pub struct Console {
    out: String,
    err: String,
    /// Standard output is in the middle of a line.
    out_open: bool,
    line: Line,
    shares_screen: bool,
    /// Why standard output takes no more.
    broken: Option<io::Error>,
}

/// What the screen's last line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Empty,
    Answer,
    Quote,
    Status,
}

impl Console {
    pub fn new() -> Self {
        let shares_screen = io::stdout().is_terminal() && io::stderr().is_terminal();
        Self {
            out: String::new(),
            err: String::new(),
            out_open: false,
            line: Line::Empty,
            shares_screen,
            broken: None,
        }
    }

    /// More of the answer, for standard output.
    pub fn answer(&mut self, text: &str) {
        let text = printable(text);
        if text.is_empty() {
            return;
        }
        if self.line != Line::Answer {
            self.end_line();
        }
        self.flush_err();
        self.out.push_str(&text);
        self.out_open = !text.ends_with('\n');
        self.line = if self.out_open && self.shares_screen { Line::Answer } else { Line::Empty };
    }

    pub fn end_answer(&mut self) {
        if self.out_open {
            self.answer("\n");
        }
    }

    /// Whole lines from [`style`], for standard error.
    pub fn report(&mut self, styled: &str) {
        self.end_line();
        self.push_err(styled);
    }

    /// More of a passage that someone else wrote, set off by a bar, for standard error.
    pub fn quote(&mut self, tone: Tone, text: &str) {
        for piece in printable(text).split_inclusive('\n') {
            if self.line != Line::Quote {
                self.report(&style::paint(Tone::Quiet, QUOTE_MARK));
            }
            self.push_err(&style::paint(tone, piece));
            self.line = if piece.ends_with('\n') { Line::Empty } else { Line::Quote };
        }
    }

    /// Shows a line until the next output replaces it. It needs a screen, and never breaks into other text.
    pub fn status(&mut self, text: &str) {
        if *IS_SCREEN && matches!(self.line, Line::Empty | Line::Status) {
            let width = style::window_width(io::stderr()).unwrap_or(usize::MAX) - 1;
            self.report(&style::paint(Tone::Quiet, &style::one_line(text, width)));
            self.line = Line::Status;
        }
    }

    /// Leaves the cursor at the start of an empty line.
    pub fn end_line(&mut self) {
        match std::mem::replace(&mut self.line, Line::Empty) {
            Line::Empty => {}
            Line::Answer | Line::Quote => self.push_err("\n"),
            Line::Status => self.push_err(ERASE_LINE),
        }
    }

    pub fn flush(&mut self) {
        self.flush_out();
        self.flush_err();
    }

    pub fn broken(&self) -> Option<&io::Error> {
        self.broken.as_ref()
    }

    fn push_err(&mut self, text: &str) {
        self.flush_out();
        self.err.push_str(text);
    }

    fn flush_out(&mut self) {
        if !self.out.is_empty() && self.broken.is_none() {
            self.broken = output::try_write(self.out.as_bytes()).err();
        }
        self.out.clear();
    }

    fn flush_err(&mut self) {
        if !self.err.is_empty() {
            output::report(&self.err);
            self.err.clear();
        }
    }
}
