//! What the agent that delegates rules out for its subagents.
//!
//! A subagent has rules of its own, so that an agent with few tools can lead ones with more. But an agent that
//! may not edit must not get its edits made by `general`, only by a subagent that the user told that it may.

use counsel_config::permission::{evaluate, is_withheld, matches};
use counsel_config::{Action, Agent, Rule};

const EDIT: &str = "edit";

/// The rules of each agent above a subagent that bind its edits.
#[derive(Clone, Default)]
pub struct Ceiling(Vec<Vec<Rule>>);

impl Ceiling {
    /// The ceiling of `subagent` when `parent`, which is under this one, delegates to it.
    pub fn below(&self, parent: &Agent, subagent: &Agent) -> Self {
        if has_leave_to_edit(subagent, parent) {
            return Self::default();
        }
        Self(self.0.iter().chain([&parent.rules]).cloned().collect())
    }

    /// The most that the agents above allow.
    pub fn action(&self, permission: &str, pattern: &str) -> Action {
        if permission != EDIT {
            return Action::Allow;
        }
        self.0.iter().map(|rules| evaluate(rules, EDIT, pattern)).max().unwrap_or(Action::Allow)
    }

    pub fn withholds(&self, permission: &str) -> bool {
        permission == EDIT && self.0.iter().any(|rules| is_withheld(rules, EDIT))
    }

    /// Whether an agent above has no way at all to change a file.
    pub fn is_read_only(&self) -> bool {
        self.0.iter().any(|rules| is_withheld(rules, EDIT) && is_withheld(rules, "bash"))
    }
}

/// Both lists hold the defaults and the top-level rules, so what only the subagent's holds is its own.
fn has_leave_to_edit(subagent: &Agent, parent: &Agent) -> bool {
    let count = |agent: &Agent, rule: &Rule| agent.rules.iter().filter(|other| *other == rule).count();
    subagent.rules.iter().any(|rule| {
        let opens = rule.action != Action::Deny && !rule.tighten_only && matches(&rule.permission, EDIT);
        opens && count(subagent, rule) > count(parent, rule)
    })
}
