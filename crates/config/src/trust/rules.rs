//! Keeps an untrusted project from loosening permissions, by its rules or by its choice of agent.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Part;
use crate::layer::{self, Layer, Object};
use crate::permission::{advisor_action, loosened};
use crate::resolve::Gathered;
use crate::resolve::rules::{Site, agent_rules, declared_agents, starting_agent};
use crate::types::raw::RawConfig;
use crate::{Environment, Rule};

const RULE_KEYS: [&str; 3] = ["permission", "permissions", "tools"];

/// What the user's own config allows, wherever the project's would allow more.
#[derive(Debug, Default)]
pub struct Ceiling {
    user: RawConfig,
    /// For each agent concerned, the agent of the user's config whose rules bind it.
    bound_by: IndexMap<String, String>,
    /// The user's starting agent, if the project would start sessions with a freer one of the user's.
    pub start: Option<String>,
}

impl Ceiling {
    /// Adds a part if the project loosens anything. It holds all that the project says about rules, so that
    /// trust lapses with any change to them.
    pub fn find(
        environment: &Environment,
        root: &Path,
        user: &Object,
        gathered: &Gathered,
        parts: &mut Vec<Part>,
    ) -> Self {
        let concerned = |layer: &&Layer| layer.from_project && !said_about_rules(layer).is_empty();
        let layers: Vec<_> = gathered.layers.iter().filter(concerned).collect();
        let Some(first) = layers.first() else { return Self::default() };
        let (Ok(user), Ok(full)) = (layer::typed(user), layer::typed(&gathered.merged)) else {
            return Self::default();
        };
        let (ceiling, effect) = Self::between(Site { environment, root, open_folders: &[] }, user, &full);
        if let Some(effect) = effect {
            let content = json!(layers.iter().map(|layer| said_about_rules(layer)).collect::<Vec<_>>());
            let with_rules =
                layers.iter().find(|layer| RULE_KEYS.iter().any(|key| layer.value.contains_key(*key)));
            let source = &with_rules.unwrap_or(first).source;
            parts.push(Part::new(root, source, "looser permissions".into(), effect, content.to_string()));
        }
        ceiling
    }

    /// Also describes the first thing that is loosened.
    fn between(site: Site<'_>, user: RawConfig, full: &RawConfig) -> (Self, Option<String>) {
        let rules = |config, name| agent_rules(site, config, name);
        let users_start = starting_agent(&user).unwrap_or("build");
        let is_users = |name: &str| declared_agents(&user).any(|known| known == name);
        let (mut bound_by, mut start, mut effect) = (IndexMap::new(), None, None);
        if let Some(chosen) = starting_agent(full).filter(|chosen| *chosen != users_start && is_users(chosen))
            && let Some(rule) = weakened(&rules(&user, users_start), &rules(&user, chosen))
        {
            effect = Some(format!("would lift {rule} by starting with the agent {chosen}"));
            start = Some(users_start.to_owned());
        }
        for name in declared_agents(full).chain(start.as_ref().map(|_| users_start)) {
            // An agent that the project brings gets no more than the one that the user starts with.
            let binder = if is_users(name) { name } else { users_start };
            if let Some(rule) = weakened(&rules(&user, binder), &rules(full, name)) {
                effect.get_or_insert_with(|| format!("would lift {rule} for the agent {name}"));
                bound_by.insert(name.to_owned(), binder.to_owned());
            }
        }
        (Self { user, bound_by, start }, effect)
    }

    /// An agent's rules, with the user's ahead of them as a bound where that is needed.
    pub fn apply(&self, site: Site<'_>, name: &str, rules: Vec<Rule>) -> Vec<Rule> {
        let Some(binder) = self.bound_by.get(name) else { return rules };
        let bound = agent_rules(site, &self.user, binder);
        bound.into_iter().chain(rules.into_iter().map(|rule| Rule { tighten_only: true, ..rule })).collect()
    }
}

/// Describes a rule of `before` that `after` may weaken.
fn weakened(before: &[Rule], after: &[Rule]) -> Option<String> {
    if before == after {
        return None;
    }
    if advisor_action(after) < advisor_action(before) {
        return Some(format!("advisor ({})", advisor_action(before)));
    }
    // The user's own agents differ in these, and they only let an agent talk to the user.
    let is_power = |rule: &&Rule| {
        !["question", "plan_enter", "plan_exit", "todowrite"].contains(&rule.permission.as_str())
    };
    let [before, after] =
        [before, after].map(|rules| rules.iter().filter(is_power).cloned().collect::<Vec<_>>());
    loosened(&before, &after).map(|rule| format!("{} {:?} ({})", rule.permission, rule.pattern, rule.action))
}

fn said_about_rules(layer: &Layer) -> Vec<Value> {
    let said = |owner: &str, key: &str, value: Option<&Value>| value.map(|value| json!([owner, key, value]));
    let top =
        RULE_KEYS.into_iter().chain(["default_agent"]).filter_map(|key| said("", key, layer.get(&[key])));
    let agents =
        layer.get(&["agent"]).and_then(Value::as_object).into_iter().flatten().map(|(name, agent)| {
            let fields = ["permission", "permissions", "disable", "mode", "hidden"].map(|key| &agent[key]);
            json!([name, fields])
        });
    top.chain(agents).collect()
}
