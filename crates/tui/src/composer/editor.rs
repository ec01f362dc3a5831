//! Editable text, laid out by the same rules as everything else so that the terminal's own cursor can mark
//! the place, as input methods need.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::layout::{Break, Row, Span, breaks, prefix, spaces, span, truncate};
use crate::terminal::Live;
use crate::terminal::input::{Input, control, typed};
use crate::theme::{MUTED, PLAIN};

#[derive(Default)]
pub struct Editor {
    area: TextArea<'static>,
    /// As last drawn, for moving between wrapped rows.
    width: usize,
    pub masked: bool,
}

impl Editor {
    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    /// Replaces the text, in a way that can be undone.
    pub fn set(&mut self, text: &str) {
        self.area.clear();
        self.insert(text);
    }

    pub fn insert(&mut self, text: &str) {
        self.area.insert_str(counsel_api::printable(text));
    }

    /// The cursor's line, before and after it.
    pub fn around_cursor(&self) -> (&str, &str) {
        let cursor = self.area.cursor();
        let line = self.area.lines().get(cursor.0).map(String::as_str).unwrap_or_default();
        let before: usize = line.chars().take(cursor.1).map(char::len_utf8).sum();
        line.split_at(before)
    }

    /// The byte of [`Self::text`] at which the cursor stands.
    pub fn cursor(&self) -> usize {
        let above = self.area.lines().iter().take(self.area.cursor().0);
        above.map(|line| line.len() + 1).sum::<usize>() + self.around_cursor().0.len()
    }

    pub fn delete_before_cursor(&mut self, chars: usize) {
        for _ in 0..chars {
            self.area.delete_char();
        }
    }

    /// For text of one line.
    pub fn input(&mut self, input: &Input) {
        match input {
            Input::Key(key) => self.key(*key),
            Input::Paste(text) => self.insert(&text.trim().replace('\n', " ")),
            Input::Tone(_) | Input::Focus(_) => {}
        }
    }

    /// The usual Emacs keys. What looks like one character is crossed and deleted as one.
    pub fn key(&mut self, key: KeyEvent) {
        let (before, after) = self.around_cursor();
        let back = before.graphemes(true).next_back().unwrap_or("\n").chars().count();
        let forward = after.graphemes(true).next().unwrap_or("\n").chars().count();
        let word = key.modifiers.intersects(KeyModifiers::ALT | KeyModifiers::CONTROL);
        let area = &mut self.area;
        match (key.code, control(key)) {
            (KeyCode::Left, _) if word => area.move_cursor(CursorMove::WordBack),
            (KeyCode::Right, _) if word => area.move_cursor(CursorMove::WordForward),
            (KeyCode::Backspace, _) if word => _ = area.delete_word(),
            (KeyCode::Left, _) | (_, Some('b')) => {
                for _ in 0..back {
                    area.move_cursor(CursorMove::Back);
                }
            }
            (KeyCode::Right, _) | (_, Some('f')) => {
                for _ in 0..forward {
                    area.move_cursor(CursorMove::Forward);
                }
            }
            (KeyCode::Backspace, _) | (_, Some('h')) => self.delete_before_cursor(back),
            (KeyCode::Delete, _) | (_, Some('d')) if !word || key.code != KeyCode::Delete => {
                for _ in 0..forward {
                    area.delete_next_char();
                }
            }
            (_, Some('u')) => _ = area.delete_line_by_head(),
            // Terminals report Ctrl+_ as any of these.
            (_, Some('_' | '7' | '-' | '/')) => _ = area.undo(),
            (KeyCode::Enter | KeyCode::Tab | KeyCode::BackTab, _) | (_, Some('j' | 'm')) => {}
            (KeyCode::Char(c), _) if typed(key).is_some() => self.insert(c.encode_utf8(&mut [0; 4])),
            // Shift would start a selection, which is not drawn.
            _ => _ = area.input(KeyEvent::new(key.code, key.modifiers - KeyModifiers::SHIFT)),
        }
    }

