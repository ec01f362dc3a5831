//! Tables, whose widest columns wrap until they fit.

use pulldown_cmark::Alignment;

use crate::layout::{Row, Span, hang, spaces, span, width_of, wrap};
use crate::theme::MUTED;

const GAP: usize = 2;
const NARROWEST: usize = 8;

pub struct Table {
    alignments: Vec<Alignment>,
    /// Row by row, the heading first.
    cells: Vec<Vec<Span>>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, cells: Vec::new() }
    }

    pub fn push(&mut self, cell: Vec<Span>) {
        self.cells.push(cell);
    }

    fn records(&self) -> impl Iterator<Item = &[Vec<Span>]> {
        self.cells.chunks(self.alignments.len().max(1))
    }

    pub fn rows(&self, width: usize) -> Vec<Row> {
        let Some(widths) = self.widths(width) else { return self.as_list(width) };
        let mut rows = Vec::new();
        for (index, record) in self.records().enumerate() {
            rows.extend(self.record(record, &widths));
            if index == 0 {
                let rules: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
                rows.push(Row::from(span(rules.join(&" ".repeat(GAP)), MUTED)));
            }
        }
        rows
    }

    /// Nothing if the columns would be too narrow to read.
    fn widths(&self, width: usize) -> Option<Vec<usize>> {
        let mut widths = vec![1; self.alignments.len()];
        for record in self.records() {
            for (widest, cell) in widths.iter_mut().zip(record) {
                *widest = width_of(cell).min(width).max(*widest);
            }
        }
        let room = (width + GAP).checked_sub(GAP * widths.len())?;
        while widths.iter().sum::<usize>() > room {
            *widths.iter_mut().max().filter(|widest| **widest > NARROWEST)? -= 1;
        }
        Some(widths)
    }

    fn record(&self, record: &[Vec<Span>], widths: &[usize]) -> Vec<Row> {
        let mut rows: Vec<Row> = Vec::new();
        let mut column = 0;
        for ((cell, &width), alignment) in record.iter().zip(widths).zip(&self.alignments) {
            let lines = wrap(cell, width);
            rows.resize_with(rows.len().max(lines.len()), Row::default);
            for (row, line) in rows.iter_mut().zip(lines) {
                let slack = width.saturating_sub(line.width());
                let lead = match alignment {
                    Alignment::Right => slack,
                    Alignment::Center => slack / 2,
                    _ => 0,
                };
                row.spans.push(spaces((column + lead).saturating_sub(row.width())));
                row.spans.extend(line.spans);
            }
            column += width + GAP;
        }
        rows
    }

    /// Each record as `heading: value` lines.
    fn as_list(&self, width: usize) -> Vec<Row> {
        let mut records = self.records();
        let headings = records.next().unwrap_or_default();
        let mut rows = Vec::new();
        for record in records {
            for (index, (heading, value)) in headings.iter().zip(record).enumerate() {
                let spans = [heading.as_slice(), &[span(": ", MUTED)], value].concat();
                rows.extend(hang(span(if index == 0 { "• " } else { "  " }, MUTED), &spans, width));
            }
        }
        rows
    }
}
