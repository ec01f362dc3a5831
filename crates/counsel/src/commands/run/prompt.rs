//! The prompt of a run: its arguments, what is piped in, and attached files.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use counsel_api::{LONGEST_PROMPT, Notice, PartInput};
use url::Url;

use crate::error::{Error, Result};
use crate::output;

/// A pipe that is open for this long may be one that a parent process forgot to close.
const PATIENCE: Duration = Duration::from_secs(3);

/// The words joined by spaces, and then the piped input on a line of its own.
pub fn text(words: &[String]) -> Result<String> {
    let mut pieces = vec![words.join(" "), piped()?];
    pieces.retain(|piece| !piece.trim().is_empty());
    Ok(pieces.join("\n"))
}

fn piped() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    let bytes = read_stdin(LONGEST_PROMPT as u64 + 1).map_err(|error| {
        Error::new(format!("cannot read standard input: {error}"), "add `< /dev/null` to run without it")
    })?;
    if bytes.len() > LONGEST_PROMPT {
        let hint = "save it to a file and name the file in the prompt, so that the model can search it";
        return Err(Error::new(
            format!("the piped input is over the limit of {} MiB", LONGEST_PROMPT >> 20),
            hint,
        ));
    }
    if bytes.contains(&0) {
        let hint = "pipe UTF-8 text, or attach an image or a PDF with --file";
        return Err(Error::new("the piped input holds NUL bytes, so it is binary or UTF-16", hint));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

fn read_stdin(limit: u64) -> io::Result<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        sender.send(io::stdin().take(limit).read_to_end(&mut bytes).map(|_| bytes))
    })?;
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| {
        let waiting = "waiting for standard input to end; add `< /dev/null` to run without it";
        output::report_notices(&[Notice::info(waiting)]);
        receiver.recv().map_err(io::Error::other)?
    })
}

/// The engine reads the file and finds out what it holds.
pub fn attachment(directory: &Path, file: &Path) -> Result<PartInput> {
    let refuse = |why: &dyn std::fmt::Display| {
        let hint = format!("--file takes a path relative to {}", directory.display());
        Error::new(format!("cannot attach {}: {why}", file.display()), hint)
    };
    let path = directory.join(file).canonicalize().map_err(|error| refuse(&error))?;
    let url = Url::from_file_path(&path).map_err(|()| refuse(&"it has no file: URL"))?;
    let mime = if path.is_dir() { "application/x-directory" } else { "text/plain" };
    Ok(PartInput::file(mime, url, file.file_name().map(|name| name.to_string_lossy().into_owned())))
}
