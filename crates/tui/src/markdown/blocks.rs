//! Lays out Markdown in one pass. Blank rows and list numbers follow the source, so that a piece of a text
//! is drawn just as it would be inside the whole.

use std::ops::Range;

use counsel_api::markdown::events;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Tag, TagEnd};
use ratatui::style::Style;

use super::code_line;
use super::table::Table;
use crate::highlight::Highlighter;
use crate::layout::{Row, Span, spaces, span, wrap};
use crate::theme::{ACCENT, GOOD, MUTED, PLAIN};

pub fn render(source: &str, width: usize) -> Vec<Row> {
    let mut writer = Writer { source, width, ..Writer::default() };
    for (event, range) in events(source) {
        writer.event(event, range);
    }
    writer.flush();
    writer.rows
}

#[derive(Default)]
struct Writer<'a> {
    source: &'a str,
    width: usize,
    rows: Vec<Row>,
    /// For each open quote or list item, what goes before its next row and before the later ones.
    margins: Vec<(Span, Span)>,
    inline: Vec<Span>,
    styles: Vec<Style>,
    /// The open links' targets, with where their text starts in `inline`.
    links: Vec<(String, usize)>,
    code: Option<(Highlighter, String)>,
    table: Option<Table>,
    /// A block has started and has no row yet, so one inside it needs no gap of its own.
    fresh: bool,
}

impl Writer<'_> {
    fn event(&mut self, event: Event, range: Range<usize>) {
        let style = self.styles.last().copied().unwrap_or_default();
        match event {
            Event::Start(tag) => self.start(tag, range.start, style),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => match &mut self.code {
                Some((_, code)) => code.push_str(&text),
                None if &*text == "<br>" => self.inline.push(span("\n", PLAIN)),
                None => self.inline.push(span(&*text, style)),
            },
            Event::Code(code) => self.inline.push(span(&*code, style.patch(ACCENT))),
            Event::SoftBreak | Event::HardBreak => self.inline.push(span("\n", PLAIN)),
            Event::TaskListMarker(done) => {
                self.inline.push(if done { span("✓ ", GOOD) } else { span("○ ", MUTED) });
            }
            Event::Rule => {
                self.block(range.start);
                self.emit(vec![Row::from(span("─".repeat(self.room().min(40)), MUTED))]);
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, at: usize, style: Style) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.block(at),
            Tag::Heading { level, .. } => {
                self.block(at);
                self.styles.push(if level == HeadingLevel::H1 {
                    style.bold().underlined()
                } else {
                    style.bold()
                });
            }
            Tag::BlockQuote(_) => {
                self.block(at);
                self.margins.push((span("│ ", MUTED), span("│ ", MUTED)));
            }
            Tag::Item => {
                self.block(at);
                let typed = self.source.get(at..).unwrap_or_default().trim_start();
                let number: String = typed.chars().take_while(char::is_ascii_digit).collect();
                let marker = span(if number.is_empty() { "• ".into() } else { number + ". " }, MUTED);
                let blank = spaces(marker.width());
                self.margins.push((marker, blank));
            }
            Tag::CodeBlock(kind) => {
                self.block(at);
                let language = if let CodeBlockKind::Fenced(info) = &kind { info } else { "" };
                self.code = Some((Highlighter::for_language(language), String::new()));
            }
            Tag::Table(alignments) => {
                self.block(at);
                self.table = Some(Table::new(alignments));
            }
            Tag::Strong | Tag::TableHead => self.styles.push(style.bold()),
            Tag::Emphasis => self.styles.push(style.italic()),
            Tag::Strikethrough => self.styles.push(style.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.styles.push(style.underlined());
                self.links.push((dest_url.into_string(), self.inline.len()));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.flush(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.flush();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                if self.fresh {
                    self.emit(vec![Row::default()]);
                }
                self.margins.pop();
            }
            TagEnd::CodeBlock => {
                let (mut highlighter, code) = self.code.take().unwrap_or_default();
                let room = self.room();
                self.emit(code.lines().flat_map(|line| code_line(&mut highlighter, line, room)).collect());
            }
            TagEnd::TableCell => {
                if let Some(table) = &mut self.table {
                    table.push(std::mem::take(&mut self.inline));
                }
            }
            TagEnd::Table => {
                let rows = self.table.take().map(|table| table.rows(self.room()));
                self.emit(rows.unwrap_or_default());
            }
            TagEnd::Strong | TagEnd::TableHead | TagEnd::Emphasis | TagEnd::Strikethrough => {
                _ = self.styles.pop()
            }
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                // The target is always shown, so a link cannot pass for another.
                let (target, start) = self.links.pop().unwrap_or_default();
                let text: String = self.inline.iter().skip(start).map(|span| &*span.content).collect();
                if text != target && !target.is_empty() {
                    self.inline.push(span(format!(" ({target})"), MUTED));
                }
            }
            _ => {}
        }
    }

    fn block(&mut self, at: usize) {
        self.flush();
        if !self.fresh && !self.rows.is_empty() && follows_blank_line(self.source, at) {
            self.emit(vec![Row::default()]);
        }
        self.fresh = true;
    }

    fn flush(&mut self) {
        let inline = std::mem::take(&mut self.inline);
        if !inline.is_empty() {
            let mut rows = wrap(&inline, self.room());
            rows.pop_if(|last| last.width() == 0);
            self.emit(rows);
        }
    }

    /// Nesting stops indenting before it takes half of the width.
    fn depth(&self) -> usize {
        let mut used = 0;
        let fits = |(margin, _): &&(Span, Span)| {
            used += margin.width();
            used * 2 <= self.width
        };
        self.margins.iter().take_while(fits).count()
    }

    fn room(&self) -> usize {
        self.width - self.margins.iter().take(self.depth()).map(|(margin, _)| margin.width()).sum::<usize>()
    }

    fn emit(&mut self, rows: Vec<Row>) {
        let depth = self.depth();
        for mut row in rows {
            let margins = self.margins.iter_mut().take(depth);
            row.spans.splice(..0, margins.map(|(next, later)| std::mem::replace(next, later.clone())));
            self.rows.push(row);
        }
        self.fresh = false;
    }
}

pub fn follows_blank_line(source: &str, at: usize) -> bool {
    let before = source.get(..at).unwrap_or_default().trim_end_matches([' ', '\t', '>']);
    before.strip_suffix('\n').is_some_and(|before| before.trim_end_matches([' ', '\t', '>']).ends_with('\n'))
}
