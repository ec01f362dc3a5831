//! `policies`: denials that neither rules nor `--auto` lift. The last policy that matches counts.

use super::names;
use crate::permission::{Action, Rule, matches};
use crate::types::raw::{Effect, Policy};

pub const TOOL: &str = "tool.use";
pub const PROVIDER: &str = "provider.use";
pub const MCP: &str = "mcp.use";
pub const SKILL: &str = "skill.use";
/// counsel runs no plugins, so every policy on them is kept.
pub const ACTIONS: [&str; 5] = [TOOL, PROVIDER, MCP, SKILL, "plugin.use"];

pub fn allows(policies: &[Policy], action: &str, name: &str) -> bool {
    let last = policies.iter().rfind(|policy| is_about(policy, action) && matches(&policy.resource, name));
    last.is_none_or(|policy| policy.effect == Effect::Allow)
}

pub fn is_about(policy: &Policy, action: &str) -> bool {
    matches(&policy.action.to_lowercase(), action)
}

/// A firm denial for each policy that denies tools, except for what a later policy allows.
pub fn denials(policies: &[Policy], normalise: &dyn Fn(Rule) -> Rule) -> Vec<Rule> {
    let mut denials = Vec::new();
    let mut allowed_later = Vec::new();
    for policy in policies.iter().rev().filter(|policy| is_about(policy, TOOL)) {
        for rule in as_rules(policy).into_iter().map(normalise) {
            match policy.effect {
                Effect::Allow => allowed_later.push(rule),
                Effect::Deny => {
                    denials.push(Rule::firm(&rule.permission, &rule.pattern, allowed_later.clone()))
                }
            }
        }
    }
    denials
}

/// The resource is a pattern for `PERMISSION:TEXT`, in which a `*` can stand for the colon too.
fn as_rules(policy: &Policy) -> Vec<Rule> {
    let action = if policy.effect == Effect::Allow { Action::Allow } else { Action::Deny };
    let resource = policy.resource.as_str();
    let (head, pattern) = resource.split_once(':').unwrap_or((resource, "*"));
    let mut rules = vec![Rule::new(names::of_tool(head), pattern, action)];
    if let Some(star) = head.find('*')
        && star + 1 < head.len()
    {
        rules.push(Rule::new(format!("{}*", names::of_tool(&head[..star])), &resource[star..], action));
    }
    rules
}
