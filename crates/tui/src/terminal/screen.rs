//! Turns frames into bytes. Finished rows are printed once and scroll away into the terminal's own history;
//! only the live rows under them are ever drawn again.
//!
//! Every movement is relative to the cursor, so the terminal is never asked where that is.

use std::collections::VecDeque;
use std::fmt::Write;

use counsel_api::printable;
use ratatui::style::{Color, Modifier, Style};

use crate::layout::{Row, truncate};
use crate::theme::Palette;

/// tmux remembers how long a row has been until all of it is erased, and would rewrap the blanks.
const ERASE_ROW: &str = "\x1b[2K";

/// Erases from the cursor's row down. It never does so from the top left corner, where tmux would first copy
/// the screen into its history.
const ERASE_DOWN: &str = "\r\x1b[2K\x1b[C\x1b[J\r";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

/// The rows that may still change, and the cursor's row and column among them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Live {
    pub rows: Vec<Row>,
    pub cursor: Option<(usize, usize)>,
}

impl Live {
    pub fn append(&mut self, below: Live) {
        let offset = self.rows.len();
        self.cursor = below.cursor.map(|(row, column)| (row + offset, column)).or(self.cursor);
        self.rows.extend(below.rows);
    }

    pub fn keep_last(&mut self, height: usize) {
        let excess = self.rows.len().saturating_sub(height);
        self.rows.drain(..excess);
        self.cursor = self.cursor.and_then(|(row, column)| Some((row.checked_sub(excess)?, column)));
    }
}

impl From<Vec<Row>> for Live {
    fn from(rows: Vec<Row>) -> Self {
        Self { rows, cursor: None }
    }
}

#[derive(Default)]
pub struct Screen {
    shown: Live,
    /// The widths of the finished rows that have not scrolled away, which say how tall they are after the terminal rewraps them.
    printed: VecDeque<usize>,
}

impl Screen {
    pub fn draw(&mut self, finished: &[Row], mut live: Live, size: Size, palette: Palette) -> String {
        live.keep_last(size.height);
        if finished.is_empty() && live == self.shown {
            return String::new();
        }
        let mut out = String::new();
        let same = |(new, old): &(&Row, &Row)| finished.is_empty() && new == old;
        let unchanged = live.rows.iter().zip(&self.shown.rows).take_while(same).count();
        // Drawing starts on a row that exists, since only a newline can make the terminal scroll.
        let start = unchanged.min(self.shown.rows.len().min(live.rows.len()).saturating_sub(1));
        move_between(&mut out, self.cursor_row(), start);
        for row in finished {
            out.push_str(ERASE_ROW);
            write_row(&mut out, row, size.width, palette);
            out.push_str("\r\n");
            self.printed.push_back(row.width());
        }
        let room = size.height - live.rows.len();
        self.printed.drain(..self.printed.len().saturating_sub(room));
        for (index, row) in live.rows.iter().enumerate().skip(start) {
            if index > start {
                out.push_str("\r\n");
            }
            let old = if finished.is_empty() { self.shown.rows.get(index) } else { None };
            if old != Some(row) {
                if old.is_none_or(|old| old.width() > row.width()) {
                    out.push_str(ERASE_ROW);
                }
                write_row(&mut out, row, size.width, palette);
            }
        }
        let mut at = live.rows.len().saturating_sub(1);
        if live.rows.is_empty() {
            out.push_str(ERASE_DOWN);
        } else if finished.len() + live.rows.len() < self.shown.rows.len() {
            out.push_str("\r\n");
            out.push_str(ERASE_DOWN);
            at += 1;
        }
        self.shown = live;
        move_between(&mut out, at, self.cursor_row());
        if let Some((_, column)) = self.shown.cursor {
            _ = write!(out, "\x1b[{}G\x1b[?25h", column + 1);
        }
        // One synchronized update, with wrapping off so that a terminal which measures an emoji differently
        // cannot add a row.
        format!("\x1b[?2026h\x1b[?25l\x1b[?7l{out}\x1b[?7h\x1b[?2026l")
    }

    /// How many finished rows are still on the screen, now that the terminal has rewrapped them to `size`.
    pub fn rows_in_reach(&self, size: Size) -> usize {
        let mut used: usize = self.shown.rows.iter().map(|row| height(row.width(), size.width)).sum();
        let fits = |cells: &&usize| {
            used += height(**cells, size.width);
            used <= size.height
        };
        self.printed.iter().rev().take_while(fits).count()
    }

    /// Erases the live rows and the last `count` finished ones, which the terminal may have rewrapped to `width`.
    pub fn rewind(&mut self, count: usize, width: usize) -> String {
        let live = self.shown.rows.iter().take(self.cursor_row()).map(Row::width);
        let finished = self.printed.split_off(self.printed.len().saturating_sub(count));
        let above: usize = finished.into_iter().chain(live).map(|cells| height(cells, width)).sum();
        let (_, column) = self.shown.cursor.unwrap_or_default();
        let mut out = String::new();
        move_between(&mut out, above + column / width.max(1), 0);
        self.shown = Live::default();
        out + ERASE_DOWN
    }

    /// Erases the live rows and leaves the cursor where they began.
    pub fn erase_live(&mut self) -> String {
        let mut out = String::new();
        move_between(&mut out, self.cursor_row(), 0);
        self.shown = Live::default();
        out + ERASE_DOWN
    }

