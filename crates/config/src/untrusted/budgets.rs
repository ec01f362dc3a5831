//! Keeps an untrusted project from lifting the user's budget, by a higher one or by an agent that has none.

use std::path::Path;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::part::Part;
use crate::rules::agent::{declared_agents, starting_agent};
use crate::stack::Stack;
use crate::types::raw::{RawAdvisor, RawConfig};

pub fn limits_cost(user: &RawConfig) -> bool {
    user.max_cost.is_some() || lowest(user).is_some()
}

/// The most that each agent's budget may be. One that the user gave none is bound only if the project brings it,
/// gives it an advisor or starts with it.
pub fn bounds(user: &RawConfig, full: &RawConfig) -> IndexMap<String, Decimal> {
    let users_start = starting_agent(user);
    let Some(usual) = users_start.and_then(|name| budget(user, name)).or(lowest(user)) else {
        return IndexMap::new();
    };
    let mut bounds = IndexMap::new();
    for name in declared_agents(full).chain(users_start) {
        let is_brought = !declared_agents(user).any(|known| known == name);
        let gains_advisor = advisor(full, name).is_some() && advisor(user, name).is_none();
        let is_new_start = Some(name) == starting_agent(full) && Some(name) != users_start;
        if let Some(own) = budget(user, name) {
            bounds.insert(name.to_owned(), own);
        } else if is_brought || gains_advisor || is_new_start {
            bounds.insert(name.to_owned(), usual);
        }
    }
    bounds
}

/// The advisors that trust would let spend more.
pub fn parts(root: &Path, stack: &Stack, full: &RawConfig, bounds: &IndexMap<String, Decimal>) -> Vec<Part> {
    let mut parts = Vec::new();
    for (name, bound) in bounds {
        let Some(advisor) = advisor(full, name) else { continue };
        let asked = match advisor.budget {
            Some(budget) if budget <= *bound => continue,
            Some(budget) => format!("${budget}"),
            None => "no limit".to_owned(),
        };
        let of_project = |path: &[&str]| {
            stack.layers.iter().rfind(|layer| layer.from_project && layer.get(path).is_some())
        };
        if let Some(layer) = of_project(&["agent", name, "advisor"]) {
            let effect = format!("would replace your budget of ${bound} with {asked}");
            parts.push(Part::new(root, &layer.source, format!("agent.{name}.advisor.budget"), effect, asked));
        }
    }
    parts
}

fn advisor<'a>(config: &'a RawConfig, name: &str) -> Option<&'a RawAdvisor> {
    config.agent.get(name)?.advisor()
}

fn budget(config: &RawConfig, name: &str) -> Option<Decimal> {
    advisor(config, name)?.budget
}

fn lowest(config: &RawConfig) -> Option<Decimal> {
    config.agent.keys().filter_map(|name| budget(config, name)).min()
}
