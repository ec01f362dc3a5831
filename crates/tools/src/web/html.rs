//! Turns a page into Markdown or plain text.

use std::io;

use htmd::HtmlToMarkdown;
use htmd::node::Node;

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
    let converter = HtmlToMarkdown::builder().skip_tags(HIDDEN.to_vec()).build();
    let tree = converter.html_to_tree(&html[..end])?;
    let (plain, depth) = plain_text(tree.root());
    let mut text = if markdown && depth <= MAX_DEPTH { converter.convert(&tree)? } else { plain };
    if end < html.len() {
        text += "\n\n[The rest of the page is too long to convert; format \"html\" gets all of it.]";
    }
    Ok(text)
}

/// The visible text with a line for each block, and how deep the page nests.
fn plain_text(root: Node<'_>) -> (String, usize) {
    let mut text = String::new();
    let mut deepest = 0;
    let mut open: Vec<Node<'_>> = Vec::new();
    let (mut hidden, mut preformatted) = (0, 0);
    let mut next = root.first_child();
    loop {
        // Each node is met on the way down and again on the way up.
        let (node, step) = match next {
            Some(node) => (node, 1),
            None => match open.pop() {
                Some(node) => (node, -1),
                None => return (text.trim().to_owned(), deepest),
            },
        };
        match node.tag_name() {
            Some(tag) if HIDDEN.contains(&tag) => hidden += step,
            Some("td" | "th") => push_words(&mut text, " "),
            Some(tag) if !INLINE.contains(&tag) => {
                preformatted += if tag == "pre" { step } else { 0 };
                end_line(&mut text);
            }
            _ => {}
        }
        match node
            .text()
            .filter(|_| node.node_type() == htmd::node::NodeType::Text && step > 0 && hidden == 0)
        {
            Some(content) if preformatted > 0 => text += &content,
            Some(content) => push_words(&mut text, &content),
            None => {}
        }
        next = if step > 0 { node.first_child() } else { node.next_sibling() };
        if step > 0 {
            open.push(node);
            deepest = deepest.max(open.len());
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
