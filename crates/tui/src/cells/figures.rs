//! A small table: names on the left, and figures on the right.

use unicode_width::UnicodeWidthStr;

use crate::layout::{Row, justify, span};
use crate::theme::{BOLD, PLAIN};

/// Wider tables are hard to follow across.
const WIDEST: usize = 90;
/// This many cells of a name matter more than any figure but the last.
const NAME_KEPT: usize = 22;

#[derive(Clone, Debug)]
pub struct Figures {
    /// The first is the heading. Each starts with its name, and all are equally long.
    lines: Vec<Vec<String>>,
}

impl Figures {
    pub fn new(heading: &[&str]) -> Self {
        Self { lines: vec![heading.iter().map(|name| (*name).to_owned()).collect()] }
    }

    pub fn push(&mut self, line: Vec<String>) {
        self.lines.push(line);
    }

    /// In a narrow window the first columns of figures give way to the last.
    pub fn rows(&self, width: usize) -> Vec<Row> {
        let width = width.min(WIDEST);
        let mut columns: Vec<usize> = (1..self.lines[0].len()).map(|column| self.widest(column)).collect();
        while columns.len() > 1 && NAME_KEPT + columns.iter().map(|cells| cells + 2).sum::<usize>() > width {
            columns.remove(0);
        }
        let mut rows = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let style = if index == 0 { BOLD } else { PLAIN };
            let mut figures = String::new();
            for (figure, cells) in line[line.len() - columns.len()..].iter().zip(&columns) {
                figures += &format!("  {figure:>cells$}");
            }
            rows.push(justify(
                vec![span(format!("  {}", line[0]), style)],
                vec![span(figures, style)],
                width,
            ));
        }
        rows
    }

    fn widest(&self, column: usize) -> usize {
        self.lines.iter().map(|line| line[column].width()).max().unwrap_or_default()
    }
}
