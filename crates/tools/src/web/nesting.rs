//! How deep a page nests, found without parsing it: the parser's time grows with the square of the depth.

/// Real pages stay under a few hundred levels.
pub const MAX_NESTING: usize = 1000;

/// They are empty, or the next of their kind closes them.
const NEVER_NEST: [&str; 31] = [
    "a", "area", "base", "body", "br", "col", "colgroup", "dd", "dt", "embed", "hr", "html", "img", "input",
    "li", "link", "meta", "optgroup", "option", "p", "param", "rp", "rt", "source", "tbody", "td", "th",
    "thead", "tr", "track", "wbr",
];
/// What looks like a tag inside them is text.
const RAW_TEXT: [&str; 4] = ["script", "style", "textarea", "title"];
/// The end of one of these also ends whatever is still open inside it.
const BLOCKS: [&str; 14] = [
    "article",
    "aside",
    "blockquote",
    "div",
    "dl",
    "footer",
    "header",
    "nav",
    "ol",
    "pre",
    "section",
    "svg",
    "table",
    "ul",
];

pub fn is_too_deep(html: &str) -> bool {
    let html = html.to_ascii_lowercase();
    let mut open: Vec<&str> = Vec::new();
    let mut rest = html.as_str();
    while let Some((_, tag)) = rest.split_once('<') {
        rest = tag;
        if let Some(comment) = tag.strip_prefix("!--") {
            rest = after(comment, "-->");
        } else if let Some(name) = tag.strip_prefix('/').map(name_of) {
            match open.iter().rposition(|other| *other == name) {
                Some(at) if BLOCKS.contains(&name) => open.truncate(at),
                Some(at) => {
                    open.remove(at);
                }
                None => {}
            }
        } else if tag.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let name = name_of(tag);
            let (inside, following) = tag.split_once('>').unwrap_or((tag, ""));
            rest = following;
            let closes_itself = inside.ends_with('/') && !BLOCKS.contains(&name);
            if closes_itself || NEVER_NEST.contains(&name) {
                continue;
            }
            if RAW_TEXT.contains(&name) {
                rest = after(rest, &format!("</{name}"));
            } else {
                open.push(name);
            }
        }
        if open.len() > MAX_NESTING {
            return true;
        }
    }
    false
}

fn name_of(tag: &str) -> &str {
    let is_end = |character: char| character.is_ascii_whitespace() || matches!(character, '/' | '<' | '>');
    tag.split(is_end).next().unwrap_or_default()
}

fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).unwrap_or_default().1
}
