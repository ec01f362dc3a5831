//! Markdown as rows, whole or while it streams.

mod blocks;
mod stream;
mod table;

use counsel_api::printable;

pub use self::stream::Stream;
use crate::highlight::Highlighter;
use crate::layout::{Row, chop, indent};

pub fn render(source: &str, width: usize) -> Vec<Row> {
    blocks::render(&printable(source), width)
}

/// Code has no frame and no line numbers, so that it can be selected and pasted.
fn code_line(code: &mut Highlighter, line: &str, width: usize) -> Vec<Row> {
    indent(chop(&code.line(line), width.saturating_sub(2)), 2)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{CodeBlockKind, Event, Tag};

    use super::*;
    use crate::layout::to_text;

    const SAMPLE: &str = "# Plan\nUse a **queue**, not `sleep`; see [the docs](https://example.com).\nSecond line.\n\n\
        1. First step, which is long enough to wrap around\n   - nested\n   - [x] done\n2. Second\n\n   More.\n\n\
        3. Third\n   ```sh\n   ls\n   ```\n\n> Quoted\n> twice\n\nRun:\n```rust\nfn main() {\n\n    let a = \"```\";\n}\n```\n\
        After.\n\n| Name | Size |\n| --- | ---: |\n| 日本 | 1 |\n| a much longer name than fits here | 200 |\n\n---\n\n\
        Title\n=====\n\n    indented\n\n    code\n\n<b>html</b> and Vec<T>\n";

    #[test]
    fn every_kind_of_block_is_drawn() {
        insta::assert_snapshot!(to_text(&render(SAMPLE, 36)));
    }

    #[test]
    fn a_name_keeps_its_underscores() {
        let rows = render("Set __version__ in pkg/__init__.py, __and no more__.", 80);
        assert_eq!(to_text(&rows), "Set __version__ in pkg/__init__.py, and no more.");
    }

    fn streamed(source: &str, step: usize) -> (Vec<Row>, usize) {
        let (mut stream, mut rows, mut tallest) = (Stream::default(), Vec::new(), 0);
        let chars: Vec<char> = source.chars().collect();
        for delta in chars.chunks(step) {
            stream.push(&delta.iter().collect::<String>());
            rows.extend(stream.settle(36));
            tallest = tallest.max(stream.open(36).len());
        }
        rows.extend(stream.open(36));
        (rows, tallest)
    }

    #[test]
    fn however_it_is_cut_into_deltas_a_stream_ends_up_as_the_whole_would() {
        for step in [1, 2, 3, 5, 8, 13, 50, 1000] {
            assert_eq!(to_text(&streamed(SAMPLE, step).0), to_text(&render(SAMPLE, 36)), "deltas of {step}");
        }
    }

    #[test]
    fn no_jumble_of_markup_loses_a_word_or_overflows_a_row() {
        let pieces = [
            "word", "word ", "\n", "\n", "\n\n", "- ", "1. ", "> ", "```\n", "~~~\n", "`", "**", "  ", "\t",
            "# ", "---", "日本", "\r\n", "\x1b[1m",
        ];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let source: String = (0..40).filter_map(|_| random.choice(pieces)).collect();
            let (rows, _) = streamed(&source, random.usize(1..9));
            assert!(rows.iter().all(|row| row.width() <= 36), "{source:?}");
            let letters = |text: &str| text.matches(['w', '日']).count();
            // The words after an opening fence name a language, and are not drawn.
            let named = |(event, _)| match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => letters(&info),
                _ => 0,
            };
            let named: usize = counsel_api::markdown::events(&printable(&source)).map(named).sum();
            assert_eq!(letters(&to_text(&rows)) + named, letters(&source), "{source:?}");
        }
    }

    #[test]
    fn little_stays_open_in_a_long_block() {
        for (start, unit) in [("```\n", "code\n"), ("", "- item\n"), ("", "a line of prose\n"), ("", "word ")]
        {
            let (rows, tallest) = streamed(&format!("{start}{}", unit.repeat(2000)), 200);
            assert!(tallest < 100, "{unit:?} kept {tallest} rows open");
            assert_eq!(to_text(&rows).matches(unit.trim_matches(['-', ' ', '\n'])).count(), 2000);
        }
    }

    #[test]
    fn deep_nesting_and_no_room_do_no_harm() {
        assert!(to_text(&render(&format!("{}deep", "> ".repeat(20_000)), 80)).contains('d'));
        assert!(!render(SAMPLE, 0).is_empty());
    }
}
