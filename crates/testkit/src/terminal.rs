//! A program on a pseudo-terminal, seen as its user sees it.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use vt100::{Callbacks, Parser, Screen};

use crate::wait::{eventually, lock};

const SCROLLBACK_ROWS: usize = 100_000;

/// What a terminal sends for keys that are not characters.
pub mod keys {
    pub const ENTER: &str = "\r";
    pub const ALT_ENTER: &str = "\x1b\r";
    /// Sent at once before another key, it reads as Alt; wait for its effect first.
    pub const ESC: &str = "\x1b";
    pub const TAB: &str = "\t";
    pub const UP: &str = "\x1b[A";

    pub fn ctrl(letter: char) -> String {
        char::from(letter as u8 & 0x1f).to_string()
    }
}

/// Answers the queries that a terminal with a dark background answers.
#[derive(Default)]
struct Answers(String);

impl Callbacks for Answers {
    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        end: char,
    ) {
        let (row, column) = screen.cursor_position();
        match (prefix, params, end) {
            (None, [[6]], 'n') => self.0 += &format!("\x1b[{};{}R", row + 1, column + 1),
            (None, _, 'c') => self.0 += "\x1b[?62;22c",
            _ => {}
        }
    }

    fn unhandled_osc(&mut self, _: &mut Screen, params: &[&[u8]]) {
        match params {
            [b"10", b"?"] => self.0 += "\x1b]10;rgb:eeee/eeee/eeee\x1b\\",
            [b"11", b"?"] => self.0 += "\x1b]11;rgb:1111/1111/1111\x1b\\",
            _ => {}
        }
    }
}

struct Display {
    parser: Parser<Answers>,
    written: Vec<u8>,
}

type Keyboard = Arc<Mutex<Box<dyn Write + Send>>>;

/// The program is killed when this is dropped.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    display: Arc<Mutex<Display>>,
    keyboard: Keyboard,
    reader: JoinHandle<()>,
}

impl Terminal {
    pub(crate) fn start(command: &Command, rows: u16, columns: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().expect("a working folder"));
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        for (name, value) in command.get_envs() {
            builder.env(name, value.unwrap_or_default());
        }

        let pair = native_pty_system().openpty(size(rows, columns)).expect("a pseudo-terminal");
        let child = pair.slave.spawn_command(builder).expect("the program starts");
        let output = pair.master.try_clone_reader().expect("the terminal can be read");
        let keyboard = Arc::new(Mutex::new(pair.master.take_writer().expect("the terminal takes keys")));
        let parser =
            Parser::new_with_callbacks(cells(rows), cells(columns), SCROLLBACK_ROWS, Answers::default());
        let display = Arc::new(Mutex::new(Display { parser, written: Vec::new() }));
        let shared = (display.clone(), keyboard.clone());
        let reader = std::thread::spawn(move || show(output, &shared.0, &shared.1));
        Self { child, pty: pair.master, display, keyboard, reader }
    }

    /// Types text, or presses one of [`keys`].
    pub fn send(&self, keys: impl AsRef<str>) {
        lock(&self.keyboard).write_all(keys.as_ref().as_bytes()).expect("the terminal takes keys");
    }

    /// Types a line and presses Enter.
    pub fn enter(&self, line: &str) {
        self.send(line);
        self.send(keys::ENTER);
    }

    /// A bracketed paste.
    pub fn paste(&self, text: &str) {
        self.send(format!("\x1b[200~{text}\x1b[201~"));
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        lock(&self.display).parser.set_size(cells(rows), cells(columns));
        self.pty.resize(size(rows, columns)).expect("the terminal resizes");
    }

    /// The visible rows.
    pub fn screen(&self) -> String {
        self.inspect(|screen| rows(screen).collect::<Vec<_>>().join("\n").trim_end().to_owned())
    }

    /// The rows that have scrolled off the top, and then the visible ones.
    pub fn transcript(&self) -> String {
        let mut display = lock(&self.display);
        let screen = display.parser.screen_mut();
        let height = usize::from(screen.size().0.get());
        let mut lines = Vec::new();
        screen.set_scrollback(usize::MAX);
        while let above @ 1.. = screen.scrollback() {
            lines.extend(rows(screen).take(above));
            screen.set_scrollback(above.saturating_sub(height));
        }
        lines.extend(rows(screen));
        lines.join("\n").trim_end().to_owned()
    }

    /// For colours, the cursor and terminal modes.
    pub fn inspect<T>(&self, look: impl FnOnce(&Screen) -> T) -> T {
        look(lock(&self.display).parser.screen())
    }

    /// All that the program wrote, control sequences included.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&lock(&self.display).written).into_owned()
    }

    /// Fails as soon as the program ends without the condition having come true.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        let mut met = false;
        eventually(|| {
            let ended = self.reader.is_finished();
            met = condition(self);
            met || ended
        });
        assert!(met, "waited in vain until {what}; the terminal shows:\n{}", self.transcript());
    }

    /// Waits for the text on the screen or in the scrollback.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(&format!("{text:?} appears"), |terminal| terminal.transcript().contains(text));
    }

    /// Waits until the text is not on the screen.
    #[track_caller]
    pub fn wait_until_gone(&self, text: &str) {
        self.wait_until(&format!("{text:?} goes"), |terminal| !terminal.screen().contains(text));
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().expect("the program has an id")
    }

    /// Does nothing once the program has ended.
    pub fn signal(&mut self, signal: Signal) {
        if let Ok(None) = self.child.try_wait()
            && let Some(pid) = self.id().try_into().ok().and_then(Pid::from_raw)
        {
            kill_process(pid, signal).expect("the signal is sent");
        }
    }

    /// Waits for the program to end, and returns its exit status.
    #[track_caller]
    pub fn finish(&mut self) -> u32 {
        let ended = eventually(|| self.reader.is_finished());
        assert!(ended, "the program did not end; the terminal shows:\n{}", self.transcript());
        self.child.wait().expect("the program has ended").exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        drop(self.child.wait());
    }
}

fn show(mut output: impl Read, display: &Mutex<Display>, keyboard: &Keyboard) {
    let mut buffer = [0; 16 * 1024];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        let mut display = lock(display);
        display.parser.process(&buffer[..length]);
        display.written.extend(&buffer[..length]);
        let answers = std::mem::take(&mut display.parser.callbacks_mut().0);
        // The display stays locked, so a test that has seen the query cannot type ahead of the answer.
        if !answers.is_empty() {
            drop(lock(keyboard).write_all(answers.as_bytes()));
        }
    }
}

fn rows(screen: &Screen) -> impl Iterator<Item = String> {
    screen.rows(0, screen.size().1.get()).map(|row| row.trim_end().to_owned())
}

fn size(rows: u16, cols: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a terminal has at least one cell")
}
