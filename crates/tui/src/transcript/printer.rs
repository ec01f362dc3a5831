//! The finished cells, and how far they have been printed.

use std::collections::VecDeque;
use std::rc::Rc;

use counsel_api::Notice;

use crate::cells::{Cell, View};
use crate::layout::{Row, indent};
use crate::markdown::Stream;

/// An answer that is printed while it streams. Its cell is empty until it ends, and later cells wait for it.
#[derive(Default)]
struct Writing {
    index: usize,
    text: String,
    stream: Stream,
    /// How many of its rows are out.
    height: usize,
    ended: bool,
}

impl Writing {
    fn spaced(&self, rows: Vec<Row>) -> Vec<Row> {
        let mut rows = indent(rows, 2);
        if self.height == 0 && !rows.is_empty() {
            rows.insert(0, Row::default());
        }
        rows
    }

    fn settle(&mut self, view: View) -> Vec<Row> {
        let rows = self.stream.settle(view.prose());
        let rows = self.spaced(rows);
        self.height += rows.len();
        rows
    }

    fn open(&self, view: View) -> Vec<Row> {
        self.spaced(self.stream.open(view.prose()))
    }
}

#[derive(Default)]
pub struct Printer {
    cells: Vec<Rc<Cell>>,
    printed: usize,
    /// How many rows each of the last printed cells took.
    heights: Vec<usize>,
    /// Only the last can be unended.
    writings: VecDeque<Writing>,
}

impl Printer {
    pub fn push(&mut self, cell: Cell) {
        self.cells.push(Rc::new(cell));
    }

    pub fn last(&self) -> Option<&Cell> {
        self.cells.last().map(Rc::as_ref)
    }

    pub fn unprinted_notices(&self) -> Vec<Notice> {
        let notice = |cell: &Rc<Cell>| match &**cell {
            Cell::Notice(notice) => Some(notice.clone()),
            _ => None,
        };
        self.cells.iter().skip(self.printed).filter_map(notice).collect()
    }

    /// Every cell, with the answer so far.
    pub fn cells(&self) -> Vec<Rc<Cell>> {
        let mut cells = self.cells.clone();
        if let Some(writing) = self.writings.back() {
            cells[writing.index] = Rc::new(Cell::Answer(writing.text.clone()));
        }
        cells
    }

    /// Counts all but the last cells as printed, and says how many those are.
    pub fn skip_to_last(&mut self, kept: usize) -> usize {
        self.printed = self.cells.len().saturating_sub(kept);
        self.printed
    }

    pub fn write(&mut self, delta: &str) {
        if self.writings.back().is_none_or(|writing| writing.ended) {
            self.writings.push_back(Writing { index: self.cells.len(), ..Writing::default() });
            self.push(Cell::Answer(String::new()));
        }
        if let Some(writing) = self.writings.back_mut() {
            writing.text.push_str(delta);
            writing.stream.push(delta);
        }
    }

    /// Ends the answer, with the whole of its text if that is known.
    pub fn end(&mut self, whole: Option<&str>) {
        let Some(writing) = self.writings.back_mut().filter(|writing| !writing.ended) else { return };
        if let Some(whole) = whole {
            writing.stream.push(whole.strip_prefix(&writing.text).unwrap_or_default());
            whole.clone_into(&mut writing.text);
        }
        writing.ended = true;
        self.cells[writing.index] = Rc::new(Cell::Answer(writing.text.clone()));
    }

    /// The rows that have become final since the last call.
    pub fn take(&mut self, view: View) -> Vec<Row> {
        let mut rows = Vec::new();
        while self.printed < self.cells.len() {
            match self.writings.front_mut().filter(|writing| writing.index == self.printed) {
                Some(writing) if writing.ended => {
                    rows.extend(writing.settle(view));
                    let last = writing.open(view);
                    self.heights.push(writing.height + last.len());
                    rows.extend(last);
                    self.writings.pop_front();
                }
                Some(writing) => {
                    rows.extend(writing.settle(view));
                    break;
                }
                None => {
                    let cell = rows_at(&self.cells, self.printed, view);
                    self.heights.push(cell.len());
                    rows.extend(cell);
                }
            }
            self.printed += 1;
        }
        rows
    }

    /// What [`Self::take`] left: the open end of an answer, and the cells that wait for it.
    pub fn waiting(&self, view: View) -> Vec<Row> {
        let mut rows = self.writings.front().map(|writing| writing.open(view)).unwrap_or_default();
        rows.extend((self.printed + 1..self.cells.len()).flat_map(|index| rows_at(&self.cells, index, view)));
        rows
    }

    /// Counts the cells that lie wholly in the last `reach` rows as not printed, and says how many rows they had.
    /// A cell that has partly scrolled away stays as it is, or the scrollback would hold its start twice.
    pub fn rewind(&mut self, reach: usize) -> usize {
        let mut rows = 0;
        if let Some(writing) = self.writings.front_mut() {
            if writing.height > reach {
                return 0;
            }
            rows = std::mem::take(&mut writing.height);
            writing.stream = Stream::default();
            writing.stream.push(&writing.text);
        }
        while let Some(height) = self.heights.pop_if(|height| rows + *height <= reach) {
            rows += height;
            self.printed -= 1;
        }
        rows
    }
}

pub fn rows_at(cells: &[Rc<Cell>], index: usize, view: View) -> Vec<Row> {
    let above = index.checked_sub(1).and_then(|above| cells.get(above));
    cells.get(index).map(|cell| cell.rows_after(above.map(Rc::as_ref), view)).unwrap_or_default()
}
