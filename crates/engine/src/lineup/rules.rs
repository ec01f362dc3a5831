//! The permission rules in force for one prompt.

use std::sync::Arc;

use counsel_config::permission::{advisor_action, evaluate, is_withheld, matches};
use counsel_config::{ADVISOR, Action, Agent, Config, Rule};
use counsel_session::Header;
use serde::Deserialize;

use super::ceiling::Ceiling;

pub(super) const PLAN: &str = "plan";

pub struct Rules {
    /// The agent's, then the session's, then the prompt's.
    pub own: Vec<Rule>,
    /// Those of `@advisor`, which reads only what both lists allow.
    pub advisors: Vec<Rule>,
    pub ceiling: Ceiling,
    /// The agent is `plan`, or works for it or for another that can change no file. It writes nothing without
    /// asking.
    pub planning: bool,
    /// The number of sessions above this one.
    pub depth: u32,
    /// The root session's `permission.advisor`. A subagent's own rules can deny it guidance, but cannot take it
    /// past the gate.
    pub root_advisor_action: Action,
    /// A call that the user rejects with no reason does not end the turn.
    pub goes_on_after_rejection: bool,
    /// What a client's prompt denies, to the subagents of its turn too.
    switched_off: Vec<Rule>,
}

impl Rules {
    /// `parent` is the agent that delegated to this one, with its rules.
    pub fn new(
        config: &Config,
        agent: &Agent,
        header: &Header,
        tools: &[(String, bool)],
        parent: Option<(&Agent, &Self)>,
    ) -> Self {
        let mut own = agent.rules.clone();
        own.extend(Vec::<Rule>::deserialize(&header.permission).unwrap_or_default());
        let mut rules = Self {
            advisors: config.agent(ADVISOR).unwrap_or(agent).rules.clone(),
            ceiling: Ceiling::default(),
            planning: agent.name == PLAN && evaluate(&own, "edit", "any/file") != Action::Allow,
            depth: u32::from(header.parent.is_some()),
            root_advisor_action: advisor_action(&own),
            goes_on_after_rejection: config.experimental.continue_loop_on_deny,
            switched_off: Vec::new(),
            own,
        };
        if let Some((parent, above)) = parent {
            // The subagents of `plan` ask, where its own rules would deny.
            if parent.name != PLAN {
                rules.ceiling = above.ceiling.below(parent, agent);
            }
            rules.planning |= above.planning || rules.ceiling.is_read_only();
            rules.depth = above.depth + 1;
            rules.root_advisor_action = above.root_advisor_action;
            rules.switched_off.clone_from(&above.switched_off);
        }
        for (tool, is_on) in tools {
            if !is_on {
                let permission = counsel_tools::permission_of(tool).unwrap_or(tool);
                rules.switched_off.push(Rule::new(permission, "*", Action::Deny));
            }
        }
        rules.own.extend(rules.switched_off.iter().cloned());
        rules
    }

    pub fn denies(&self, permission: &str, pattern: &str) -> bool {
        evaluate(&self.own, permission, pattern) == Action::Deny
    }

    /// Whether a permission is denied whatever the pattern, so that its tools are not offered.
    pub fn withholds(&self, permission: &str) -> bool {
        is_withheld(&self.own, permission) || self.ceiling.withholds(permission)
    }

    /// For every consultation but the gate's.
    pub fn advisor_action(&self) -> Action {
        match self.root_advisor_action {
            Action::Deny => Action::Deny,
            _ => advisor_action(&self.own),
        }
    }

    /// What an advisor may be sent without asking for it, as in a diff.
    pub fn advisors_view(&self) -> ReadFilter {
        ReadFilter::strict(&[&self.own, &self.advisors])
    }
}

/// Says which files' content may be shown: those that `read` would show without asking.
#[derive(Clone)]
pub struct ReadFilter(Arc<Vec<Vec<Rule>>>);

impl ReadFilter {
    /// Every list must allow a file.
    pub fn strict(lists: &[&[Rule]]) -> Self {
        Self::of(lists, |_| true)
    }

    /// As [`Self::strict`], for what has a permission of its own, such as a search. Rules that ask about or deny
    /// every read say nothing of one file, and are passed over.
    pub fn by_name(lists: &[&[Rule]]) -> Self {
        Self::of(lists, |rule| rule.pattern != "*" || rule.action == Action::Allow)
    }

    /// A search asks about every file, so the rules of other permissions are dropped once.
    fn of(lists: &[&[Rule]], counts: fn(&Rule) -> bool) -> Self {
        let is_kept = |rule: &&Rule| matches(&rule.permission, "read") && counts(rule);
        Self(Arc::new(lists.iter().map(|rules| rules.iter().filter(is_kept).cloned().collect()).collect()))
    }

    /// `path` is relative to the project's root if it lies below it, and else absolute.
    pub fn allows(&self, path: &str) -> bool {
        self.0.iter().all(|rules| evaluate(rules, "read", path) == Action::Allow)
    }
}
