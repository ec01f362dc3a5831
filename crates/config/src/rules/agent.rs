//! Which agents a config has, and each one's rules in order.

use std::path::{Path, PathBuf};

use super::{names, patterns, policies, tool_lists};
use crate::environment::Environment;
use crate::files;
use crate::permission::Action::{Allow, Ask, Deny};
use crate::permission::{Action, Rule, matches};
use crate::types::agent::{ADVISOR, AgentMode};
use crate::types::raw::{OrderedRule, Permissions, RawConfig};
use crate::types::scalar::ShortOr;

/// Name, mode, and whether it is hidden.
pub const BUILT_IN: [(&str, AgentMode, bool); 8] = [
    ("build", AgentMode::Primary, false),
    ("plan", AgentMode::Primary, false),
    ("general", AgentMode::Subagent, false),
    ("explore", AgentMode::Subagent, false),
    (ADVISOR, AgentMode::Subagent, false),
    ("compaction", AgentMode::Primary, true),
    ("title", AgentMode::Primary, true),
    ("summary", AgentMode::Primary, true),
];

/// The enabled agents, built-in ones first. The advisor is stopped by its permission, not by `disable`.
pub fn declared_agents(config: &RawConfig) -> impl Iterator<Item = &str> {
    let own = config.agent.keys().map(String::as_str).filter(|name| built_in(name).is_none());
    let enabled =
        |name: &&str| *name == ADVISOR || config.agent.get(*name).is_none_or(|agent| !agent.disable);
    BUILT_IN.into_iter().map(|(name, ..)| name).chain(own).filter(enabled)
}

pub fn built_in(name: &str) -> Option<(AgentMode, bool)> {
    BUILT_IN.into_iter().find(|(known, ..)| *known == name).map(|(_, mode, hidden)| (mode, hidden))
}

/// An agent's mode, and whether it is hidden.
pub fn standing(config: &RawConfig, name: &str) -> (AgentMode, bool) {
    let (mode, hidden) = built_in(name).unwrap_or_default();
    match config.agent.get(name) {
        Some(agent) if name != ADVISOR => (agent.mode.unwrap_or(mode), agent.hidden.unwrap_or(hidden)),
        _ => (mode, hidden),
    }
}

/// `default_agent` if it can run a session, or without one the first agent that can.
pub fn starting_agent(config: &RawConfig) -> Option<&str> {
    let mut able = declared_agents(config).filter(|name| standing(config, name).0 != AgentMode::Subagent);
    match &config.default_agent {
        Some(wanted) => able.find(|name| name == wanted),
        None => able.find(|name| !standing(config, name).1),
    }
}

/// The folders that rules refer to.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub environment: &'a Environment,
    pub root: &'a Path,
    /// They lie outside the project and need no question: [`own_folders`], and those of skills. They hold no links.
    pub open_folders: &'a [PathBuf],
}

impl Site<'_> {
    fn normalise(self, rule: Rule) -> Rule {
        patterns::normalise(self.environment, self.root, rule)
    }
}

pub fn agent_rules(site: Site<'_>, config: &RawConfig, name: &str) -> Vec<Rule> {
    let mut rules = built_in_rules(site.environment, name, defaults(site.open_folders));
    rules.extend(shared_rules(site, config));
    rules.extend(own_rules(site, config, name));
    match name {
        ADVISOR => rules = only(&["read", "grep", "glob", "external_directory"], &rules),
        "compaction" | "title" | "summary" => rules = only(&[], &[]),
        _ => {}
    }
    let normalise = |rule| site.normalise(rule);
    if let Some(agent) = config.agent.get(name) {
        // Its place decides nothing. In front, a listing does not read as if everything were denied.
        if let Some(allowed) = &agent.allowed_tools {
            rules.insert(0, tool_lists::only(allowed, &normalise));
        }
        rules.extend(agent.disallowed_tools.iter().map(|entry| tool_lists::never(entry, &normalise)));
    }
    rules.extend(policies::denials(&config.policies, &normalise));
    rules
}