    /// The text as drawn, its rows, and the cursor's row and byte.
    fn layout(&self) -> (String, Vec<Range<usize>>, usize, usize) {
        let shown = |text: &str| {
            if self.masked { "•".repeat(text.chars().count()) } else { text.replace('\t', " ") }
        };
        let lines: Vec<String> = self.area.lines().iter().map(|line| shown(line)).collect();
        let above: usize = lines.iter().take(self.area.cursor().0).map(|line| line.len() + 1).sum();
        let at = above + shown(self.around_cursor().0).len();
        let text = lines.join("\n");
        let rows = breaks(&text, self.width.max(1), Break::Words);
        let row = rows.iter().rposition(|row| row.start <= at).unwrap_or_default();
        (text, rows, row, at)
    }

    /// Moves one row up or down, if there is one.
    pub fn step(&mut self, up: bool) -> bool {
        let (text, rows, row, at) = self.layout();
        let Some(target) = row.checked_add_signed(if up { -1 } else { 1 }).and_then(|row| rows.get(row))
        else {
            return false;
        };
        let column = text[rows[row].start..at].width();
        let line = &text[target.clone()];
        let wraps = rows.iter().any(|next| next.start == target.end && next != target);
        let mut stops: Vec<usize> = line.grapheme_indices(true).map(|(stop, _)| stop).collect();
        if !wraps {
            stops.push(line.len());
        }
        let stop = stops.into_iter().take_while(|&stop| line[..stop].width() <= column).last();
        let before = &text[..target.start + stop.unwrap_or_default()];
        let line = before.matches('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count();
        let narrow = |count: usize| count.try_into().unwrap_or(u16::MAX);
        self.area.move_cursor(CursorMove::Jump(narrow(line), narrow(column)));
        true
    }

    /// At most `height` rows around the cursor, hanging from `marker`.
    pub fn view(&mut self, marker: Span, placeholder: &str, width: usize, height: usize) -> Live {
        self.view_styled(marker, placeholder, width, height, |_, _| PLAIN)
    }

    /// `style_of_word` gets each word, and the byte at which it starts.
    pub fn view_styled(
        &mut self,
        marker: Span,
        placeholder: &str,
        width: usize,
        height: usize,
        style_of_word: impl Fn(&str, usize) -> Style,
    ) -> Live {
        let margin = marker.width();
        // The last column is for the cursor.
        self.width = width.saturating_sub(margin + 1);
        let (text, ranges, row, at) = self.layout();
        let column = margin + text[ranges[row].start..at].width().min(self.width);
        let first = (row + 1).saturating_sub(height.max(1));
        let draw = |range: &Range<usize>| {
            let mut row = Row::default();
            let mut start = range.start;
            for word in text[range.clone()].trim_end().split_inclusive(' ') {
                row.spans.push(span(word, style_of_word(word, start)));
                start += word.len();
            }
            row
        };
        let rows = if text.is_empty() {
            vec![truncate(vec![span(placeholder, MUTED)], self.width)]
        } else {
            ranges.iter().skip(first).take(height.max(1)).map(draw).collect()
        };
        Live { rows: prefix(rows, &marker, &spaces(margin)), cursor: Some((row - first, column)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn editor(text: &str) -> Editor {
        let mut editor = Editor::default();
        editor.set(text);
        editor
    }

    fn cursor(editor: &mut Editor) -> (usize, usize) {
        editor.view(span("> ", PLAIN), "", 13, 9).cursor.unwrap()
    }

    #[test]
    fn up_and_down_follow_wrapped_rows_and_wide_characters() {
        let mut editor = editor("first row second\n日本");
        assert_eq!(cursor(&mut editor), (2, 6));
        assert!(!editor.step(false));
        assert!(editor.step(true));
        assert_eq!(editor.around_cursor(), ("first row seco", "nd"));
        assert!(editor.step(true));
        assert_eq!(cursor(&mut editor), (0, 6));
        assert!(!editor.step(true));
    }

    #[test]
    fn backspace_takes_a_whole_emoji() {
        let mut editor = editor("a👨‍👩‍👧");
        editor.key(KeyCode::Backspace.into());
        assert_eq!(editor.text(), "a");
    }
}
