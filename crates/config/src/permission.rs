//! Ordered rules in which the last match wins, and firm denials, which no rule lifts.

use serde::{Deserialize, Serialize};

pub use crate::wildcard::matches;
use crate::wildcard::{covers, overlap};
use crate::words::words;

/// The permission to run a command outside the sandbox.
pub const UNSANDBOXED: &str = "unsandboxed";

words! {
    /// What happens to a tool call. A stricter action compares as greater.
    Action { Allow = "allow", Ask = "ask", Deny = "deny" }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rule {
    pub permission: String,
    pub pattern: String,
    pub action: Action,
    /// It comes from a project that is not trusted, so it counts only where it is stricter than the others.
    #[serde(skip)]
    pub tighten_only: bool,
    /// Set for a firm denial, which holds wherever it stands in a list. It passes over the calls that these match.
    #[serde(skip)]
    firm_except: Option<Vec<Rule>>,
}

impl Rule {
    pub fn new(permission: impl Into<String>, pattern: impl Into<String>, action: Action) -> Self {
        let (permission, pattern) = (permission.into(), pattern.into());
        Self { permission, pattern, action, tighten_only: false, firm_except: None }
    }

    /// A denial that no other rule lifts. The calls that `except` matches are left to the other rules.
    pub(crate) fn firm(permission: &str, pattern: &str, except: Vec<Rule>) -> Self {
        Self { firm_except: Some(except), ..Self::new(permission, pattern, Action::Deny) }
    }

    fn is_firm(&self) -> bool {
        self.firm_except.is_some()
    }

    fn exceptions(&self) -> &[Rule] {
        self.firm_except.as_deref().unwrap_or_default()
    }

    fn applies(&self, permission: &str, pattern: &str) -> bool {
        matches(&self.permission, permission)
            && matches(&self.pattern, pattern)
            && !self.exceptions().iter().any(|exception| exception.applies(permission, pattern))
    }

    fn covers(&self, other: &Self) -> bool {
        covers(&self.permission, &other.permission) && covers(&self.pattern, &other.pattern)
    }

    fn overlaps(&self, other: &Self) -> bool {
        overlap(&self.permission, &other.permission) && overlap(&self.pattern, &other.pattern)
    }
}

/// `Ask` when no rule matches.
pub fn evaluate(rules: &[Rule], permission: &str, pattern: &str) -> Action {
    match deciding_rule(rules, permission, pattern) {
        Some(rule) => rule.action,
        None => Action::Ask,
    }
}

pub fn deciding_rule<'a>(rules: &'a [Rule], permission: &str, pattern: &str) -> Option<&'a Rule> {
    decide(rules, |rule| rule.applies(permission, pattern))
}

/// Whether a permission is denied whatever the pattern, so that its tools are not offered.
pub fn is_withheld(rules: &[Rule], permission: &str) -> bool {
    let is_about = |rule: &Rule| matches(&rule.permission, permission);
    let mut ordinary = Vec::new();
    for rule in rules.iter().filter(|rule| is_about(rule)) {
        if !rule.is_firm() {
            ordinary.push(rule);
        } else if rule.pattern == "*" && !rule.exceptions().iter().any(is_about) {
            return true;
        }
    }
    if ends_by_denying_all(&ordinary) {
        return true;
    }
    ordinary.retain(|rule| !rule.tighten_only);
    ends_by_denying_all(&ordinary)
}

fn ends_by_denying_all(rules: &[&Rule]) -> bool {
    rules.iter().rev().take_while(|rule| rule.action == Action::Deny).any(|rule| rule.pattern == "*")
}

/// The action for a consultation. Only an `ask` that names `advisor` counts; a wildcard one is passed over.
pub fn advisor_action(rules: &[Rule]) -> Action {
    let counts = |rule: &Rule| rule.permission == "advisor" || rule.action != Action::Ask;
    match decide(rules, |rule| counts(rule) && rule.applies("advisor", "*")) {
        Some(rule) => rule.action,
        None => Action::Allow,
    }
}

/// The action for a command outside the sandbox. Only an `allow` that names `unsandboxed` counts.
pub fn unsandboxed_action(rules: &[Rule], command: &str) -> Action {
    evaluate(&about_unsandboxed(rules), UNSANDBOXED, command)
}

pub(crate) fn about_unsandboxed(rules: &[Rule]) -> Vec<Rule> {
    let mut counted = vec![Rule::new(UNSANDBOXED, "*", Action::Ask)];
    for rule in rules {
        let is_named = rule.permission == UNSANDBOXED;
        if is_named || (rule.action != Action::Allow && matches(&rule.permission, UNSANDBOXED)) {
            counted.push(Rule { permission: UNSANDBOXED.to_owned(), ..rule.clone() });
        }
    }
    counted
}

fn decide(rules: &[Rule], applies: impl Fn(&Rule) -> bool) -> Option<&Rule> {
    if let Some(firm) = rules.iter().find(|rule| rule.is_firm() && applies(rule)) {
        return Some(firm);
    }
    let last = rules.iter().rfind(|rule| applies(rule))?;
    if last.tighten_only
        && let Some(trusted) = rules.iter().rfind(|rule| !rule.tighten_only && applies(rule))
        && trusted.action >= last.action
    {
        return Some(trusted);
    }
    Some(last)
}

/// A rule of `before` that `after` may weaken. It never misses one, and seldom names one in vain.
/// `is_excused` is given a strict rule and a looser one, and passes over that pair.
pub(crate) fn loosened(
    before: &[Rule],
    after: &[Rule],
    is_excused: &dyn Fn(&Rule, &Rule) -> bool,
) -> Option<Rule> {
    if let Some(lost) = before.iter().find(|rule| rule.is_firm() && !after.contains(rule)) {
        return Some(lost.clone());
    }
    let before: Vec<&Rule> = before.iter().filter(|rule| !rule.is_firm()).collect();
    let after: Vec<&Rule> = after.iter().filter(|rule| !rule.is_firm()).collect();
    for (strict_at, strict) in before.iter().enumerate() {
        for (loose_at, loose) in after.iter().enumerate() {
            if loose.action >= strict.action || !loose.overlaps(strict) || is_excused(strict, loose) {
                continue;
            }
            let mut later = before[strict_at + 1..].iter().chain(&after[loose_at + 1..]);
            if !later.any(|rule| rule.covers(strict) || rule.covers(loose)) {
                return Some((*strict).clone());
            }
        }
    }
    None
}
