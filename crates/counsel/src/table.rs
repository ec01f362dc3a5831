//! Rows of text in aligned columns.

use std::borrow::Cow;
use std::{fmt, io};

use unicode_width::UnicodeWidthStr;

use crate::error::Result;
use crate::output::{self, PIECE_BYTES};
use crate::style::{one_line, window_width};

/// Prose, such as a title, is cut to what the window has left, or in a pipe to this many columns. JSON output has
/// all of it.
const PIPED_PROSE: usize = 60;
const NARROWEST_PROSE: usize = 20;
const GAP: &str = "  ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Shown whole, since the user may copy it.
    Text(&'static str),
    Prose(&'static str),
    Number(&'static str),
}

/// It may have a row for every session, so all of its text is one string.
pub struct Table<const N: usize> {
    columns: [Column; N],
    window: Option<usize>,
    text: String,
    /// Where each cell ends in `text`. The headings come first.
    rows: Vec<[usize; N]>,
    widest: [usize; N],
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let window = window_width(io::stdout());
        let mut table = Self { columns, window, text: String::new(), rows: Vec::new(), widest: [0; N] };
        table.push(columns.map(|(Column::Text(name) | Column::Prose(name) | Column::Number(name))| name));
        for row in rows {
            table.push(row);
        }
        table
    }

    pub fn push(&mut self, row: [impl AsRef<str>; N]) {
        // No more prose is kept than could be shown.
        let prose_limit = self.window.map_or(PIPED_PROSE, |window| window + NARROWEST_PROSE);
        let mut ends = [0; N];
        for (index, cell) in row.iter().enumerate() {
            let limit =
                if matches!(self.columns[index], Column::Prose(_)) { prose_limit } else { usize::MAX };
            let (cell, width) = fitted(cell.as_ref(), limit);
            self.text += &cell;
            self.widest[index] = self.widest[index].max(width);
            ends[index] = self.text.len();
        }
        self.rows.push(ends);
    }

    /// The table, or `empty` if it has no rows.
    pub fn or(&self, empty: &str) -> String {
        if self.rows.len() > 1 { self.to_string() } else { empty.to_owned() }
    }

    /// Prints what [`Self::or`] gives, a piece at a time.
    pub fn print_or(&self, empty: &str) -> Result {
        if self.rows.len() == 1 {
            return output::print(empty);
        }
        let widths = self.widths();
        let mut piece = String::new();
        for row in 0..self.rows.len() {
            self.add_line(&mut piece, row, widths);
            if piece.len() > PIECE_BYTES {
                output::write(piece.as_bytes())?;
                piece.clear();
            }
        }
        output::write(piece.as_bytes())
    }

    fn widths(&self) -> [usize; N] {
        let mut widths = self.widest;
        if let Some(window) = self.window
            && let Some(prose) = self.columns.iter().position(|column| matches!(column, Column::Prose(_)))
        {
            let others = widths.iter().sum::<usize>() - widths[prose] + GAP.len() * (N - 1);
            widths[prose] = widths[prose].min(window.saturating_sub(others).max(NARROWEST_PROSE));
        }
        widths
    }

    fn add_line(&self, out: &mut String, row: usize, widths: [usize; N]) {
        let line_start = out.len();
        let mut start = if row == 0 { 0 } else { self.rows[row - 1][N - 1] };
        for (index, &end) in self.rows[row].iter().enumerate() {
            let (cell, width) = fitted(&self.text[start..end], widths[index]);
            let padding = std::iter::repeat_n(' ', widths[index].saturating_sub(width));
            if matches!(self.columns[index], Column::Number(_)) {
                out.extend(padding);
                out.push_str(&cell);
            } else {
                out.push_str(&cell);
                out.extend(padding.take(if index + 1 < N { usize::MAX } else { 0 }));
            }
            out.push_str(GAP);
            start = end;
        }
        out.truncate(line_start + out[line_start..].trim_end().len());
        out.push('\n');
    }
}

/// [`one_line`] with its width. Most cells are plain ASCII, and need no work.
fn fitted(cell: &str, limit: usize) -> (Cow<'_, str>, usize) {
    if cell.len() <= limit && cell.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        let cell = cell.trim_ascii();
        return (Cow::Borrowed(cell), cell.len());
    }
    let line = one_line(cell, limit);
    let width = line.width();
    (Cow::Owned(line), width)
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
        let mut text = String::new();
        for row in 0..self.rows.len() {
            self.add_line(&mut text, row, widths);
        }
        f.write_str(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_and_numbers_line_up() {
        let rows = [["方案", "5"], ["a\nb\x1b[2J", "1200"]].map(|row| row.map(str::to_owned));
        let table = Table::new([Column::Prose("Title"), Column::Number("N")], rows);
        assert_eq!(table.to_string(), "Title     N\n方案      5\na b    1200\n");
    }

    #[test]
    fn prose_is_cut_to_what_the_window_has_left() {
        let mut table = Table::new([Column::Text("Id"), Column::Prose("Title")], []);
        table.window = Some(30);
        table.push(["1", &"long ".repeat(50)]);
        table.push(["later", ""]);
        assert_eq!(table.to_string(), "Id     Title\n1      long long long long lo…\nlater\n");
    }
}
