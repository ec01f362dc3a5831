//! Writing to the standard streams. Nothing here panics when one is closed.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::{LazyLock, mpsc};
use std::{mem, thread};

use clap::{Args, ValueEnum};
use counsel_api::format::dollars;
use counsel_api::{Each, Millis, Notice, printable};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::style;

/// Long output is written in pieces of about this size.
pub const PIECE_BYTES: usize = 64 << 10;
const ITEMS_IN_A_PIECE: usize = 100;

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value_t = Shape::Table)]
    format: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Shape {
    #[value(alias = "default")]
    Table,
    Json,
}

impl Format {
    pub fn is_json(self) -> bool {
        self.format == Shape::Json
    }

    /// Prints `value` as JSON, or else what `readable` makes of it.
    pub fn print<T: Serialize>(self, value: &T, readable: impl FnOnce(&T) -> String) -> Result {
        if self.is_json() { print_json(value) } else { print(&readable(value)) }
    }
}

/// Prints `text` without its control sequences, ending in one line feed.
pub fn print(text: &str) -> Result {
    write(format!("{}\n", printable(text).trim_end()).as_bytes())
}

pub fn print_json(value: &impl Serialize) -> Result {
    write(json_line(serde_json::to_string_pretty(value).map_err(Error::plain)?).as_bytes())
}

/// Prints what [`print_json`] would for all that `list` gives, without holding it all. Another thread does the
/// printing, which takes about as long as the listing.
pub fn print_json_list<T: Serialize + Send>(list: impl FnOnce(Each<'_, T>) -> Result) -> Result {
    let (sender, pieces) = mpsc::sync_channel(4);
    thread::scope(|scope| {
        let printer = scope.spawn(|| print_json_pieces(pieces));
        let mut piece = Vec::new();
        let listed = list(&mut |item| {
            piece.push(item);
            let has_failed = piece.len() == ITEMS_IN_A_PIECE && sender.send(mem::take(&mut piece)).is_err();
            if has_failed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if listed.is_ok() && !piece.is_empty() {
            _ = sender.send(piece);
        }
        drop(sender);
        let ending = printer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        listed.and_then(|()| write(ending.as_bytes()))
    })
}

/// Prints the pieces as the start of one array, and returns what would end it.
fn print_json_pieces<T: Serialize>(pieces: mpsc::Receiver<Vec<T>>) -> Result<&'static str> {
    let (mut opening, mut ending) = ("[", "[]\n");
    for piece in pieces {
        let mut json = json_line(serde_json::to_string_pretty(&piece).map_err(Error::plain)?);
        json.replace_range(.."[".len(), opening);
        (opening, ending) = (",", "\n]\n");
        write(json.strip_suffix(ending).unwrap_or(&json).as_bytes())?;
    }
    Ok(ending)
}

/// Ends JSON with a line feed, and escapes the controls that JSON allows in a string and a terminal obeys.
pub fn json_line(mut json: String) -> String {
    json.push('\n');
    if json.is_ascii() && !json.contains('\x7f') || printable(&json).len() == json.len() {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if printable(c.encode_utf8(&mut [0; 4])).is_empty() {
            _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn write(bytes: &[u8]) -> Result {
    match try_write(bytes) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(&error)),
        _ => Ok(()),
    }
}

pub fn try_write(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

pub fn unwritable(error: &io::Error) -> Error {
    Error::new(format!("cannot write to standard output: {error}"), "check where it is redirected")
}

/// Writes text from [`style`] to standard error. A failure has nowhere to be reported.
pub fn report(styled: &str) {
    _ = io::stderr().write_all(styled.as_bytes());
}

pub fn report_notices(notices: &[Notice]) {
    report(&notices.iter().map(style::notice).collect::<String>());
}

pub fn local_time(time: Millis) -> DateTime {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);
    ZONE.to_datetime(Timestamp::from_millisecond(time).unwrap_or_default())
}

/// The local date and time, to the minute.
pub fn moment(time: Millis) -> String {
    let mut moment = local_time(time).to_string().replacen('T', " ", 1);
    moment.truncate(moment.rfind(':').unwrap_or(moment.len()));
    moment
}

/// An amount, marked if the true one may be higher.
pub fn cost(amount: f64, partial: bool) -> String {
    dollars(amount) + if partial { " (partial)" } else { "" }
}

/// `part` as a share of `whole`, such as `63%`.
pub fn percent(part: f64, whole: f64) -> String {
    if whole > 0.0 { format!("{:.0}%", 100.0 * part / whole) } else { "-".into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_holds_no_control() {
        let text = "a\u{9b}2J\x1b[1m\u{202e}é\n";
        let line = json_line(serde_json::to_string(text).unwrap());
        assert_eq!(printable(&line), line);
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
