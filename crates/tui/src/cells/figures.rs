//! A small table: names on the left, and figures on the right.

use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use crate::layout::{Row, justify, span};
use crate::theme::{BOLD, PLAIN};

/// Wider tables are hard to follow across.
const WIDEST: usize = 90;

#[derive(Clone, Debug)]
pub struct Figures {
    /// The first is the heading. Each starts with its name.
    lines: Vec<Vec<String>>,
}

impl Figures {
    pub fn new(heading: &[&str]) -> Self {
        Self { lines: vec![heading.iter().map(|name| (*name).to_owned()).collect()] }
    }

    pub fn push(&mut self, line: Vec<String>) {
        self.lines.push(line);
    }

    pub fn rows(&self, width: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            rows.push(self.row(line, if index == 0 { BOLD } else { PLAIN }, width.min(WIDEST)));
        }
        rows
    }

    fn row(&self, line: &[String], style: Style, width: usize) -> Row {
        let mut figures = String::new();
        for (column, figure) in line.iter().enumerate().skip(1) {
            let widest = self.lines.iter().filter_map(|line| line.get(column)).map(|text| text.width()).max();
            figures += &format!("  {figure:>0$}", widest.unwrap_or_default());
        }
        let name = line.first().map(String::as_str).unwrap_or_default();
        justify(vec![span(format!("  {name}"), style)], vec![span(figures, style)], width)
    }
}
