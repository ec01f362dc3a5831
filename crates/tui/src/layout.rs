//! Fits styled text to a width. Text is cleaned on its way in, so a row is as wide as it measures.

use std::borrow::Cow;
use std::ops::Range;

use counsel_api::printable;
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::theme::{MUTED, PLAIN};

pub type Span = ratatui::text::Span<'static>;

/// One row of the screen. The background of its own style fills what its spans leave empty.
pub type Row = ratatui::text::Line<'static>;

pub fn span(text: impl AsRef<str>, style: Style) -> Span {
    let text = printable(text.as_ref());
    Span::styled(if text.contains('\t') { text.replace('\t', "    ") } else { text.into_owned() }, style)
}

pub fn spaces(count: usize) -> Span {
    Span::raw(" ".repeat(count))
}

pub fn width_of(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

pub fn plain(row: &Row) -> String {
    row.spans.iter().map(|span| &*span.content).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Break {
    Words,
    Anywhere,
}

/// The byte ranges of the rows that `text` takes. Newlines fall between ranges, and the spaces at a break
/// stay at the end of their row, where they may overhang.
pub fn breaks(text: &str, width: usize, mode: Break) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let end = start + line.len();
        if line.len() > width {
            let graphemes = line.grapheme_indices(true).map(|(at, grapheme)| (start + at, grapheme));
            rows.extend(break_line(graphemes, start, width, mode));
        }
        let last = match rows.last() {
            Some(Range { end, .. }) => start.max(*end),
            None => start,
        };
        rows.push(last..end);
        start = end + 1;
    }
    rows
}

/// Every row of a line but its last.
fn break_line<'a>(
    graphemes: impl Iterator<Item = (usize, &'a str)>,
    mut start: usize,
    width: usize,
    mode: Break,
) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut used = 0;
    // Where the last word starts, and how much of the row lies before it.
    let mut word = None;
    let mut may_break = false;
    for (at, grapheme) in graphemes {
        let cells = grapheme.width();
        if mode == Break::Words && grapheme == " " {
            may_break = may_break || used > 0;
            used += 1;
            continue;
        }
        // Chinese and Japanese have no spaces, and break anywhere but before punctuation.
        let starts_word = (may_break || cells > 1) && !"，。、；：！？）」』".contains(grapheme);
        if mode == Break::Words && starts_word && used > 0 {
            word = Some((at, used));
        }
        while used > 0 && used + cells > width {
            let (cut, before) = word.take().unwrap_or((at, used));
            rows.push(start..cut);
            start = cut;
            used -= before;
        }
        used += cells;
        may_break = cells > 1;
    }
    rows
}

fn split(spans: &[Span], width: usize, mode: Break) -> Vec<Row> {
    let text: String = spans.iter().map(|span| &*span.content).collect();
    let mut rest = spans;
    let mut offset = 0;
    let mut rows = Vec::new();
    for mut range in breaks(&text, width, mode) {
        if mode == Break::Words {
            range.end = range.start + text[range.clone()].trim_end_matches(' ').len();
        }
        while let [first, others @ ..] = rest
            && offset + first.content.len() <= range.start
        {
            rest = others;
            offset += first.content.len();
        }
        let mut row = Row::default();
        let mut at = offset;
        for span in rest {
            if at >= range.end {
                break;
            }
            let piece = at.max(range.start)..range.end.min(at + span.content.len());
            row.spans.push(Span::styled(text[piece].to_owned(), span.style));
            at += span.content.len();
        }
        rows.push(row);
    }
    rows
}

/// Breaks prose between words.
pub fn wrap(spans: &[Span], width: usize) -> Vec<Row> {
    split(spans, width, Break::Words)
}

/// Breaks code at the edge, keeping every space.
pub fn chop(spans: &[Span], width: usize) -> Vec<Row> {
    split(spans, width, Break::Anywhere)
}

pub fn paragraph(text: &str, style: Style, width: usize) -> Vec<Row> {
    wrap(&[span(text.trim_end(), style)], width)
}

/// One row, with an ellipsis in place of what does not fit.
pub fn truncate(spans: Vec<Span>, width: usize) -> Row {
    let mut row = Row::default();
    let mut used = 0;
    let overflows = width_of(&spans) > width;
    for mut span in spans {
        if span.content.contains('\n') {
            span.content = Cow::Owned(span.content.replace('\n', " "));
        }
        if overflows && used + span.width() >= width {
            let fits = |grapheme: &&str| {
                used += grapheme.width();
                used < width
            };
            let kept: String = span.content.graphemes(true).take_while(fits).collect();
            row.spans.push(Span::styled(kept + "…", span.style));
            break;
        }
        used += span.width();
        row.spans.push(span);
    }
    row
}

