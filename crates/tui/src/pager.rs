//! A page over the conversation, for the full transcript and for diffs. Cells are laid out from the last
//! one back, only as far as the user scrolls, so a long session opens as fast as a short one.

use std::collections::VecDeque;
use std::rc::Rc;

use crossterm::event::{KeyCode, KeyEvent};

use crate::cells::{Cell, View};
use crate::composer::Editor;
use crate::layout::{Row, hints, justify, plain, span};
use crate::terminal::Live;
use crate::terminal::input::{Input, cancels, control, typed};
use crate::theme::{ACCENT, WARNING};
use crate::transcript::rows_at;

pub struct Pager {
    title: &'static str,
    cells: Vec<Rc<Cell>>,
    /// The rows of the cells from `first` on, at `width`.
    rows: VecDeque<Row>,
    first: usize,
    width: usize,
    /// How many rows lie under the last one shown.
    below: usize,
    height: usize,
    /// Present while the user types what to look for.
    typing: Option<Editor>,
    query: String,
    /// A search to make at the next drawing, upwards or not.
    seek: Option<bool>,
    /// The row found last, counted from the end.
    found: Option<usize>,
}

impl Pager {
    pub fn at_end(title: &'static str, cells: Vec<Rc<Cell>>) -> Self {
        Self {
            title,
            first: cells.len(),
            cells,
            rows: VecDeque::new(),
            width: 0,
            below: 0,
            height: 0,
            typing: None,
            query: String::new(),
            seek: None,
            found: None,
        }
    }

    pub fn at_start(title: &'static str, cell: Cell) -> Self {
        Self { below: usize::MAX, ..Self::at_end(title, vec![Rc::new(cell)]) }
    }

    /// Whether the page stays open.
    pub fn input(&mut self, input: &Input) -> bool {
        match (&mut self.typing, input) {
            (Some(_), Input::Key(key)) if cancels(*key) => self.typing = None,
            (Some(editor), Input::Key(key)) if key.code == KeyCode::Enter => {
                self.query = editor.text().to_lowercase();
                self.found = None;
                self.seek = Some(true);
                self.typing = None;
            }
            (Some(editor), _) => editor.input(input),
            (None, Input::Key(key)) => return self.key(*key),
            (None, _) => {}
        }
        true
    }

    fn key(&mut self, key: KeyEvent) -> bool {
        let page = self.height.saturating_sub(1).max(1);
        match (key.code, typed(key), control(key)) {
            (_, Some('q'), _) | (.., Some('o')) => return false,
            (KeyCode::Up, ..) | (_, Some('k'), _) => self.below = self.below.saturating_add(1),
            (KeyCode::Down, ..) | (_, Some('j'), _) => self.below = self.below.saturating_sub(1),
            (KeyCode::PageUp, ..) | (_, Some('b'), _) | (.., Some('b' | 'u')) => {
                self.below = self.below.saturating_add(page);
            }
            (KeyCode::PageDown, ..) | (_, Some(' '), _) | (.., Some('f' | 'd')) => {
                self.below = self.below.saturating_sub(page);
            }
            (KeyCode::Home, ..) | (_, Some('g'), _) => self.below = usize::MAX,
            (KeyCode::End, ..) | (_, Some('G'), _) => self.below = 0,
            (_, Some('/'), _) => self.typing = Some(Editor::default()),
            (_, Some(next @ ('n' | 'N')), _) => self.seek = Some(next == 'n'),
            _ => return !cancels(key),
        }
        true
    }

    /// Lays out earlier cells until there are `count` rows, or no more cells.
    fn reach(&mut self, count: usize, view: View) {
        while self.rows.len() < count && self.first > 0 {
            self.first -= 1;
            for row in rows_at(&self.cells, self.first, view).into_iter().rev() {
                self.rows.push_front(row);
            }
        }
    }

    fn matches(&self, row: &Row) -> bool {
        !self.query.is_empty() && plain(row).to_lowercase().contains(&self.query)
    }

    /// Goes to the next match, around the ends.
    fn search(&mut self, up: bool, view: View) {
        self.reach(usize::MAX, view);
        let count = self.rows.len();
        let from = self.found.unwrap_or((self.below.min(count) + count).saturating_sub(1));
        let mut order = (1..=count).map(|step| (from + if up { step } else { count - step }) % count);
        self.found = order.find(|&back| self.matches(&self.rows[count - 1 - back]));
        if let Some(back) = self.found {
            self.below = back.saturating_sub(self.height / 2);
        }
    }

    /// `asked` says that a request waits behind the page.
    pub fn view(&mut self, view: View, height: usize, asked: bool) -> Live {
        let view = View { full: true, ..view };
        self.height = height.saturating_sub(1);
        if std::mem::replace(&mut self.width, view.width) != view.width {
            self.rows.clear();
            self.first = self.cells.len();
        }
        if let Some(up) = self.seek.take() {
            self.search(up, view);
        }
        self.reach(self.below.saturating_add(self.height), view);
        self.below = self.below.min(self.rows.len().saturating_sub(self.height));
        let end = self.rows.len() - self.below;
        let mut rows: Vec<Row> = self.rows.range(end.saturating_sub(self.height)..end).cloned().collect();
        for row in rows.iter_mut().filter(|row| self.matches(row)) {
            *row =
                row.spans.iter().map(|span| span.clone().patch_style(WARNING.bold().underlined())).collect();
        }
        rows.resize(self.height, Row::default());
        let mut live = Live::from(rows);
        live.append(self.footer(view.width, asked));
        live
    }

    fn footer(&mut self, width: usize, asked: bool) -> Live {
        if let Some(editor) = &mut self.typing {
            return editor.view(span("/", ACCENT), "", width, 1);
        }
        let mut left = vec![span(format!(" {} ", self.title), ACCENT.reversed())];
        let keys = [("q", "close"), ("↑↓ pgup pgdn", "scroll"), ("/", "search"), ("n", "next")];
        left.extend(hints(&keys, width.saturating_sub(self.title.len() + 2)).spans);
        let missed = !self.query.is_empty() && self.found.is_none();
        let note = if missed {
            "not found"
        } else if asked {
            "counsel waits for you"
        } else {
            ""
        };
        vec![justify(left, vec![span(note, WARNING)], width)].into()
    }
}
