//! Markdown with optional YAML front matter, read as leniently as people write it.

use std::path::Path;

use serde_json::Value;

use crate::ConfigError;
use crate::json::{self, Object};

/// Fields that tell front matter from prose, where its place or its dashes leave doubt.
const TELLTALE: [&str; 17] = [
    "agent",
    "allowed-tools",
    "allowedtools",
    "description",
    "disable",
    "disable-model-invocation",
    "disabled",
    "disallowedtools",
    "hidden",
    "mode",
    "model",
    "name",
    "permission",
    "permissions",
    "steps",
    "subtask",
    "tools",
];

/// How far into a file misplaced front matter is looked for.
const SEARCHED_LINES: usize = 40;

pub struct Document {
    pub fields: Object,
    /// Trimmed.
    pub body: String,
    /// `FILE:LINE` of what looks like front matter, but stands where it counts as text.
    pub stray: Option<String>,
}

pub const STRAY: &str =
    "what looks like front matter is read as text; put it at the top, between two `---` lines";

/// The lines of front matter, by their index in the file.
struct Block {
    opening: usize,
    closing: Option<usize>,
    /// A code fence opens above it.
    is_fenced: bool,
}

pub fn parse(path: &Path, text: &str) -> Result<Document, ConfigError> {
    let lines: Vec<&str> = text.lines().collect();
    let place = |index: usize| format!("{}:{}", path.display(), index + 1);
    let error = |index: usize, message: String| {
        let hint =
            "write the front matter as `key: value` lines between two `---` lines, with odd values in quotes";
        ConfigError::new(place(index), message, hint)
    };
    let Some(block) = find_block(&lines) else {
        let stray = lines.iter().take(SEARCHED_LINES).position(|line| is_stray_field(line));
        return Ok(Document { fields: Object::new(), body: text.trim().to_owned(), stray: stray.map(place) });
    };
    let Some(closing) = block.closing else {
        return Err(error(block.opening, "the front matter has no closing `---`".into()));
    };
    let fields = read_fields(&lines[block.opening + 1..closing])
        .map_err(|(line, message)| error(block.opening + line, message))?;
    let body = lines[closing + 1..].join("\n");
    let body = if block.is_fenced { without_closing_fence(body.trim()) } else { &body };
    Ok(Document { fields, body: body.trim().to_owned(), stray: None })
}

/// Front matter may stand below comments, inside a code fence, and between the wrong kind of dashes.
fn find_block(lines: &[&str]) -> Option<Block> {
    let first = after_comments(lines)?;
    let mut opening = first;
    let mut is_fenced = false;
    if is_code_fence(lines[first]) {
        let inside = first + 1 + after_comments(&lines[first + 1..])?;
        if is_dashes(lines[inside]) {
            opening = inside;
            is_fenced = true;
        }
    } else if !is_dashes(lines[first]) {
        return None;
    }
    // A block that starts the file with `---` is front matter whatever it holds.
    let is_plain =
        lines[opening].trim() == "---" && lines[..opening].iter().all(|line| line.trim().is_empty());
    let find = |closes: fn(&str) -> bool| (opening + 1..lines.len()).find(|index| closes(lines[*index]));
    let closing = if is_code_fence(lines[opening]) {
        find(is_code_fence)
    } else {
        find(|line| is_dashes(line) && !line.starts_with([' ', '\t']))
    };
    let first_field =
        lines[opening + 1..].iter().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let inside = &lines[opening + 1..closing.unwrap_or(lines.len())];
    let looks_like_fields =
        first_field.is_some_and(|line| key_of(line).is_some()) && inside.iter().any(|line| is_telltale(line));
    if is_plain || looks_like_fields { Some(Block { opening, closing, is_fenced }) } else { None }
}

/// The first line that is neither blank nor a comment.
fn after_comments(lines: &[&str]) -> Option<usize> {
    let mut open_until = None;
    for (index, line) in lines.iter().enumerate() {
        let line = line.trim();
        if open_until.is_none() && line.starts_with("<!--") {
            open_until = Some("-->");
        } else if open_until.is_none() && line.starts_with("/*") {
            open_until = Some("*/");
        }
        if let Some(end) = open_until {
            if line.contains(end) {
                open_until = None;
            }
        } else if !line.is_empty() && !["#", "//", "[//]:"].iter().any(|mark| line.starts_with(mark)) {
            return Some(index);
        }
    }
    None
}

