//! An agent's `allowedTools` and `disallowedTools`, which only ever take tools away.

use super::names;
use crate::permission::{Action, Rule, UNSANDBOXED};

/// Permissions that are no tools of the work, so that nobody lists them.
const UNLISTED: [&str; 5] = ["external_directory", "doom_loop", "advisor", "plan_exit", UNSANDBOXED];

/// Denies every call that no entry names. `normalise` gives a pattern the form that calls have.
pub fn only(entries: &[String], normalise: &dyn Fn(Rule) -> Rule) -> Rule {
    let mut spared: Vec<Rule> = entries.iter().map(|entry| normalise(parse(entry, Action::Allow))).collect();
    spared.extend(UNLISTED.map(|permission| Rule::new(permission, "*", Action::Allow)));
    Rule::firm("*", "*", spared)
}

pub fn never(entry: &str, normalise: &dyn Fn(Rule) -> Rule) -> Rule {
    let rule = normalise(parse(entry, Action::Deny));
    Rule::firm(&rule.permission, &rule.pattern, Vec::new())
}

/// `Read`, `Bash(git diff *)` or `Bash(git diff:*)`.
fn parse(entry: &str, action: Action) -> Rule {
    let (tool, pattern) = match entry.trim().strip_suffix(')') {
        Some(open) => open.split_once('(').unwrap_or((entry, "*")),
        None => (entry, "*"),
    };
    let pattern = if let Some(start) = pattern.strip_suffix(":*") {
        format!("{start} *")
    } else if let Some(domain) = pattern.strip_prefix("domain:") {
        format!("https://{domain}/*")
    } else {
        pattern.trim().to_owned()
    };
    Rule::new(names::of_tool(tool.trim()), pattern, action)
}