    fn cursor_row(&self) -> usize {
        match self.shown.cursor {
            Some((row, _)) => row,
            None => self.shown.rows.len().saturating_sub(1),
        }
    }
}

fn height(cells: usize, width: usize) -> usize {
    cells.div_ceil(width.max(1)).max(1)
}

fn move_between(out: &mut String, from: usize, to: usize) {
    out.push('\r');
    if from != to {
        _ = write!(out, "\x1b[{}{}", from.abs_diff(to), if to < from { 'A' } else { 'B' });
    }
}

fn write_row(out: &mut String, row: &Row, width: usize, palette: Palette) {
    let cells = row.width();
    let cut = if cells > width { Some(truncate(row.spans.clone(), width)) } else { None };
    let mut current = Style::new();
    let mut set = |out: &mut String, style: Style| {
        if std::mem::replace(&mut current, style) != style {
            write_style(out, style);
        }
    };
    for span in &cut.as_ref().unwrap_or(row).spans {
        set(out, palette.adapt(span.style));
        // Text was cleaned when it was laid out. This is the one place that everything passes.
        out.extend(printable(&span.content).split(['\n', '\t']));
    }
    if cells < width {
        set(out, Style { bg: palette.adapt(row.style).bg, ..Style::new() });
        out.push_str("\x1b[K");
    }
    set(out, Style::new());
}

fn write_style(out: &mut String, style: Style) {
    out.push_str("\x1b[0");
    for (modifier, code) in [
        (Modifier::BOLD, ";1"),
        (Modifier::DIM, ";2"),
        (Modifier::ITALIC, ";3"),
        (Modifier::UNDERLINED, ";4"),
        (Modifier::REVERSED, ";7"),
        (Modifier::CROSSED_OUT, ";9"),
    ] {
        if style.add_modifier.contains(modifier) {
            out.push_str(code);
        }
    }
    for (color, layer) in [(style.fg, 3), (style.bg, 4)] {
        _ = match color {
            Some(Color::Red) => write!(out, ";{layer}1"),
            Some(Color::Green) => write!(out, ";{layer}2"),
            Some(Color::Yellow) => write!(out, ";{layer}3"),
            Some(Color::Blue) => write!(out, ";{layer}4"),
            Some(Color::Magenta) => write!(out, ";{layer}5"),
            Some(Color::Cyan) => write!(out, ";{layer}6"),
            Some(Color::Indexed(index)) => write!(out, ";{layer}8;5;{index}"),
            Some(Color::Rgb(red, green, blue)) => write!(out, ";{layer}8;2;{red};{green};{blue}"),
            _ => Ok(()),
        };
    }
    out.push('m');
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU16;

    use super::*;

    const SIZE: Size = Size { width: 10, height: 5 };

    struct Terminal(Screen, vt100::Parser);

    impl Terminal {
        fn new() -> Self {
            let mut parser = vt100::Parser::new(NonZeroU16::new(5).unwrap(), NonZeroU16::new(10).unwrap(), 0);
            parser.process(b"$ run\r\n");
            Self(Screen::default(), parser)
        }

        fn draw(&mut self, finished: &[&'static str], live: &[&'static str]) -> String {
            let rows = |texts: &[&'static str]| texts.iter().copied().map(Row::raw).collect::<Vec<_>>();
            let live = Live { rows: rows(live), cursor: Some((0, 1)) };
            let bytes = self.0.draw(&rows(finished), live, SIZE, Palette::default());
            self.1.process(bytes.as_bytes());
            bytes
        }

        fn text(&self) -> String {
            self.1.screen().contents().trim_end().replace('\n', "|")
        }
    }

    #[test]
    fn live_rows_grow_and_shrink_under_the_finished_ones() {
        let mut terminal = Terminal::new();
        terminal.draw(&[], &["a", "b", "0123456789"]);
        assert_eq!(terminal.text(), "$ run|a|b|0123456789");
        terminal.draw(&["done"], &["c"]);
        assert_eq!(terminal.text(), "$ run|done|c");
        terminal.draw(&[], &["c", "d", "e", "f"]);
        assert_eq!(terminal.text(), "done|c|d|e|f");
        terminal.draw(&[], &["c", "d"]);
        assert_eq!(terminal.text(), "done|c|d");
        assert_eq!(terminal.1.screen().cursor_position(), (1, 1));
    }

    #[test]
    fn only_what_changed_is_sent() {
        let mut terminal = Terminal::new();
        terminal.draw(&[], &["first", "second", "third"]);
        assert_eq!(terminal.draw(&[], &["first", "second", "third"]), "");
        let bytes = terminal.draw(&[], &["first", "2nd", "third"]);
        assert!(!bytes.contains("first") && !bytes.contains("third"), "{bytes:?}");
        assert_eq!(terminal.text(), "$ run|first|2nd|third");
    }

    #[test]
    fn a_rewind_spares_what_the_shell_printed() {
        let mut terminal = Terminal::new();
        terminal.draw(&["done"], &["a", "b"]);
        let bytes = terminal.0.rewind(terminal.0.rows_in_reach(SIZE), SIZE.width);
        terminal.1.process(bytes.as_bytes());
        assert_eq!(terminal.text(), "$ run");
    }

    #[test]
    fn text_that_skipped_the_layout_still_cannot_control_the_terminal() {
        assert!(!Terminal::new().draw(&["\x1b]0;x\x07"], &["a"]).contains("\x1b]"));
    }
}
