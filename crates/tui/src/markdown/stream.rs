//! Markdown that is still arriving. What can no longer change is drawn once and forgotten, so a frame costs
//! the same at the end of a long answer as at its start.

use counsel_api::markdown::events;
use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::blocks::follows_blank_line;
use super::{code_line, render};
use crate::highlight::Highlighter;
use crate::layout::Row;

/// A paragraph longer than this is settled in pieces, at the risk of cutting through an emphasis.
const LONGEST_OPEN_PARAGRAPH: usize = 1200;

#[derive(Default)]
pub struct Stream {
    /// The text that is not settled yet.
    rest: String,
    /// The code block that `rest` continues: its opening fence and its colours so far.
    code: Option<(String, Highlighter)>,
    /// A blank row is owed before the next one.
    gap: bool,
    started: bool,
}

impl Stream {
    pub fn push(&mut self, delta: &str) {
        self.rest.push_str(delta);
    }

    /// The rows that have become final since the last call.
    pub fn settle(&mut self, width: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        loop {
            let before = self.rest.len();
            let settled =
                if self.code.is_some() { self.settle_code(width) } else { self.settle_blocks(width) };
            rows.extend(settled);
            if self.rest.len() == before {
                return rows;
            }
        }
    }

    /// The rows after the settled ones, as they would be if the text ended here.
    pub fn open(&self, width: usize) -> Vec<Row> {
        let mut rows = match &self.code {
            Some((fence, _)) if self.rest.trim().chars().all(|c| fence.contains(c)) => Vec::new(),
            Some((_, code)) => code_line(&mut code.clone(), &self.rest, width),
            None => render(&self.rest, width),
        };
        if self.gap && !rows.is_empty() {
            rows.insert(0, Row::default());
        }
        rows
    }

    fn emit(&mut self, mut rows: Vec<Row>) -> Vec<Row> {
        if !rows.is_empty() {
            if std::mem::take(&mut self.gap) {
                rows.insert(0, Row::default());
            }
            self.started = true;
        }
        rows
    }

    fn settle_code(&mut self, width: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut taken = 0;
        for line in self.rest.split_inclusive('\n').take_while(|line| line.ends_with('\n')) {
            let Some((fence, code)) = &mut self.code else { break };
            let marks = line.trim();
            if marks.starts_with(&*fence)
                && marks.chars().all(|c| fence.contains(c))
                && !line.starts_with("    ")
            {
                self.code = None;
                // Its newline stays, for the next block to see whether a blank line follows.
                taken += line.len() - 1;
            } else {
                rows.extend(code_line(code, line.trim_end_matches(['\r', '\n']), width));
                taken += line.len();
            }
        }
        self.rest.drain(..taken);
        self.emit(rows)
    }

    fn settle_blocks(&mut self, width: usize) -> Vec<Row> {
        // A line that is not complete may yet turn out to continue the block before it.
        let complete = &self.rest[..start_of_last_line(&self.rest)];
        let (cut, fence) = last_block(complete);
        if cut > 0 {
            let rows = self.emit(render(&self.rest[..cut], width));
            self.gap |= self.started && follows_blank_line(&self.rest, cut);
            self.rest.drain(..cut);
            return rows;
        }
        if let Some(info) = fence {
            let fence = self.rest.chars().take_while(|&c| self.rest.starts_with(c)).collect();
            self.code = Some((fence, Highlighter::for_language(&info)));
            if let Some(newline) = self.rest.find('\n') {
                self.rest.drain(..=newline);
            }
            return Vec::new();
        }
        let Some(cut) = self.inside_long_paragraph() else { return Vec::new() };
        let rows = self.emit(render(&self.rest[..cut], width));
        self.rest.drain(..cut);
        rows
    }

    /// The start of a late line, or failing that of a late word, that cannot be taken for another block.
    fn inside_long_paragraph(&self) -> Option<usize> {
        let text = &self.rest;
        let paragraph = || {
            let mut blocks = events(text);
            matches!(blocks.next(), Some((Event::Start(Tag::Paragraph), range)) if range.end >= text.trim_end().len())
        };
        if text.len() <= LONGEST_OPEN_PARAGRAPH || !paragraph() {
            return None;
        }
        let after = |mark: char| {
            let mut starts = text.rmatch_indices(mark).map(|(at, _)| at + mark.len_utf8());
            starts.find(|&at| text[at..].starts_with(char::is_alphabetic))
        };
        match after('\n') {
            None if text.len() > 2 * LONGEST_OPEN_PARAGRAPH => after(' ').or_else(|| after('。')),
            line => line,
        }
    }
}

fn start_of_last_line(text: &str) -> usize {
    match text.rfind('\n') {
        Some(newline) => newline + 1,
        None => 0,
    }
}

/// Where the line of the last outer block or list item starts, and its info string if that is a code fence.
fn last_block(source: &str) -> (usize, Option<String>) {
    let mut last = (0, None);
    let mut depth = 0;
    let mut in_list = false;
    for (event, range) in events(source) {
        let outer = depth == 0 || (depth == 1 && in_list);
        let line = || start_of_last_line(&source[..range.start]);
        match event {
            Event::End(_) => depth -= 1,
            Event::Start(tag) => {
                if depth == 0 {
                    in_list = matches!(tag, Tag::List(_));
                }
                depth += 1;
                match tag {
                    Tag::CodeBlock(CodeBlockKind::Fenced(info)) if outer && line() == range.start => {
                        last = (range.start, Some(info.into_string()));
                    }
                    _ if outer => last = (line(), None),
                    _ => {}
                }
            }
            Event::Rule if outer => last = (line(), None),
            _ => {}
        }
    }
    last
}
