//! The terminal: taking it, drawing on it, and giving it back however counsel stops.

pub mod input;
mod screen;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use counsel_api::printable;
use crossterm::event::EventStream;
use futures_util::StreamExt;

use self::input::{ASK_BACKGROUND, Decoder, Input};
use self::screen::Screen;
pub use self::screen::{Live, Size};
use crate::layout::Row;
use crate::theme::Palette;

/// Saves the window title, and turns on bracketed paste, focus reports, and the key reports that tell Shift+Enter
/// from Enter.
const TAKE: &str = "\x1b[22;2t\x1b[?2004h\x1b[?1004h\x1b[>1u";
const GIVE_BACK: &str = "\x1b[<u\x1b[?1004l\x1b[?2004l\x1b[23;2t\x1b[0m\x1b[?7h\x1b[?25h\x1b[?2026l";
const ENTER_PAGE: &str = "\x1b[?1049h\x1b[H\x1b[2J";
const LEAVE_PAGE: &str = "\x1b[?1049l";

// The panic hook restores the terminal without a `Terminal` to ask.
static TAKEN: AtomicBool = AtomicBool::new(false);
static PAGED: AtomicBool = AtomicBool::new(false);

pub enum Frame {
    /// In a redraw, `replaced` is how many of the earlier finished rows make way for these.
    Inline { finished: Vec<Row>, live: Live, replaced: Option<usize> },
    /// Covers the conversation.
    Page(Live),
}

pub struct Terminal {
    pub palette: Palette,
    size: Size,
    inline: Screen,
    /// The alternate screen, while a page covers the conversation.
    page: Option<Screen>,
    /// Absent while another program has the keyboard.
    events: Option<EventStream>,
    decoder: Decoder,
    title: String,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let owner = std::thread::current().id();
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            // A panic elsewhere ends one task, and the interface goes on.
            if std::thread::current().id() == owner {
                restore();
            }
            report(panic);
        }));
        let mut terminal = Self {
            palette: Palette::from_environment(),
            size: measure(),
            inline: Screen::default(),
            page: None,
            events: None,
            decoder: Decoder::default(),
            title: String::new(),
        };
        terminal.take()?;
        if terminal.palette.color && terminal.palette.tone.is_none() {
            send(ASK_BACKGROUND)?;
        }
        Ok(terminal)
    }

    pub fn take(&mut self) -> io::Result<()> {
        crossterm::terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        self.events = Some(EventStream::new());
        self.title.clear();
        send(TAKE)
    }

    /// Erases the live rows and hands the terminal over, until [`Self::take`].
    pub fn release(&mut self) {
        if TAKEN.load(Ordering::SeqCst) && !std::thread::panicking() {
            // After a hang-up there is no terminal left to tidy.
            _ = self.leave_page().and_then(|()| send(&self.inline.erase_live()));
        }
        self.events = None;
        restore();
    }

    /// Erases the live rows, and never touches the finished ones again.
    pub fn detach(&mut self) -> io::Result<()> {
        self.leave_page()?;
        send(&std::mem::take(&mut self.inline).erase_live())
    }

    /// The next input, or nothing once the terminal has gone.
    pub async fn input(&mut self) -> Option<Input> {
        loop {
            let event = self.events.as_mut()?.next().await?.ok()?;
            if let Some(input) = self.decoder.decode(event) {
                return Some(input);
            }
        }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// How many finished rows can still be drawn again.
    pub fn rows_in_reach(&self) -> usize {
        self.inline.rows_in_reach(self.size)
    }

    /// Whether the window's size has changed.
    pub fn remeasure(&mut self) -> io::Result<bool> {
        let changed = std::mem::replace(&mut self.size, measure()) != self.size;
        if changed {
            self.leave_page()?;
        }
        Ok(changed)
    }

    pub fn draw(&mut self, frame: Frame) -> io::Result<()> {
        match frame {
            Frame::Inline { finished, live, replaced } => {
                self.leave_page()?;
                let mut bytes = String::new();
                if let Some(count) = replaced {
                    bytes = format!("\x1b[?2026h{}", self.inline.rewind(count, self.size.width));
                }
                bytes += &self.inline.draw(&finished, live, self.size, self.palette);
                send(&bytes)
            }
            Frame::Page(live) => {
                if !PAGED.swap(true, Ordering::SeqCst) {
                    send(ENTER_PAGE)?;
                }
                send(&self.page.get_or_insert_default().draw(&[], live, self.size, self.palette))
            }
        }
    }

    fn leave_page(&mut self) -> io::Result<()> {
        self.page = None;
        if PAGED.swap(false, Ordering::SeqCst) { send(LEAVE_PAGE) } else { Ok(()) }
    }

    pub fn set_title(&mut self, title: &str) -> io::Result<()> {
        if self.title == title {
            return Ok(());
        }
        title.clone_into(&mut self.title);
        send(&format!("\x1b]2;{}\x1b\\", printable(title).replace(['\n', '\t'], " ")))
    }

    /// Asks the terminal to put text on the clipboard, which also works over SSH.
    pub fn copy(&self, text: &str) -> io::Result<()> {
        send(&format!("\x1b]52;c;{}\x1b\\", BASE64_STANDARD.encode(printable(text).as_bytes())))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.release();
    }
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        if PAGED.swap(false, Ordering::SeqCst) {
            _ = send(LEAVE_PAGE);
        }
        _ = send(GIVE_BACK);
        _ = crossterm::terminal::disable_raw_mode();
    }
}

fn measure() -> Size {
    match rustix::termios::tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
            Size { width: size.ws_col.into(), height: size.ws_row.into() }
        }
        _ => Size { width: 80, height: 24 },
    }
}

pub fn send(bytes: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes.as_bytes())?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use counsel_testkit::App;

    use super::*;

    /// Runs itself again on a pseudo-terminal, where it panics.
    #[test]
    fn a_panic_is_reported_on_a_restored_terminal() {
        if std::env::var_os("PANIC").is_some() {
            let mut terminal = Terminal::open().unwrap();
            terminal.draw(Frame::Page(vec![Row::raw("A page")].into())).unwrap();
            panic!("first line\nsecond line");
        }
        let app = App::new(std::env::current_exe().unwrap());
        let command = app.command(["a_panic_is_reported", "--nocapture"]).env("PANIC", "1");
        let mut terminal = command.env("NO_COLOR", "1").terminal(24, 80);

        assert_eq!(terminal.finish(), 101);
        assert!(terminal.transcript().contains("\nfirst line\nsecond line\n"), "{}", terminal.transcript());
        assert!(terminal.inspect(|screen| !screen.bracketed_paste() && !screen.hide_cursor()));
    }
}
