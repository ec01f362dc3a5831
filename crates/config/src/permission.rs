//! Ordered rules in which the last match wins.

use serde::{Deserialize, Serialize};

use crate::types::scalar::words;
pub use crate::wildcard::matches;
use crate::wildcard::{covers, overlap};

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
}

impl Rule {
    pub fn new(permission: impl Into<String>, pattern: impl Into<String>, action: Action) -> Self {
        Self { permission: permission.into(), pattern: pattern.into(), action, tighten_only: false }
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
    deciding_rule(rules, permission, pattern).map_or(Action::Ask, |rule| rule.action)
}

pub fn deciding_rule<'a>(rules: &'a [Rule], permission: &str, pattern: &str) -> Option<&'a Rule> {
    decide(rules, |rule| matches(&rule.permission, permission) && matches(&rule.pattern, pattern))
}

/// Whether a permission is denied whatever the pattern, so that its tools are not offered.
pub fn is_withheld(rules: &[Rule], permission: &str) -> bool {
    let denies_all = |with_untrusted: bool| {
        let latest_first = rules.iter().rev().filter(|rule| with_untrusted || !rule.tighten_only);
        latest_first
            .filter(|rule| matches(&rule.permission, permission))
            .take_while(|rule| rule.action == Action::Deny)
            .any(|rule| rule.pattern == "*")
    };
    denies_all(true) || denies_all(false)
}

/// The action for a consultation. Only an `ask` that names `advisor` counts; a wildcard one is passed over.
pub fn advisor_action(rules: &[Rule]) -> Action {
    let applies = |rule: &Rule| {
        let named = rule.permission == "advisor" || rule.action != Action::Ask;
        named && matches(&rule.permission, "advisor") && matches(&rule.pattern, "*")
    };
    decide(rules, applies).map_or(Action::Allow, |rule| rule.action)
}

fn decide(rules: &[Rule], applies: impl Fn(&Rule) -> bool) -> Option<&Rule> {
    let mut latest_first = rules.iter().rev().filter(|rule| applies(rule));
    let last = latest_first.next()?;
    if !last.tighten_only {
        return Some(last);
    }
    let trusted = latest_first.find(|rule| !rule.tighten_only);
    Some(trusted.filter(|trusted| trusted.action >= last.action).unwrap_or(last))
}

/// A rule of `before` that `after` may weaken. It never misses one, and seldom names one in vain.
pub(crate) fn loosened<'a>(before: &'a [Rule], after: &[Rule]) -> Option<&'a Rule> {
    with_later(before).find_map(|(strict, after_strict)| {
        let weakens = |(loose, after_loose): (&Rule, &[Rule])| {
            let hides_both = |later: &Rule| later.covers(strict) || later.covers(loose);
            loose.action < strict.action
                && loose.overlaps(strict)
                && !after_strict.iter().chain(after_loose).any(hides_both)
        };
        with_later(after).any(weakens).then_some(strict)
    })
}

/// Each rule, with those that come after it.
fn with_later(rules: &[Rule]) -> impl Iterator<Item = (&Rule, &[Rule])> {
    std::iter::successors(rules.split_first(), |(_, later)| later.split_first())
}
