//! A rule in the form that calls have. A path has its links resolved, and is relative inside the project.

use std::path::Path;

use crate::environment::Environment;
use crate::files;
use crate::permission::{Action, Rule};

pub fn normalise(environment: &Environment, root: &Path, mut rule: Rule) -> Rule {
    // No tool's name may begin with a digit, so those of a server such as `1password` get a `_` in front.
    if rule.permission.starts_with(|first: char| first.is_ascii_digit()) {
        rule.permission.insert(0, '_');
    }
    let pattern = with_home(environment, &rule.pattern);
    rule.pattern = match rule.permission.as_str() {
        "external_directory" => without_links(pattern),
        "read" | "edit" => from_root(without_links(pattern), root, rule.action),
        // A command that was copied from a web page has no-break spaces.
        "bash" => pattern.replace('\u{a0}', " "),
        _ => pattern,
    };
    rule
}

fn with_home(environment: &Environment, pattern: &str) -> String {
    let rest = pattern.strip_prefix('~').or_else(|| pattern.strip_prefix("$HOME"));
    match rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => format!("{}{rest}", environment.home().display()),
        None => pattern.to_owned(),
    }
}

/// Resolves the part of an absolute pattern that comes before the first name with a wildcard.
fn without_links(pattern: String) -> String {
    let end = match pattern.find(['*', '?']) {
        Some(wildcard) => pattern[..wildcard].rfind('/').unwrap_or(0),
        None => pattern.len(),
    };
    let (start, rest) = pattern.split_at(end);
    if !start.starts_with('/') {
        return pattern;
    }
    format!("{}{rest}", files::resolved(start.as_ref()).display())
}

/// With a `*` at its start, a pattern also covers paths outside the project, so an `allow` is left as it is.
fn from_root(pattern: String, root: &Path, action: Action) -> String {
    let root = format!("{}/", root.display());
    match pattern.strip_prefix("./").or(pattern.strip_prefix(&root)) {
        Some(inside) if action != Action::Allow || !inside.starts_with('*') => inside.to_owned(),
        _ => pattern,
    }
}
