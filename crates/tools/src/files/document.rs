//! A file as the model sees it, and the way from changes of that text back to the file's own bytes.

use std::io;
use std::ops::Range;
use std::time::Duration;

use memchr::{memchr, memchr_iter, memrchr};
use similar::{DiffTag, TextDiff};

use super::{MAX_FILE, require_text};

pub const BOM: &str = "\u{FEFF}";
const MAX_LINES: usize = 200_000;

/// Without a BOM, and with LF endings.
pub fn normalize(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n")
}

/// A line diff that settles for a coarser answer when a rewrite would take long.
pub fn diff_lines<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new)
}

/// Puts `text` in place of a range of [`Document::text`].
#[derive(Debug)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

pub struct Document<'a> {
    bom: &'a [u8],
    body: &'a [u8],
    is_utf8: bool,
    /// Normalised, with U+FFFD for bytes that are not UTF-8.
    pub text: String,
}

/// Fails for content that is too large to edit and diff in little memory.
pub fn require_small(content: &[u8]) -> io::Result<()> {
    if content.len() > MAX_FILE || memchr_iter(b'\n', content).count() > MAX_LINES {
        return Err(too_large());
    }
    Ok(())
}

pub fn too_large() -> io::Error {
    io::Error::other("the file tools change files of up to 10 MB and 200,000 lines; use bash")
}

impl<'a> Document<'a> {
    pub fn new(content: &'a [u8]) -> io::Result<Self> {
        require_text(content)?;
        require_small(content)?;
        let (bom, body) = content.split_at(if content.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 });
        let text = normalize(&String::from_utf8_lossy(content));
        Ok(Self { bom, body, is_utf8: str::from_utf8(body).is_ok(), text })
    }

    /// The file's bytes after `splices`, which are in order and do not overlap. New lines end as their
    /// neighbours do.
    pub fn apply(&self, splices: Vec<Splice>) -> io::Result<Vec<u8>> {
        for splice in &splices {
            require_small(splice.text.as_bytes())?;
        }
        let is_plain = self.text.as_bytes() == self.body;
        let splices =
            if is_plain { splices } else { splices.iter().flat_map(|splice| self.narrow(splice)).collect() };
        let mut widths = self.widths();
        let mut in_text = 0;
        let mut in_body = 0;
        // From an offset in the text to the same place in the body. The offsets never go back.
        let mut locate = |offset: usize| {
            if is_plain {
                return offset;
            }
            while in_text < offset
                && let Some((text, body)) = widths.next()
            {
                in_text += text;
                in_body += body;
            }
            in_body
        };
        let adds_utf8 = splices.iter().any(|splice| !splice.text.is_ascii());
        let mut content = self.bom.to_vec();
        let mut copied = 0;
        for Splice { range, text } in splices {
            if !self.is_utf8 && text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(io::Error::other(
                    "it is not UTF-8, and the change would destroy bytes shown as \u{FFFD}; edit around them",
                ));
            }
            let start = locate(range.start);
            content.extend_from_slice(&self.body[copied..start]);
            let crlf = !is_plain && text.contains('\n') && self.ends_in_crlf(start);
            content.extend_from_slice(if crlf { text.replace('\n', "\r\n") } else { text }.as_bytes());
            copied = locate(range.end);
        }
        content.extend_from_slice(&self.body[copied..]);
        if adds_utf8 && str::from_utf8(&content).is_err() {
            return Err(io::Error::other(
                "it is not UTF-8, and new text outside ASCII would mix two encodings; use bash with iconv",
            ));
        }
        Ok(content)
    }

    /// For each character of the text, its length there and in the file.
    fn widths(&self) -> impl Iterator<Item = (usize, usize)> {
        self.body.utf8_chunks().flat_map(|chunk| {
            let valid = chunk.valid();
            let characters = valid.char_indices().filter_map(move |(at, character)| match character {
                '\r' if valid[at..].starts_with("\r\n") => None,
                '\n' if valid[..at].ends_with('\r') => Some((1, 2)),
                _ => Some((character.len_utf8(), character.len_utf8())),
            });
            let replaced = match chunk.invalid().len() {
                0 => None,
                invalid => Some((char::REPLACEMENT_CHARACTER.len_utf8(), invalid)),
            };
            characters.chain(replaced)
        })
    }

    /// Whether the line at `offset` does, or the one before it if it has no ending.
    fn ends_in_crlf(&self, offset: usize) -> bool {
        let end =
            memchr(b'\n', &self.body[offset..]).map(|at| offset + at).or_else(|| memrchr(b'\n', self.body));
        end.is_some_and(|end| self.body[..end].ends_with(b"\r"))
    }

    /// Splits a splice into the parts that really differ, so that what it only repeats keeps its bytes.
    fn narrow(&self, splice: &Splice) -> Vec<Splice> {
        let old = &self.text[splice.range.clone()];
        if !old.contains('\n') {
            return vec![trimmed(splice.range.start, old, &splice.text)];
        }
        let diff = diff_lines(old, &splice.text);
        let mut parts = Vec::new();
        let mut at = splice.range.start;
        for (tag, old, new) in diff.ops().iter().map(|op| op.as_tag_tuple()) {
            for line in 0..old.len().max(new.len()) {
                let old = old.clone().nth(line).and_then(|line| diff.old_slice(line)).unwrap_or_default();
                let new = new.clone().nth(line).and_then(|line| diff.new_slice(line)).unwrap_or_default();
                if tag != DiffTag::Equal {
                    parts.push(trimmed(at, old, new));
                }
                at += old.len();
            }
        }
        parts
    }
}

/// Replaces `old`, which is at `at`, leaving alone the start and end that it shares with `new`.
fn trimmed(at: usize, old: &str, new: &str) -> Splice {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let start = shared(old.chars().zip(new.chars()));
    let end = shared(old[start..].chars().rev().zip(new[start..].chars().rev()));
    Splice { range: at + start..at + old.len() - end, text: new[start..new.len() - end].to_owned() }
}
