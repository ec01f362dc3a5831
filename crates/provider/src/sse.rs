//! Finds the data of each server-sent event in a stream of bytes. Event names are not needed: every
//! protocol repeats them in the data.

use crate::Error;
use crate::limits::{LARGEST_EVENT, too_large};

#[derive(Default)]
pub(crate) struct Framer {
    /// The start of a line whose end has not come.
    line: Vec<u8>,
    data: Vec<u8>,
    after_cr: bool,
}

impl Framer {
    pub fn push(
        &mut self,
        mut bytes: &[u8],
        mut dispatch: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !bytes.is_empty() {
            if std::mem::take(&mut self.after_cr) {
                bytes = bytes.strip_prefix(b"\n").unwrap_or(bytes);
            }
            let (piece, rest) = bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()));
            if self.line.len() + self.data.len() + piece.len() > LARGEST_EVENT {
                return Err(too_large("an event", LARGEST_EVENT));
            }
            let Some((&ending, rest)) = rest.split_first() else {
                self.line.extend_from_slice(piece);
                break;
            };
            (self.after_cr, bytes) = (ending == b'\r', rest);
            if self.line.is_empty() {
                self.read_line(piece, &mut dispatch)?;
            } else {
                let mut line = std::mem::take(&mut self.line);
                line.extend_from_slice(piece);
                self.read_line(&line, &mut dispatch)?;
            }
        }
        Ok(())
    }

    fn read_line(
        &mut self,
        line: &[u8],
        dispatch: &mut impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if line.is_empty() {
            let data = self.data.trim_ascii();
            if !data.is_empty() {
                dispatch(data)?;
            }
            self.data.clear();
        }
        Ok(())
    }
}
