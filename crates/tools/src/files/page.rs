//! The lines of a file that fit in one result.

use std::io::{self, BufRead, Read};

/// Which lines to show, and how much of them.
#[derive(Clone, Copy)]
pub struct Window {
    /// From 1.
    pub first: usize,
    pub max_lines: usize,
    pub max_bytes: usize,
    pub max_line_chars: usize,
}

pub struct Page {
    pub first: usize,
    pub lines: Vec<String>,
    /// Whether lines follow.
    pub more: bool,
    /// Whether one of `lines` is not whole.
    pub has_cut_line: bool,
}

impl Page {
    pub fn read(mut reader: impl BufRead, window: Window) -> io::Result<Self> {
        let first = window.first;
        for skipped in 1..first {
            reader.skip_until(b'\n')?;
            if reader.fill_buf()?.is_empty() {
                return Err(io::Error::other(format!("offset {first} is past the end, at line {skipped}")));
            }
        }
        let mut page = Self { first, lines: Vec::new(), more: true, has_cut_line: false };
        let mut bytes = 0;
        while page.lines.len() < window.max_lines
            && let Some(mut line) = next_line(&mut reader, window.max_line_chars)?
        {
            let is_cut = window.cut(&mut line, first + page.lines.len());
            bytes += line.len() + 1;
            if bytes > window.max_bytes && !page.lines.is_empty() {
                return Ok(page);
            }
            page.has_cut_line |= is_cut;
            page.lines.push(line);
        }
        page.more = !reader.fill_buf()?.is_empty();
        Ok(page)
    }

    pub fn footer(&self, unit: &str, total: Option<usize>) -> String {
        let last = self.first + self.lines.len() - 1;
        if !self.more {
            return format!("(End: {last} {} in all)", unit.to_lowercase());
        }
        let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
        format!("({unit} {}-{last}{total}. Go on with offset={})", self.first, last + 1)
    }
}

impl Window {
    /// Shortens a line that is too long, and says there how to see the rest.
    fn cut(self, line: &mut String, number: usize) -> bool {
        let mut end = line.char_indices().nth(self.max_line_chars).map_or(line.len(), |(end, _)| end);
        let fills_the_result = self.max_line_chars >= self.max_bytes;
        if fills_the_result {
            end = line.floor_char_boundary(self.max_bytes).min(end);
        }
        if end == line.len() {
            return false;
        }
        line.truncate(end);
        let way_on = if fills_the_result {
            "grep shows the text around a match, and `cut -c` in bash any part".to_owned()
        } else {
            format!("for more of it, read with offset={number} and limit=1")
        };
        *line += &format!("... (line cut at {} characters; {way_on})", line.chars().count());
        true
    }
}

/// The next line without its ending. Of a long one, little more than `chars` characters are ever in memory.
fn next_line(reader: &mut impl BufRead, chars: usize) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    let most = (chars as u64).saturating_add(1).saturating_mul(4);
    if reader.take(most).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if !bytes.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(Some(String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().to_owned()))
}
