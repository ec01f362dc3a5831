//! Keeps the head and tail of long output in bounded memory, and the rest in a file.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use memchr::{memchr_iter, memrchr_iter};

const MAX_SPILL: usize = 32 << 20;
const MAX_ALL_SPILLS: u64 = 128 << 20;
const SPILL_PREFIX: &str = "tool_";
const SPILL_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// How much of one result the model gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub max_lines: usize,
    pub max_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_lines: 2000, max_bytes: 50 << 10 }
    }
}

/// Text within the limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bounded {
    pub text: String,
    pub truncated: bool,
    /// Where the whole text is, if it was cut and could be saved.
    pub spill: Option<PathBuf>,
}

/// The start of `text`, at most `bytes` long.
pub(crate) fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Takes output piece by piece.
pub(crate) struct Collector {
    limits: Limits,
    folder: PathBuf,
    /// All the output while it fits, and then its end.
    recent: Vec<u8>,
    bytes: usize,
    newlines: usize,
    overflow: Option<Overflow>,
}

struct Overflow {
    head: Vec<u8>,
    spill: io::Result<(File, PathBuf)>,
    saved: usize,
}

impl Collector {
    pub fn new(limits: Limits, folder: &Path) -> Self {
        Self { limits, folder: folder.to_owned(), recent: Vec::new(), bytes: 0, newlines: 0, overflow: None }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len();
        self.newlines += memchr_iter(b'\n', chunk).count();
        self.recent.extend_from_slice(chunk);
        let Limits { max_lines, max_bytes } = self.limits;
        let lines = self.newlines + usize::from(self.recent.last().is_some_and(|&last| last != b'\n'));
        match &mut self.overflow {
            Some(overflow) => overflow.save(chunk),
            None if self.bytes > max_bytes || lines > max_lines => {
                let head = head(&self.recent, max_lines / 4, max_bytes / 4).to_vec();
                let spill = create_spill(&self.folder);
                self.overflow.insert(Overflow { head, spill, saved: 0 }).save(&self.recent);
            }
            None => {}
        }
        if self.recent.len() > max_bytes.saturating_mul(2) {
            self.recent.drain(..self.recent.len() - max_bytes);
        }
    }

    pub fn finish(self) -> Bounded {
        let Some(Overflow { head, spill, saved }) = self.overflow else {
            let text = String::from_utf8_lossy(&self.recent).into_owned();
            return Bounded { text, truncated: false, spill: None };
        };
        let Limits { max_lines, max_bytes } = self.limits;
        let tail = tail(&self.recent, max_lines - max_lines / 4, max_bytes - max_bytes / 4);
        let omitted = self.bytes.saturating_sub(head.len() + tail.len());
        let rest = match &spill {
            Ok((_, path)) if saved == self.bytes => format!("Read or grep all of it in {}", path.display()),
            Ok((_, path)) => format!("Read or grep the first {saved} bytes in {}", path.display()),
            Err(error) => format!("They could not be saved: {error}"),
        };
        let (head, tail) = (String::from_utf8_lossy(&head), String::from_utf8_lossy(tail));
        let text = format!(
            "{head}\n[Output truncated: {omitted} of {} bytes left out. {rest}]\n\n{tail}",
            self.bytes
        );
        Bounded { text, truncated: true, spill: spill.ok().map(|(_, path)| path) }
    }
}

impl Overflow {
    fn save(&mut self, chunk: &[u8]) {
        let Ok((file, path)) = &mut self.spill else { return };
        let chunk = &chunk[..chunk.len().min(MAX_SPILL - self.saved)];
        match file.write_all(chunk) {
            Ok(()) => self.saved += chunk.len(),
            Err(error) => {
                // The disk is probably full, and the session needs the room more.
                fs::remove_file(path).ok();
                self.spill = Err(error);
            }
        }
    }
}

fn continues_character(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// Whole lines from the start, or part of the first if even that is too long.
fn head(text: &[u8], lines: usize, bytes: usize) -> &[u8] {
    let mut end = bytes.min(text.len());
    while end > 0 && text.get(end).copied().is_some_and(continues_character) {
        end -= 1;
    }
    let line_end = memchr_iter(b'\n', &text[..end]).take(lines.max(1)).last();
    &text[..line_end.map_or(end, |at| at + 1)]
}

/// Whole lines from the end, or part of the last if even that is too long.
fn tail(text: &[u8], lines: usize, bytes: usize) -> &[u8] {
    let window = &text[text.len().saturating_sub(bytes)..];
    let body = window.strip_suffix(b"\n").unwrap_or(window);
    let whole = window.len() == text.len() && memchr_iter(b'\n', body).count() < lines;
    match memrchr_iter(b'\n', body).take(lines.max(1)).last() {
        Some(at) if !whole => &window[at + 1..],
        _ => &window[window.iter().take(3).take_while(|&&byte| continues_character(byte)).count()..],
    }
}

/// Makes a private file, and room for it.
fn create_spill(folder: &Path) -> io::Result<(File, PathBuf)> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut saved = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(SPILL_PREFIX)
            && let Ok(metadata) = entry.metadata()
        {
            saved.push((metadata.modified()?.elapsed().unwrap_or_default(), metadata.len(), entry.path()));
        }
    }
    // The newest first.
    saved.sort();
    let mut total = MAX_SPILL as u64;
    for (age, size, path) in saved {
        total += size;
        if age > SPILL_LIFETIME || total > MAX_ALL_SPILLS {
            fs::remove_file(path).ok();
        }
    }
    Ok(tempfile::Builder::new().prefix(SPILL_PREFIX).rand_bytes(12).tempfile_in(folder)?.keep()?)
}
