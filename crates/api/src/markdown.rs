//! How every front end reads a model's Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Each event with its place in `source`.
pub fn events(source: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(source, options).into_offset_iter().map(|(event, range)| {
        let is_strong = matches!(event, Event::Start(Tag::Strong) | Event::End(TagEnd::Strong));
        if is_strong && is_name(&source[range.clone()]) {
            return (Event::Text("__".into()), range);
        }
        (event, range)
    })
}

/// In talk about code, `__init__` is a name and no emphasis.
fn is_name(strong: &str) -> bool {
    strong.starts_with("__") && !strong.contains(char::is_whitespace)
}
