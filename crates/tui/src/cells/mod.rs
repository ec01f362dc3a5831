//! The things that a conversation is made of, and how each looks.

mod advice;
mod figures;
mod help;
mod round;
mod todos;
mod tool;

use std::time::Duration;

use counsel_api::format::{counted, duration, reveal};
use counsel_api::{FileDiff, Level, Millis, Notice, Place, Round, ToolPart, pasted};

pub use self::advice::{AUTO_EXECUTIONS, Card, Consulting};
pub use self::figures::Figures;
pub use self::todos::checklist;
pub use self::tool::Call;
use crate::diff::Diff;
use crate::layout::{Row, Span, chop, hang, indent, paragraph, prefix, span, truncate};
use crate::list::Item;
use crate::markdown;
use crate::theme::{ACCENT, ADVISOR, BAD, BAND, BOLD, MUTED, PLAIN, WARNING};

/// Longer lines of prose are hard to read.
const WIDEST_PROSE: usize = 120;

/// How to draw.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub width: usize,
    /// Nothing is left out, as on the transcript page.
    pub full: bool,
    pub now: Millis,
    pub place: &'a Place,
}

impl View<'_> {
    /// The width of prose, after the margin.
    pub fn prose(&self) -> usize {
        self.width.saturating_sub(2).min(WIDEST_PROSE)
    }

    pub fn spinner(&self) -> &'static str {
        const FRAMES: [&str; 10] = ["⠋ ", "⠙ ", "⠹ ", "⠸ ", "⠼ ", "⠴ ", "⠦ ", "⠧ ", "⠇ ", "⠏ "];
        FRAMES[(self.now / 100 % 10) as usize]
    }

    /// A path as short as it can be written.
    pub fn path(&self, path: &str) -> String {
        let inside = |folder: &str| path.strip_prefix(folder)?.strip_prefix('/');
        if !self.place.directory.is_empty()
            && let Some(rest) = inside(&self.place.directory)
        {
            return rest.to_owned();
        }
        if !self.place.home.is_empty()
            && let Some(rest) = inside(&self.place.home)
        {
            return format!("~/{rest}");
        }
        path.to_owned()
    }
}

#[derive(Clone, Debug)]
pub enum Cell {
    /// Opens a session, with its title unless counsel has just started on a new one.
    Banner(Option<String>),
    Prompt(String),
    Attachment(String),
    Answer(String),
    Thinking {
        text: String,
        took: Option<Duration>,
    },
    Call(Box<Call>),
    Consulting(Box<Consulting>),
    Advice(Box<Card>),
    Round(Box<(Round, ToolPart)>),
    /// The start of a takeover by this model.
    Takeover(String),
    /// What a compaction kept.
    Summary(String),
    /// What the user chose or typed when asked.
    Choice(String),
    Notice(Notice),
    Changes(Vec<FileDiff>),
    /// A diff that waits for a permission.
    Patch(String),
    /// Other text that waits for a permission.
    Verbatim(String),
    Tables(Vec<Figures>),
    Help(Vec<Item>),
}

impl Cell {
    pub fn rows(&self, view: View) -> Vec<Row> {
        let width = view.width;
        let inner = width.saturating_sub(2);
        match self {
            Self::Banner(title) => banner(title.as_deref(), view),
            Self::Prompt(text) => prompt(text, view),
            Self::Attachment(name) => {
                vec![truncate(vec![span(format!("  + {}", view.path(name)), MUTED)], width)]
            }
            Self::Answer(text) => indent(markdown::render(text, view.prose()), 2),
            Self::Thinking { text, took } => thinking(text, *took, view),
            Self::Call(call) => call.rows(view),
            Self::Consulting(consulting) => consulting.rows(view),
            Self::Advice(card) => card.rows(view),
            Self::Round(moment) => round::rows(&moment.0, &moment.1, view),
            Self::Takeover(model) => hang(
                span("▌ ", ADVISOR),
                &[span(format!("{} takes over", model_name(model)), ADVISOR.bold())],
                width,
            ),
            Self::Summary(text) => {
                let mut rows = hang(span("● ", MUTED), &[span("Compacted the conversation", MUTED)], width);
                if view.full {
                    rows.extend(indent(markdown::render(text, view.prose()), 2));
                }
                rows
            }
            Self::Choice(text) => {
                hang(span("→ ", ACCENT), &[span("You answered: ", MUTED), span(text, BOLD)], width)
            }
            Self::Notice(notice) => self::notice(notice, view),
            Self::Changes(files) => changes(files, width),
            Self::Patch(patch) => indent(Diff::parse(patch).rows(inner, usize::MAX), 2),
            Self::Verbatim(text) => indent(chop(&[span(reveal(text), PLAIN)], inner), 2),
            Self::Tables(tables) => {
                tables.iter().map(|table| table.rows(width)).collect::<Vec<_>>().join(&Row::default())
            }
            Self::Help(commands) => help::rows(commands, width),
        }
    }