/// Editors turn `---` into a long dash, and people miscount.
fn is_dashes(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty() && line != "-" && line.chars().all(|character| "-‐‑‒–—―−─－".contains(character))
}

fn is_code_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// The fence closes right after the front matter, or at the end of the file.
fn without_closing_fence(body: &str) -> &str {
    let is_closing = |line: &str| is_code_fence(line) && line.trim_matches(['`', '~', ' ']).is_empty();
    let (first, rest) = body.split_once('\n').unwrap_or((body, ""));
    if is_closing(first) {
        return rest;
    }
    match body.rsplit_once('\n') {
        Some((rest, last)) if is_closing(last) => rest,
        _ => body,
    }
}

/// The `key` of a line `key: value`, if it is one word.
fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    let key = key.trim().trim_matches(['"', '\'']);
    if key.is_empty() || key.contains(' ') { None } else { Some(key) }
}

fn is_telltale(line: &str) -> bool {
    key_of(line).is_some_and(|key| TELLTALE.contains(&key.to_ascii_lowercase().as_str()))
}

/// Prose starts its lines with a capital, so only a key in lower case counts here. TOML's `=` counts too.
fn is_stray_field(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '-', '—', '–', '[']);
    line.starts_with(|first: char| first.is_ascii_lowercase()) && is_telltale(&line.replace(['=', ']'], ":"))
}

/// Fails with the line, counted from 1, and what is wrong there.
fn read_fields(lines: &[&str]) -> Result<Object, (usize, String)> {
    // Text from a web page has no-break spaces, which YAML takes for letters.
    let yaml = lines.join("\n").replace('\u{a0}', " ") + "\n";
    match read_yaml(&yaml).or_else(|_| read_yaml(&repaired(&yaml))) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(Value::Null) => Ok(Object::new()),
        Ok(_) => Err((1, "the front matter has no `key: value` lines".into())),
        Err(error) => {
            let line = match error.location() {
                Some(location) => usize::try_from(location.line()).unwrap_or(1),
                None => 1,
            };
            let message = error.without_snippet().to_string();
            let (cause, _) = message.rsplit_once(" at line").unwrap_or((&message, ""));
            Err((line, format!("the front matter is not valid YAML: {cause}")))
        }
    }
}

fn read_yaml(yaml: &str) -> Result<Value, Box<serde_saphyr::Error>> {
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    serde_saphyr::from_str_with_options(yaml, options).map_err(Box::new)
}

/// Quotes what YAML cannot take bare: a value such as `Use it when: always`, and a key such as `*`.
fn repaired(yaml: &str) -> String {
    yaml.lines().map(repaired_line).collect()
}

fn repaired_line(line: &str) -> String {
    let content = line.trim_start();
    let indent = line[..line.len() - content.len()].replace('\t', "  ");
    let Some((key, value)) = content.split_once(": ") else { return format!("{indent}{content}\n") };
    let value = value.trim();
    let goes_on_below =
        value.starts_with(['{', '[', '"', '\'']) && !value[1..].contains(['}', ']', '"', '\'']);
    if key.starts_with('*') {
        format!("{indent}{}: {value}\n", Value::from(key))
    } else if indent.is_empty() && !goes_on_below && read_yaml(line).is_err() {
        format!("{key}: {}\n", Value::from(value))
    } else {
        format!("{indent}{content}\n")
    }
}

/// Removes a field that is text whatever it looks like, under any letter case.
pub fn take_text(fields: &mut Object, name: &str) -> Option<String> {
    match json::take(fields, name)? {
        Value::Null => None,
        Value::String(text) if text.trim().is_empty() => None,
        Value::String(text) => Some(text.trim().to_owned()),
        other => Some(other.to_string()),
    }
}

/// The line of the deepest part of `path` that the front matter has.
pub fn line_of(text: &str, path: &[&str]) -> usize {
    let mut found = 1;
    let mut wanted = path.iter().peekable();
    for (index, line) in text.lines().enumerate() {
        let Some((key, _)) = line.split_once(':') else { continue };
        let key = key.trim().trim_matches(['"', '\'']);
        if wanted.next_if(|wanted| wanted.eq_ignore_ascii_case(key)).is_some() {
            found = index + 1;
        }
    }
    found
}
