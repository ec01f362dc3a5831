//! Colours code by its grammar. The grammars are loaded when the first code is shown.

use std::path::Path;
use std::sync::LazyLock;

use counsel_api::printable;
use ratatui::style::Style;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::layout::{Span, span};
use crate::theme::{MUTED, PLAIN};

/// Grammars can take quadratic time on minified code.
const LONGEST_LINE: usize = 1000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first scope that matches decides.
static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    [
        ("comment", MUTED.italic()),
        ("markup.inserted", PLAIN.green()),
        ("markup.deleted", PLAIN.red()),
        ("markup.heading", PLAIN.bold()),
        ("meta.interpolation", PLAIN),
        ("meta.template.expression", PLAIN),
        ("string", PLAIN.green()),
        ("constant", PLAIN.yellow()),
        ("keyword.operator", PLAIN),
        ("keyword", PLAIN.magenta()),
        ("storage", PLAIN.magenta()),
        ("entity.name.function", PLAIN.blue()),
        ("variable.function", PLAIN.blue()),
        ("support.function", PLAIN.blue()),
        ("support.macro", PLAIN.blue()),
        ("entity", PLAIN.cyan()),
        ("support", PLAIN.cyan()),
    ]
    .into_iter()
    .filter_map(|(name, style)| Some((Scope::new(name).ok()?, style)))
    .collect()
});

/// Takes the lines of one piece of code in order. In a language that it does not know they stay plain.
#[derive(Clone, Default)]
pub struct Highlighter(Option<(ParseState, ScopeStack)>);

impl Highlighter {
    /// From a code fence's info string, such as `rust` or `ts title="a"`.
    pub fn for_language(info: &str) -> Self {
        let token = match info.split([' ', ',', ':', '{']).next().unwrap_or_default() {
            "" | "text" | "txt" | "plain" => return Self(None),
            "shell" | "console" => "sh",
            "jsonc" | "json5" => "json",
            "jsx" => "tsx",
            token => token,
        };
        Self(
            GRAMMARS.find_syntax_by_token(token).map(|grammar| (ParseState::new(grammar), ScopeStack::new())),
        )
    }

    pub fn for_path(path: &str) -> Self {
        let path = Path::new(path);
        Self::for_language(&path.extension().or(path.file_name()).unwrap_or_default().to_string_lossy())
    }

    pub fn line(&mut self, line: &str) -> Vec<Span> {
        let line = printable(line);
        self.colour(&line).unwrap_or_else(|| vec![span(line, PLAIN)])
    }

    fn colour(&mut self, line: &str) -> Option<Vec<Span>> {
        if line.len() > LONGEST_LINE {
            return None;
        }
        let (parser, scopes) = self.0.as_mut()?;
        let ended = format!("{line}\n");
        let changes = parser.parse_line(&ended, &GRAMMARS).ok()?;
        let mut spans = Vec::new();
        for (range, change) in ScopeRangeIterator::new(&changes, &ended) {
            scopes.apply(change).ok()?;
            if let Some(text) =
                line.get(range.start..range.end.min(line.len())).filter(|text| !text.is_empty())
            {
                spans.push(span(text, style_of(scopes)));
            }
        }
        Some(spans)
    }
}

fn style_of(scopes: &ScopeStack) -> Style {
    let style = |scope: &Scope| STYLES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
    match scopes.as_slice().iter().rev().find_map(style) {
        Some((_, style)) => *style,
        None => PLAIN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_that_spans_lines_stays_a_comment() {
        let mut code = Highlighter::for_path("src/a.rs");
        assert_eq!(code.line("fn a() {} /* one")[0], span("fn", PLAIN.magenta()));
        assert_eq!(code.line("fn two"), [span("fn two", MUTED.italic())]);
        assert_eq!(Highlighter::for_language("no-such-language").line("fn a"), [span("fn a", PLAIN)]);
    }
}
