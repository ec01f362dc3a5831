//! Finds the messages of an AWS event stream, and gives each as JSON: `{"TYPE": PAYLOAD}`.
//!
//! A frame holds its own length, that of its headers, a checksum of those two, the headers, the payload, and a
//! checksum of all that came before. The numbers have four bytes each, the highest first.

use serde_json::{Value, json};

use crate::Error;
use crate::dialogue::garbage;
use crate::limits::{LARGEST_EVENT, too_large};
use crate::refusal::{self, Complaint};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

#[derive(Default)]
pub(crate) struct Frames {
    /// The start of a frame whose end has not come.
    pending: Vec<u8>,
}

impl Frames {
    pub fn push(
        &mut self,
        bytes: &[u8],
        mut dispatch: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.pending.extend_from_slice(bytes);
        let mut rest = self.pending.as_slice();
        while let Some(prelude) = rest.get(..PRELUDE) {
            let lengths = checked(prelude)?;
            let (length, header_length) = (number(&lengths[..4]), number(&lengths[4..]));
            if length > LARGEST_EVENT {
                return Err(too_large("an event", LARGEST_EVENT));
            }
            let Some((frame, after)) = rest.split_at_checked(length) else { break };
            let content = checked(frame)?.get(PRELUDE..).and_then(|it| it.split_at_checked(header_length));
            let (headers, payload) = content.ok_or_else(damaged)?;
            dispatch(&event(&read_headers(headers).ok_or_else(damaged)?, payload)?)?;
            rest = after;
        }
        let used = self.pending.len() - rest.len();
        self.pending.drain(..used);
        Ok(())
    }

    pub fn is_between_frames(&self) -> bool {
        self.pending.is_empty()
    }
}

fn damaged() -> Error {
    garbage("a damaged frame")
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

/// The bytes before the checksum that ends them.
fn checked(bytes: &[u8]) -> Result<&[u8], Error> {
    let (content, checksum) = bytes.split_last_chunk::<CHECKSUM>().ok_or_else(damaged)?;
    if crc32fast::hash(content) == u32::from_be_bytes(*checksum) { Ok(content) } else { Err(damaged()) }
}

/// The headers whose values are text.
fn read_headers(mut bytes: &[u8]) -> Option<Vec<(&[u8], &str)>> {
    const TEXT: u8 = 7;
    let mut headers = Vec::new();
    while let Some((name_length, rest)) = bytes.split_first() {
        let (name, rest) = rest.split_at_checked(usize::from(*name_length))?;
        let (kind, rest) = rest.split_first()?;
        let (value_length, rest) = match *kind {
            0 | 1 => (0, rest),
            2 => (1, rest),
            3 => (2, rest),
            4 => (4, rest),
            5 | 8 => (8, rest),
            9 => (16, rest),
            6 | TEXT => (number(rest.get(..2)?), rest.get(2..)?),
            _ => return None,
        };
        let (value, rest) = rest.split_at_checked(value_length)?;
        if *kind == TEXT {
            headers.push((name, str::from_utf8(value).ok()?));
        }
        bytes = rest;
    }
    Some(headers)
}

fn event(headers: &[(&[u8], &str)], payload: &[u8]) -> Result<Vec<u8>, Error> {
    let header = |name: &str| headers.iter().find(|(it, _)| *it == name.as_bytes()).map(|(_, value)| *value);
    if let Some(kind) = header(":exception-type").or(header(":error-code")) {
        let stated = Complaint::read(&String::from_utf8_lossy(payload)).message;
        let message = header(":error-message").unwrap_or(&stated);
        return Err(refusal::in_stream(&json!({ "type": kind, "message": message }).to_string()));
    }
    let name = Value::from(header(":event-type").unwrap_or_default());
    let payload = if payload.is_empty() { b"{}" } else { payload };
    Ok([format!("{{{name}:").as_bytes(), payload, b"}"].concat())
}
