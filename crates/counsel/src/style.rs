//! How text looks on standard error. Every function here strips the control sequences of its input.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::sync::LazyLock;

use clap::builder::styling::{AnsiColor, Style};
use counsel_api::{Level, Notice, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether standard error is a terminal that understands control sequences.
pub static IS_SCREEN: LazyLock<bool> = LazyLock::new(|| {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
});

static HAS_COLOUR: LazyLock<bool> =
    LazyLock::new(|| *IS_SCREEN && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Quiet,
    Accent,
    Advisor,
    Good,
    Doubt,
    Bad,
}

pub fn paint(tone: Tone, text: &str) -> String {
    let style = match tone {
        _ if !*HAS_COLOUR => Style::new(),
        Tone::Plain => Style::new(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Accent => AnsiColor::Cyan.on_default(),
        Tone::Advisor => AnsiColor::Magenta.on_default(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Doubt => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
    };
    format!("{style}{}{style:#}", printable(text))
}

/// `label: text`, with a line feed.
pub fn labelled(tone: Tone, label: &str, text: &str) -> String {
    format!("{} {}\n", paint(tone, &format!("{label}:")), printable(text).trim_end())
}

pub fn notice(notice: &Notice) -> String {
    let (tone, label) = match notice.level {
        Level::Info => (Tone::Accent, "note"),
        Level::Warning => (Tone::Doubt, "warning"),
        Level::Error => (Tone::Bad, "error"),
    };
    labelled(tone, label, &notice.message)
}

/// The columns of the terminal behind a stream, if there is one.
pub fn window_width(stream: impl AsFd) -> Option<usize> {
    match rustix::termios::tcgetwinsize(stream).ok()?.ws_col {
        0 => None,
        columns => Some(columns.into()),
    }
}

/// `text` on one line of at most `width` columns.
pub fn one_line(text: &str, width: usize) -> String {
    let line = printable(text).trim().replace(['\n', '\t'], " ");
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_by_columns() {
        assert_eq!(one_line("压测这个方案", 7), "压测这…");
        assert_eq!(one_line("one\ntwo\x1b[2J\n", 7), "one two");
    }
}
