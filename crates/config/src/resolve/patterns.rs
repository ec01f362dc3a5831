//! A rule's pattern in the form that tools name paths in: with links resolved, and relative inside the project.

use std::path::Path;

use crate::{Action, Environment, Rule, files};

pub fn normalise(environment: &Environment, root: &Path, rule: Rule) -> Rule {
    let pattern = with_home(environment, &rule.pattern);
    let pattern = match rule.permission.as_str() {
        "external_directory" => without_links(pattern),
        "read" | "edit" => from_root(without_links(pattern), root, rule.action),
        _ => pattern,
    };
    Rule { pattern, ..rule }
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
    let end = pattern.find(['*', '?']).map_or(Some(pattern.len()), |at| pattern.get(..at)?.rfind('/'));
    match end.and_then(|end| pattern.split_at_checked(end)) {
        Some((start, rest)) if start.starts_with('/') => {
            format!("{}{rest}", files::resolved(start.as_ref()).display())
        }
        _ => pattern,
    }
}

/// With a `*` at its start, a pattern also covers paths outside the project, so an `allow` is left as it is.
fn from_root(pattern: String, root: &Path, action: Action) -> String {
    let inside =
        pattern.strip_prefix("./").or_else(|| pattern.strip_prefix(root.to_str()?)?.strip_prefix('/'));
    let inside = inside.filter(|inside| action != Action::Allow || !inside.starts_with('*'));
    inside.map(str::to_owned).unwrap_or(pattern)
}
