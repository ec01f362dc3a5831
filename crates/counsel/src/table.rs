//! Rows of text in aligned columns.

use std::{fmt, io};

use unicode_width::UnicodeWidthStr;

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

pub struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let headings =
            columns.map(|(Column::Text(name) | Column::Prose(name) | Column::Number(name))| name.to_owned());
        let rows = rows.into_iter().map(|row| row.map(|cell| one_line(&cell, usize::MAX)));
        let mut table = Self { columns, rows: std::iter::once(headings).chain(rows).collect() };
        if let Some(prose) = columns.iter().position(|column| matches!(column, Column::Prose(_))) {
            let widths = table.widths();
            let others = widths.iter().sum::<usize>() - widths[prose] + GAP.len() * (N - 1);
            let width = match window_width(io::stdout()) {
                Some(window) => window.saturating_sub(others).max(NARROWEST_PROSE),
                None => PIPED_PROSE,
            };
            for row in &mut table.rows {
                row[prose] = one_line(&row[prose], width);
            }
        }
        table
    }

    fn widths(&self) -> [usize; N] {
        std::array::from_fn(|index| self.rows.iter().map(|row| row[index].width()).max().unwrap_or(0))
    }

    /// The table, or `empty` if it has no rows.
    pub fn or(&self, empty: &str) -> String {
        if self.rows.len() > 1 { self.to_string() } else { empty.to_owned() }
    }
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
        for row in &self.rows {
            let cells = row.iter().zip(widths).zip(self.columns).map(|((cell, width), column)| {
                let padding = " ".repeat(width - cell.width());
                if matches!(column, Column::Number(_)) { padding + cell } else { format!("{cell}{padding}") }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join(GAP).trim_end())?;
        }
        Ok(())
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
}