    /// Whether it stands directly under `above`, with no blank row between.
    pub fn hugs(&self, above: &Self, view: View) -> bool {
        match (above, self) {
            (_, Self::Attachment(_)) | (Self::Notice(_), Self::Notice(_)) => true,
            (Self::Call(above), Self::Call(_)) => !view.full && above.is_brief(),
            _ => false,
        }
    }

    /// Its rows, after a blank one unless it hugs the cell above.
    pub fn rows_after(&self, above: Option<&Self>, view: View) -> Vec<Row> {
        let mut rows = self.rows(view);
        if !rows.is_empty() && above.is_some_and(|above| !self.hugs(above, view)) {
            rows.insert(0, Row::default());
        }
        rows
    }
}

fn banner(title: Option<&str>, view: View) -> Vec<Row> {
    let about = format!(" {}  {}", env!("CARGO_PKG_VERSION"), view.path(&view.place.directory));
    let mut rows = vec![
        Row::default(),
        truncate(vec![span("◆ counsel", ACCENT.bold()), span(about, MUTED)], view.width),
    ];
    if let Some(title) = title {
        rows.push(truncate(vec![span(format!("  {title}"), BOLD)], view.width));
    }
    rows
}

fn prompt(text: &str, view: View) -> Vec<Row> {
    let band = PLAIN.bg(BAND);
    let mut rows = paragraph(&pasted::unmarked(text), band.bold(), view.width.saturating_sub(3));
    if !view.full {
        rows = crate::layout::clip(rows, 20, view.width.saturating_sub(2));
    }
    for row in &mut rows {
        row.style = band;
    }
    prefix(rows, &span("› ", band.patch(ACCENT).bold()), &span("  ", band))
}

fn thinking(text: &str, took: Option<Duration>, view: View) -> Vec<Row> {
    let style = MUTED.italic();
    let Some(took) = took else {
        // Only the end shows, so only the end is wrapped.
        let tail = &text[text.floor_char_boundary(text.len().saturating_sub(2000))..];
        let mut rows = paragraph(&tail.replace("**", ""), style, view.prose());
        rows.retain(|row| row.width() > 0);
        return indent(rows.split_off(rows.len().saturating_sub(3)), 2);
    };
    let heading =
        if took.as_secs() == 0 { "Thought".into() } else { format!("Thought for {}", duration(took)) };
    if view.full {
        return hang(span("∴ ", MUTED), &[span(format!("{heading}\n{}", text.trim()), style)], view.prose());
    }
    let gist = text.trim().lines().next().unwrap_or_default().replace("**", "");
    vec![truncate(vec![span("∴ ", MUTED), span(format!("{heading}: {gist}"), style)], view.prose() + 2)]
}

fn notice(notice: &Notice, view: View) -> Vec<Row> {
    let (mark, style) = match notice.level {
        Level::Info => ("· ", MUTED),
        Level::Warning => ("! ", WARNING),
        Level::Error => ("✗ ", BAD),
    };
    hang(span(mark, style), &[span(notice.message.trim_end(), style)], view.prose() + 2)
}

fn changes(files: &[FileDiff], width: usize) -> Vec<Row> {
    let mut rows = vec![Row::from(span(format!("  {} changed", counted(files.len(), "file")), MUTED))];
    for file in files {
        let diff = Diff::parse(&file.patch);
        let mut heading: Vec<Span> = vec![span(format!("  {} ", file.file), BOLD)];
        heading.extend(diff.summary());
        rows.extend([Row::default(), truncate(heading, width)]);
        rows.extend(indent(diff.rows(width.saturating_sub(2), usize::MAX), 2));
    }
    rows
}

/// A model without its provider.
pub fn model_name(model: &str) -> &str {
    model.rsplit('/').next().unwrap_or(model)
}
