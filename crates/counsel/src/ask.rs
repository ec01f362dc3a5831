//! Questions on the terminal, for the commands that have no interface.

use std::io::{self, BufRead, IsTerminal, Read};

use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use crate::error::{Error, Result, status};
use crate::output;
use crate::style::{Tone, paint};

/// Far longer than any key.
const MAX_BYTES: u64 = 16 << 10;
const CTRL_C: u8 = 3;

pub fn is_attended() -> bool {
    io::stdin().is_terminal()
}

pub fn line(question: &str) -> Result<String> {
    output::report(&paint(Tone::Plain, question));
    let mut answer = String::new();
    io::stdin().lock().take(MAX_BYTES).read_line(&mut answer)?;
    Ok(answer)
}

/// What is piped in, or else a line typed without echo.
pub fn secret(question: &str) -> Result<String> {
    let bytes = if is_attended() { unseen(question)? } else { piped()? };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn piped() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if io::stdin().take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Error::new(format!("the input is over {} KiB", MAX_BYTES >> 10), "pipe the key alone"));
    }
    Ok(bytes)
}

fn unseen(question: &str) -> Result<Vec<u8>> {
    let stdin = io::stdin();
    let usual = tcgetattr(&stdin)?;
    let mut quiet = usual.clone();
    // Ctrl+C ends the line and sends no signal, so that echo is always switched on again.
    quiet.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    quiet.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
    tcsetattr(&stdin, OptionalActions::Now, &quiet)?;
    output::report(&paint(Tone::Plain, question));
    let typed = stdin.lock().fill_buf().map(<[u8]>::to_vec);
    // Flushing keeps the rest of a pasted secret from reaching the shell.
    tcsetattr(&stdin, OptionalActions::Flush, &usual)?;
    output::report("\n");
    let typed = typed?;
    if typed.last() == Some(&CTRL_C) {
        return Err(Error::interrupted(status::of_signal(libc::SIGINT), "nothing was saved"));
    }
    Ok(typed)
}