/// What the top level of config says for every agent.
pub fn shared_rules(site: Site<'_>, config: &RawConfig) -> Vec<Rule> {
    written(site, &config.permissions, &config.permission)
}

/// What config says for this agent alone.
pub fn own_rules(site: Site<'_>, config: &RawConfig, name: &str) -> Vec<Rule> {
    match config.agent.get(name) {
        Some(agent) => written(site, &agent.permissions, &agent.permission),
        None => Vec::new(),
    }
}

fn rule((permission, pattern, action): (&str, &str, Action)) -> Rule {
    Rule::new(permission, pattern, action)
}

fn opened(folder: &Path) -> Rule {
    Rule::new("external_directory", folder.join("*").to_string_lossy(), Allow)
}

fn plans_dir(environment: &Environment) -> PathBuf {
    files::resolved(&environment.data_dir().join("plans"))
}

/// The folders of counsel's own that every agent may use.
pub fn own_folders(environment: &Environment) -> Vec<PathBuf> {
    vec![environment.tool_output_dir(), plans_dir(environment), environment.scratch_dir()]
}

fn defaults(open_folders: &[PathBuf]) -> Vec<Rule> {
    let fixed = [
        ("*", "*", Allow),
        ("doom_loop", "*", Ask),
        ("external_directory", "*", Ask),
        ("question", "*", Deny),
        ("plan_enter", "*", Deny),
        ("plan_exit", "*", Deny),
        ("read", "*.env", Ask),
        ("read", "*.env.*", Ask),
        ("read", "*.env.example", Allow),
    ];
    fixed.into_iter().map(rule).chain(open_folders.iter().map(|folder| opened(folder))).collect()
}

fn built_in_rules(environment: &Environment, name: &str, mut rules: Vec<Rule>) -> Vec<Rule> {
    match name {
        "build" => rules.extend([("question", "*", Allow), ("plan_enter", "*", Allow)].map(rule)),
        "plan" => {
            rules.extend(
                [("question", "*", Allow), ("plan_exit", "*", Allow), ("task", "general", Deny)].map(rule),
            );
            rules.extend([("edit", "*", Deny), ("edit", ".opencode/plans/*.md", Allow)].map(rule));
            rules.push(Rule::new("edit", plans_dir(environment).join("*.md").to_string_lossy(), Allow));
        }
        "general" => rules.push(rule(("todowrite", "*", Deny))),
        "explore" => {
            let tools = [
                "read",
                "grep",
                "glob",
                "list",
                "bash",
                "webfetch",
                "websearch",
                "external_directory",
                "doom_loop",
                ADVISOR,
            ];
            return only(&tools, &rules);
        }
        _ => {}
    }
    rules
}

/// Denies all but these permissions, for which `rules` hold as before.
fn only(permissions: &[&str], rules: &[Rule]) -> Vec<Rule> {
    let mut kept = vec![Rule::new("*", "*", Deny)];
    for permission in permissions {
        for rule in rules.iter().filter(|rule| matches(&rule.permission, permission)) {
            kept.push(Rule::new(*permission, &rule.pattern, rule.action));
        }
    }
    kept
}

/// The merge puts into `ordered` whatever comes before `by_name`.
fn written(site: Site<'_>, ordered: &[OrderedRule], by_name: &Permissions) -> Vec<Rule> {
    let new = |name: &str, pattern: &str, action| {
        site.normalise(Rule::new(names::of_permission(name), pattern, action))
    };
    let mut rules: Vec<_> =
        ordered.iter().map(|rule| new(&rule.action, &rule.resource, rule.effect)).collect();
    for (name, written) in by_name {
        match written {
            ShortOr::Short(action) => rules.push(new(name, "*", *action)),
            ShortOr::Object(patterns) => {
                rules.extend(patterns.iter().map(|(pattern, action)| new(name, pattern, *action)))
            }
        }
    }
    rules
}
