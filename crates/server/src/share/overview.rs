//! What came of the session: each request with its answer, the verdicts and the changed files, all linked.

use counsel_api::conversation::asked;
use counsel_api::format::gist;
use counsel_api::{Export, MessageWithParts, Round, ToolPart};
use indexmap::IndexMap;
use pulldown_cmark::{Event, Tag, TagEnd};

use super::html::Html;
use super::steps::{Step, steps};
use super::{advice, round, tool};

const LONGEST_REQUEST: usize = 140;
const LONGEST_ANSWER: usize = 280;

pub fn write(html: &mut Html, export: &Export, requests: &[&[MessageWithParts]]) {
    html.element("nav", "overview", |html| {
        html.leaf("h2", "", "What came of it");
        for (number, messages) in (1..).zip(requests) {
            // The only request stands right below.
            request(html, export, number, messages, requests.len() > 1);
        }
    });
}

fn request(html: &mut Html, export: &Export, number: usize, messages: &[MessageWithParts], named: bool) {
    let Some(prompt) = asked(messages) else { return };
    let mut answer = None;
    let mut results = Vec::new();
    // Each with the step that changed it last.
    let mut files = IndexMap::new();
    for (index, (_, step)) in (1..).zip(steps(messages)) {
        let link = format!("{number}.{index}");
        match step {
            Step::Answer(text) | Step::Note(text) => answer = Some((link, words(text))),
            Step::Failure(error) => answer = Some((link, error.to_string())),
            Step::Advice(consultation, _) => match advice::result(&consultation) {
                Some((class, result)) => results.push((class, link, result)),
                None if answer.is_none() && !consultation.encrypted => {
                    answer = Some((link, words(&consultation.text())));
                }
                None => {}
            },
            Step::Round(moment, _) => {
                if let Round::Result(verification) = &*moment {
                    let (class, result) = round::badge(verification);
                    results.push((class, link, result.to_owned()));
                }
            }
            Step::Call(call) => {
                for file in changed_files(export, call) {
                    files.insert(file, link.clone());
                }
            }
            _ => {}
        }
    }
    html.element("section", "", |html| {
        if named {
            html.link(
                "request",
                &number.to_string(),
                &format!("{number}. {}", gist(&prompt, LONGEST_REQUEST)),
            );
        }
        if let Some((link, text)) = &answer {
            html.link("answer", link, &gist(text, LONGEST_ANSWER));
        }
        for (class, link, result) in &results {
            html.link(class, link, result);
        }
        for (file, link) in &files {
            html.link("attached", link, file);
        }
    });
}

/// Those that the call changed, or the subagent that it ran.
fn changed_files<'a>(export: &'a Export, call: &'a ToolPart) -> Vec<&'a str> {
    let mut files = Vec::new();
    for path in tool::changed_files(call) {
        let inside = path.strip_prefix(&export.info.directory).and_then(|rest| rest.strip_prefix('/'));
        files.push(inside.unwrap_or(path));
    }
    if let Some(child) = export.children.iter().find(|child| call.subagent() == Some(&child.info.id)) {
        for call in child.messages.iter().flat_map(MessageWithParts::calls) {
            files.extend(changed_files(child, call));
        }
    }
    files
}

/// Markdown without its marks, and without tables, which make no sense in a line.
fn words(markdown: &str) -> String {
    let mut words = String::new();
    let mut in_table = false;
    for (event, _) in counsel_api::markdown::events(markdown) {
        match event {
            Event::Start(Tag::Table(_)) => in_table = true,
            Event::End(TagEnd::Table) => in_table = false,
            _ if in_table => {}
            Event::End(TagEnd::Heading(_)) => words += " · ",
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                words += &text
            }
            Event::SoftBreak | Event::HardBreak => words += " ",
            Event::End(tag) if !is_inline(tag) => words += " ",
            _ => {}
        }
    }
    words
}

fn is_inline(tag: TagEnd) -> bool {
    matches!(tag, TagEnd::Emphasis | TagEnd::Link | TagEnd::Strikethrough | TagEnd::Strong)
}
