//! Markdown as HTML that runs nothing and fetches nothing.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd, html};
use url::Url;

pub fn push(page: &mut String, text: &str) {
    // For each open link or image, whether it became a link.
    let mut linked = Vec::new();
    let events = counsel_api::markdown::events(text).filter_map(|(event, _)| match event {
        Event::Html(source) | Event::InlineHtml(source) => Some(Event::Text(source)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::CodeBlock)),
        Event::SoftBreak => Some(Event::HardBreak),
        // An image would be fetched, so it becomes a link to itself.
        Event::Start(
            Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let is_safe = link_type == LinkType::Email || is_web_address(&dest_url);
            linked.push(is_safe);
            is_safe.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => linked.pop()?.then_some(Event::End(TagEnd::Link)),
        event => Some(event),
    });
    html::push_html(page, events);
}

/// A relative link is not one: it would point into the reader's disk.
fn is_web_address(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}
