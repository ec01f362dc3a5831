//! Markdown with optional YAML front matter, read as leniently as people write it.

use std::path::Path;

use serde_json::Value;

use super::Object;
use crate::ConfigError;

/// The front matter's fields, and the trimmed body.
pub fn parse<'a>(path: &Path, text: &'a str) -> Result<(Object, &'a str), ConfigError> {
    let error = |line: usize, message: String| {
        let hint =
            "write the front matter as `key: value` lines between two `---` lines, with odd values in quotes";
        ConfigError::new(format!("{}:{line}", path.display()), message, hint)
    };
    let Some(rest) = after_fence(text.trim_start()) else { return Ok((Object::new(), text.trim())) };
    let fence_line = text.get(..text.len() - rest.len()).map_or(1, |head| head.lines().count());
    let mut starts = std::iter::once(0).chain(rest.match_indices('\n').map(|(at, _)| at + 1));
    let split = starts.find_map(|at| Some((rest.get(..at)?, after_fence(rest.get(at..)?)?)));
    let (yaml, body) =
        split.ok_or_else(|| error(fence_line, "the front matter has no closing `---`".into()))?;
    // Text from a web page has no-break spaces, which YAML takes for letters.
    let yaml = yaml.replace('\u{a0}', " ");
    match read_yaml(&yaml).or_else(|_| read_yaml(&repaired(&yaml))) {
        Ok(Value::Object(fields)) => Ok((fields, body.trim())),
        Ok(Value::Null) => Ok((Object::new(), body.trim())),
        Ok(_) => Err(error(fence_line + 1, "the front matter has no `key: value` lines".into())),
        Err(cause) => {
            let line = cause.location().and_then(|at| usize::try_from(at.line()).ok()).unwrap_or(1);
            let cause = cause.without_snippet().to_string();
            let cause = cause.rsplit_once(" at line").map_or(cause.as_str(), |(cause, _)| cause);
            Err(error(fence_line + line, format!("the front matter is not valid YAML: {cause}")))
        }
    }
}

fn after_fence(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("---")?.trim_start_matches([' ', '\t']);
    rest.strip_prefix('\n').or(rest.is_empty().then_some(rest))
}

fn read_yaml(yaml: &str) -> Result<Value, Box<serde_saphyr::Error>> {
    let options = serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    serde_saphyr::from_str_with_options(yaml, options).map_err(Box::new)
}

/// Quotes what YAML cannot take bare: a value such as `Use it when: always`, and a key such as `*`.
fn repaired(yaml: &str) -> String {
    let repair = |line: &str| {
        let content = line.trim_start();
        let indent = line.get(..line.len() - content.len()).unwrap_or_default().replace('\t', "  ");
        let Some((key, value)) = content.split_once(": ").map(|(key, value)| (key, value.trim())) else {
            return format!("{indent}{content}\n");
        };
        let is_open = value.starts_with(['{', '[', '"', '\''])
            && !value.get(1..).unwrap_or_default().contains(['}', ']', '"', '\'']);
        if key.starts_with('*') {
            format!("{indent}{}: {value}\n", Value::from(key))
        } else if indent.is_empty() && !is_open && read_yaml(line).is_err() {
            format!("{key}: {}\n", Value::from(value))
        } else {
            format!("{indent}{content}\n")
        }
    };
    yaml.lines().map(repair).collect()
}

/// Removes a field that is text whatever it looks like, under any letter case.
pub fn take_text(fields: &mut Object, name: &str) -> Option<String> {
    let key = fields.keys().find(|key| key.eq_ignore_ascii_case(name))?.clone();
    match fields.shift_remove(&key)? {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

/// The line of the deepest part of `path` that the front matter has.
pub fn line_of(text: &str, path: &[&str]) -> usize {
    let mut lines = text.lines().enumerate();
    let mut line_with = |key: &&str| {
        let has_key = |line: &str| {
            line.split_once(':')
                .is_some_and(|(name, _)| name.trim().trim_matches(['"', '\'']).eq_ignore_ascii_case(key))
        };
        lines.find(|(_, line)| has_key(line)).map(|(index, _)| index + 1)
    };
    path.iter().map_while(&mut line_with).last().unwrap_or(1)
}
