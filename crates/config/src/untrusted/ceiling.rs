//! Keeps an untrusted project from loosening permissions, by its rules or by its choice of agent.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::part::Part;
use crate::json::entries;
use crate::layer::Layer;
use crate::permission::{Action, Rule, about_unsandboxed, advisor_action, loosened};
use crate::rules::agent::{Site, agent_rules, declared_agents, own_rules, shared_rules, starting_agent};
use crate::stack::Stack;
use crate::types::raw::RawConfig;

const RULE_KEYS: [&str; 3] = ["permission", "permissions", "tools"];

/// What the user's own config allows, wherever the project's would allow more.
#[derive(Debug, Default)]
pub struct Ceiling {
    user: RawConfig,
    /// For each agent concerned, the agent of the user's config whose rules bind it.
    bound_by: IndexMap<String, String>,
    /// The user's starting agent, if the project would start sessions with a freer one of the user's.
    pub start: Option<String>,
    /// The first thing that the project means to loosen.
    effect: Option<String>,
}

impl Ceiling {
    pub fn find(site: Site<'_>, user: RawConfig, full: &RawConfig) -> Self {
        let mut ceiling = Self::default();
        let users_start = starting_agent(&user).unwrap_or("build");
        let is_users = |name: &str| declared_agents(&user).any(|known| known == name);
        let mut names: Vec<&str> = declared_agents(full).collect();
        if let Some(chosen) = starting_agent(full)
            && chosen != users_start
            && is_users(chosen)
            && let Some(rule) = weakened(
                &agent_rules(site, &user, users_start),
                &agent_rules(site, &user, chosen),
                &|_, _| false,
            )
        {
            ceiling.effect = Some(format!("would lift {rule} by starting with the agent {chosen}"));
            ceiling.start = Some(users_start.to_owned());
            names.push(users_start);
        }
        for name in names {
            // An agent that the project brings gets no more than the one that the user starts with.
            let binder = if is_users(name) { name } else { users_start };
            let before = agent_rules(site, &user, binder);
            let after = agent_rules(site, full, name);
            if weakened(&before, &after, &|_, _| false).is_none() {
                continue;
            }
            ceiling.bound_by.insert(name.to_owned(), binder.to_owned());
            // An `ask` for all agents is meant to tighten, although it outranks a built-in agent's denial.
            let users_own = [shared_rules(site, &user), own_rules(site, &user, binder)].concat();
            let agents_own = own_rules(site, full, name);
            let is_unmeant = |strict: &Rule, loose: &Rule| {
                loose.action == Action::Ask
                    && name == binder
                    && !users_own.contains(strict)
                    && !agents_own.contains(loose)
            };
            if let Some(rule) = weakened(&before, &after, &is_unmeant) {
                ceiling.effect.get_or_insert(format!("would lift {rule} for the agent {name}"));
            }
        }
        Self { user, ..ceiling }
    }

    /// It holds all that the project says about rules, so that trust lapses with any change to them.
    pub fn part(&self, root: &Path, stack: &Stack) -> Option<Part> {
        let effect = self.effect.clone()?;
        let concerned = |layer: &&Layer| layer.from_project && !said_about_rules(layer).is_empty();
        let layers: Vec<&Layer> = stack.layers.iter().filter(concerned).collect();
        let content: Value = layers.iter().map(|layer| said_about_rules(layer)).collect();
        let with_rules =
            layers.iter().find(|layer| RULE_KEYS.iter().any(|key| layer.value.contains_key(*key)));
        let source = &with_rules.or(layers.first())?.source;
        Some(Part::new(root, source, "looser permissions".into(), effect, content.to_string()))
    }

    /// An agent's rules, with the user's ahead of them as a bound where that is needed.
    pub fn apply(&self, site: Site<'_>, name: &str, mut rules: Vec<Rule>) -> Vec<Rule> {
        let Some(binder) = self.bound_by.get(name) else { return rules };
        for rule in &mut rules {
            rule.tighten_only = true;
        }
        [agent_rules(site, &self.user, binder), rules].concat()
    }
}

/// Describes a rule of `before` that `after` may weaken.
fn weakened(before: &[Rule], after: &[Rule], is_excused: &dyn Fn(&Rule, &Rule) -> bool) -> Option<String> {
    if before == after {
        return None;
    }
    if advisor_action(after) < advisor_action(before) {
        return Some(format!("advisor ({})", advisor_action(before)));
    }
    let rule = loosened(&powers(before), &powers(after), is_excused)
        .or_else(|| loosened(&about_unsandboxed(before), &about_unsandboxed(after), is_excused))?;
    Some(format!("{} {:?} ({})", rule.permission, rule.pattern, rule.action))
}

/// The user's own agents differ in the other permissions, which only let an agent talk to the user.
fn powers(rules: &[Rule]) -> Vec<Rule> {
    let talk = ["question", "plan_enter", "plan_exit", "todowrite"];
    rules.iter().filter(|rule| !talk.contains(&rule.permission.as_str())).cloned().collect()
}

fn said_about_rules(layer: &Layer) -> Vec<Value> {
    let mut said = Vec::new();
    for key in RULE_KEYS.into_iter().chain(["default_agent", "policies"]) {
        if let Some(value) = layer.get(&[key]) {
            said.push(json!(["", key, value]));
        }
    }
    for (name, agent) in entries(&layer.value, "agent") {
        let mut fields =
            Vec::from(["permission", "permissions", "disable", "mode", "hidden"].map(|key| &agent[key]));
        fields.extend(agent.get("allowedTools"));
        fields.extend(agent.get("disallowedTools"));
        said.push(json!([name, fields]));
    }
    said
}