/// `left` and `right` at the two edges. The right side is kept whole while there is room for it.
pub fn justify(left: Vec<Span>, right: Vec<Span>, width: usize) -> Row {
    let reserved = width_of(&right);
    if reserved == 0 || reserved + 12 > width {
        return truncate(left, width);
    }
    let mut row = truncate(left, width - reserved - 2);
    row.spans.push(spaces(width.saturating_sub(row.width() + reserved)));
    row.spans.extend(right);
    row
}

/// Puts `first` before the first row and `rest` before the others.
pub fn prefix(mut rows: Vec<Row>, first: &Span, rest: &Span) -> Vec<Row> {
    for (index, row) in rows.iter_mut().enumerate() {
        let lead = if index == 0 { first } else { rest };
        if !row.spans.is_empty() || row.style.bg.is_some() || !lead.content.trim().is_empty() {
            row.spans.insert(0, lead.clone());
        }
    }
    rows
}

pub fn indent(rows: Vec<Row>, by: usize) -> Vec<Row> {
    prefix(rows, &spaces(by), &spaces(by))
}

/// Prose that hangs from a marker.
pub fn hang(marker: Span, spans: &[Span], width: usize) -> Vec<Row> {
    let by = marker.width();
    prefix(wrap(spans, width.saturating_sub(by)), &marker, &spaces(by))
}

/// Two columns, the left one `width` wide, with a rule between them.
pub fn beside(mut left: Vec<Row>, mut right: Vec<Row>, width: usize) -> Vec<Row> {
    let height = left.len().max(right.len());
    left.resize(height, Row::default());
    right.resize(height, Row::default());
    for (row, neighbour) in left.iter_mut().zip(right) {
        row.spans.extend([spaces(width.saturating_sub(row.width())), span(" │ ", MUTED)]);
        row.spans.extend(neighbour.spans);
    }
    left
}

/// The first rows, with a last one that counts those left out.
pub fn clip(mut rows: Vec<Row>, limit: usize, width: usize) -> Vec<Row> {
    if rows.len() > limit {
        let kept = limit.saturating_sub(1);
        let note = omitted(rows.len() - kept, width);
        rows.truncate(kept);
        rows.push(note);
    }
    rows
}

pub fn omitted(lines: usize, width: usize) -> Row {
    truncate(vec![span(format!("… {lines} more lines (ctrl+o)"), MUTED)], width)
}

/// Keys and what they do, as many as fit.
pub fn hints(keys: &[(&str, &str)], width: usize) -> Row {
    let mut spans = Vec::new();
    for (key, action) in keys {
        let gap = if spans.is_empty() { "  " } else { " · " };
        let hint = [span(gap, MUTED), span(key, PLAIN), span(format!(" {action}"), MUTED)];
        if width_of(&spans) + width_of(&hint) <= width {
            spans.extend(hint);
        }
    }
    Row::from(spans)
}

#[cfg(test)]
pub fn to_text(rows: &[Row]) -> String {
    rows.iter().map(|row| plain(row).trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::theme::BOLD;

    #[test]
    fn prose_breaks_between_words_and_keeps_its_styles() {
        let rows = wrap(&[span("one ", PLAIN), span("two three", BOLD), span(" four\n\nfive", PLAIN)], 9);
        assert_eq!(to_text(&rows), "one two\nthree\nfour\n\nfive");
        assert_eq!(rows[1].spans, [span("three", BOLD)]);
    }

    #[test]
    fn wide_characters_and_emoji_are_never_split() {
        assert_eq!(to_text(&paragraph("压测这个，方案", PLAIN, 8)), "压测这\n个，方案");
        assert_eq!(to_text(&paragraph("a👨‍👩‍👧👨‍👩‍👧", PLAIN, 4)), "a👨‍👩‍👧\n👨‍👩‍👧");
        assert_eq!(plain(&truncate(vec![span("压测这个", PLAIN)], 6)), "压测…");
    }

    #[test]
    fn at_any_width_rows_fit_and_nothing_is_lost() {
        let text = "  a longwordwithoutanyend 日本語のテキスト e\u{301}e\u{301} 👍🏽  x\n\n y";
        for width in 2..40 {
            for rows in [paragraph(text, PLAIN, width), chop(&[span(text, PLAIN)], width)] {
                assert!(rows.iter().all(|row| row.width() <= width), "{width}: {rows:?}");
                assert_eq!(to_text(&rows).replace([' ', '\n'], ""), text.replace([' ', '\n'], ""));
            }
        }
        assert_eq!(paragraph("日本", PLAIN, 0).len(), 2);
    }
}
