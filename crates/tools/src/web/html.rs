//! Turns a page into Markdown or plain text.

use std::io;

use htmd::HtmlToMarkdown;
use htmd::node::{Node, NodeType};

use super::nesting::{MAX_NESTING, is_too_deep};

/// A parsed tag takes far more memory than its text, so a page is cut after this many.
const MAX_TAGS: usize = 100_000;
/// The Markdown converter recurses, so a deeper page, which would overflow the stack, becomes plain text.
const MAX_DEPTH: usize = 100;
const HIDDEN: [&str; 7] = ["head", "iframe", "noscript", "script", "style", "svg", "template"];
const INLINE: [&str; 17] = [
    "a", "abbr", "b", "cite", "code", "em", "i", "kbd", "label", "mark", "s", "small", "span", "strong",
    "sub", "sup", "u",
];

pub fn convert(html: &str, markdown: bool) -> io::Result<String> {
    let end = html.match_indices('<').nth(MAX_TAGS).map_or(html.len(), |(end, _)| end);
    if is_too_deep(&html[..end]) {
        return Err(io::Error::other(format!(
            "its tags nest more than {MAX_NESTING} levels deep, too deep to convert; format \"html\" gets it as it is"
        )));
    }
    let converter = HtmlToMarkdown::builder().skip_tags(HIDDEN.to_vec()).build();
    let tree = converter.html_to_tree(&html[..end])?;
    let plain = PlainText::of(tree.root());
    let mut text = if markdown && plain.deepest <= MAX_DEPTH {
        converter.convert(&tree)?
    } else {
        plain.text.trim().to_owned()
    };
    if end < html.len() {
        text += &format!(
            "\n\n[Only the first {MAX_TAGS} tags of the page are converted; format \"html\" gets all of it.]"
        );
    }
    Ok(text)
}

/// The visible text with a line for each block, and how deep the page nests.
#[derive(Default)]
struct PlainText {
    text: String,
    deepest: usize,
    /// How many of the open elements hide their text, and how many keep its spacing.
    hidden: isize,
    preformatted: isize,
}

impl PlainText {
    fn of(root: Node<'_>) -> Self {
        let mut plain = Self::default();
        let mut open: Vec<Node<'_>> = Vec::new();
        let mut next = root.first_child();
        loop {
            if let Some(node) = next {
                plain.pass_tag(&node, 1);
                plain.add_text(&node);
                next = node.first_child();
                open.push(node);
                plain.deepest = plain.deepest.max(open.len());
            } else if let Some(node) = open.pop() {
                plain.pass_tag(&node, -1);
                next = node.next_sibling();
            } else {
                return plain;
            }
        }
    }

    /// `step` is 1 on the way into an element, and -1 on the way out.
    fn pass_tag(&mut self, node: &Node<'_>, step: isize) {
        let Some(tag) = node.tag_name() else { return };
        if tag == "pre" {
            self.preformatted += step;
        }
        if HIDDEN.contains(&tag) {
            self.hidden += step;
        } else if tag == "td" || tag == "th" {
            push_words(&mut self.text, " ");
        } else if !INLINE.contains(&tag) {
            end_line(&mut self.text);
        }
    }

    fn add_text(&mut self, node: &Node<'_>) {
        if node.node_type() != NodeType::Text || self.hidden > 0 {
            return;
        }
        let Some(content) = node.text() else { return };
        if self.preformatted > 0 {
            self.text += &content;
        } else {
            push_words(&mut self.text, &content);
        }
    }
}

fn push_words(text: &mut String, words: &str) {
    for character in words.chars() {
        if !character.is_ascii_whitespace() {
            text.push(character);
        } else if !text.ends_with([' ', '\n']) {
            text.push(' ');
        }
    }
}

fn end_line(text: &mut String) {
    text.truncate(text.trim_end().len());
    text.push('\n');
}
