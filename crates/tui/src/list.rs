//! A list that is narrowed by typing and walked with the arrow keys.

use counsel_api::fuzzy;
use crossterm::event::{KeyCode, KeyEvent};
use unicode_width::UnicodeWidthStr;

use crate::layout::{Row, justify, spaces, span};
use crate::terminal::input::control;
use crate::theme::{ACCENT, MUTED, PLAIN};

/// This many columns of a label matter more than its aside.
const LABEL_KEPT: usize = 28;

#[derive(Clone, Debug, Default)]
pub struct Item {
    /// What typing is matched against.
    pub label: String,
    pub about: String,
    /// Stands at the right edge.
    pub aside: String,
}

impl Item {
    pub fn new(label: impl Into<String>, about: impl Into<String>) -> Self {
        Self { label: label.into(), about: about.into(), aside: String::new() }
    }

    pub fn aside(self, aside: impl Into<String>) -> Self {
        Self { aside: aside.into(), ..self }
    }
}

#[derive(Default)]
pub struct List {
    items: Vec<Item>,
    /// The indices of the items that match, best first.
    matches: Vec<usize>,
    selected: usize,
    top: usize,
}

impl List {
    pub fn new(items: Vec<Item>) -> Self {
        Self { matches: (0..items.len()).collect(), items, selected: 0, top: 0 }
    }

    pub fn filter(&mut self, query: &str) {
        self.selected = 0;
        self.top = 0;
        self.matches = match query.trim() {
            "" => (0..self.items.len()).collect(),
            query => {
                let labels: Vec<&str> = self.items.iter().map(|item| item.label.as_str()).collect();
                let mut found = fuzzy::by_words(query, &labels);
                // What holds the very text comes before what only has its letters.
                let query = query.to_lowercase();
                found.sort_by_cached_key(|&at| !self.items[at].label.to_lowercase().contains(&query));
                found
            }
        };
    }

    pub fn select(&mut self, index: usize) {
        self.selected = self.matches.iter().position(|&matched| matched == index).unwrap_or_default();
        self.top = self.selected.saturating_sub(4);
    }

    pub fn selected(&self) -> Option<(usize, &Item)> {
        let index = *self.matches.get(self.selected)?;
        Some((index, self.items.get(index)?))
    }

    /// Whether the key was one that moves the selection.
    pub fn key(&mut self, key: KeyEvent) -> bool {
        let last = self.matches.len().saturating_sub(1);
        self.selected = match (key.code, control(key)) {
            (KeyCode::Up, _) | (_, Some('p')) => self.selected.checked_sub(1).unwrap_or(last),
            (KeyCode::Down, _) | (_, Some('n')) => (self.selected + 1) % (last + 1),
            (KeyCode::PageUp, _) => self.selected.saturating_sub(10),
            (KeyCode::PageDown, _) => (self.selected + 10).min(last),
            _ => return false,
        };
        true
    }

    pub fn rows(&mut self, width: usize, height: usize) -> Vec<Row> {
        let height = height.max(1);
        self.top = self
            .top
            .min(self.matches.len().saturating_sub(height))
            .clamp((self.selected + 1).saturating_sub(height), self.selected);
        let shown: Vec<&Item> =
            self.matches.iter().skip(self.top).take(height).map(|&at| &self.items[at]).collect();
        let described = shown.iter().filter(|item| !item.about.is_empty());
        let column = described.map(|item| item.label.width()).max().unwrap_or_default().min(width / 2);
        // Asides stay within reach of their labels in a wide window.
        let length =
            |item: &&Item| item.label.width().max(column) + item.about.width() + item.aside.width() + 8;
        let edge = shown.iter().map(length).max().unwrap_or_default().max(80);
        // In a narrow window they give way to the labels.
        let crowded =
            shown.iter().any(|item| item.label.width().min(LABEL_KEPT) + item.aside.width() + 4 > width);
        let row = |(item, at): (&&Item, usize)| {
            let (mark, style) = if at == self.selected { ("› ", ACCENT.bold()) } else { ("  ", PLAIN) };
            let mut left = vec![span(mark, style), span(&item.label, style)];
            if !item.about.is_empty() {
                left.extend([
                    spaces(column.saturating_sub(item.label.width()) + 2),
                    span(&item.about, MUTED),
                ]);
            }
            justify(left, vec![span(if crowded { "" } else { &item.aside }, MUTED)], width.min(edge))
        };
        let mut rows: Vec<Row> = shown.iter().zip(self.top..).map(row).collect();
        if self.matches.len() > height {
            rows.push(Row::from(span(format!("  {} of {}", self.selected + 1, self.matches.len()), MUTED)));
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::to_text;

    #[test]
    fn a_narrow_list_keeps_its_labels() {
        let mut list = List::new(vec![Item::new("anthropic/claude-opus-4-6", "").aside("$5.00 / $25.00")]);
        assert_eq!(to_text(&list.rows(43, 5)), "› anthropic/claude-opus-4-6  $5.00 / $25.00");
        assert_eq!(to_text(&list.rows(36, 5)), "› anthropic/claude-opus-4-6");
    }
}
