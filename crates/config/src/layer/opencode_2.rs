//! OpenCode 2's spelling of config, turned into that of version 1.

use serde::Deserialize;
use serde_json::{Value, json};

use super::providers;
use crate::json::{self, Object, move_key, object_at, objects_in, take};
use crate::permission::matches;
use crate::rules::{names, policies};
use crate::text::{is_url, nearest, split_variant};
use crate::types::raw::{OrderedRule, Policy};

/// Version 2's name of a key, and version 1's.
pub const SECTIONS: [(&str, &str); 4] =
    [("agents", "agent"), ("commands", "command"), ("snapshots", "snapshot"), ("providers", "provider")];

/// Returns what OpenCode 2 reads otherwise.
///
/// The versions disagree on which spelling wins. Version 1 cannot use a file that has `providers` or `policies`,
/// so version 2's reading holds for such a file, and version 1's for any other.
pub fn convert(config: &mut Object, is_markdown: bool, notices: &mut Vec<String>) -> Vec<String> {
    let is_version_2 = ["providers", "policies"].iter().any(|key| json::key_of(config, key).is_some());
    let mut conversion = Conversion { is_version_2, notices, differences: Vec::new() };
    conversion.sections(config, is_markdown);
    conversion.servers(config);
    conversion.experimental(config);
    conversion.rules(config, "");
    conversion.policies(config);
    for section in ["agent", "mode"] {
        if let Some(Value::Object(agents)) = config.get_mut(section) {
            for (name, agent) in agents {
                if let Value::Object(agent) = agent {
                    conversion.agent(name, agent);
                }
            }
        }
    }
    for command in objects_in(config, "command") {
        move_key(command, "subagent", "subtask");
        model_with_variant(command);
    }
    model_as_text(config);
    skills(config);
    compaction(config);
    conversion.differences
}

struct Conversion<'a> {
    is_version_2: bool,
    notices: &'a mut Vec<String>,
    differences: Vec<String>,
}

impl Conversion<'_> {
    fn sections(&mut self, config: &mut Object, is_markdown: bool) {
        self.default_modes(config, if is_markdown { "agent" } else { "agents" }, is_markdown);
        for (new, old) in SECTIONS {
            let Some(mut value) = take(config, new) else { continue };
            if new == "providers" {
                providers::convert(&mut value, self.notices);
            }
            match value {
                Value::Object(entries) => {
                    let Some(section) = object_at(config, old) else { continue };
                    for (name, entry) in entries {
                        self.put(section, &name, entry, [&format!("{new}.{name}"), &format!("{old}.{name}")]);
                    }
                }
                Value::Null => {}
                other => self.put(config, old, other, [new, old]),
            }
        }
    }

    /// Sets a value that was written in version 2's way, beside any that was written in version 1's.
    fn put(&mut self, object: &mut Object, key: &str, mut value: Value, [new, old]: [&str; 2]) {
        if let Some(existing) = object.get_mut(key)
            && *existing != value
        {
            if self.is_version_2 {
                self.notices.push(format!("{old} is ignored: {new} replaces it"));
            } else {
                self.differences.push(format!("{old} beats {new}; in OpenCode 2, {new} replaces it"));
                json::merge_into(&mut value, existing.take());
            }
        }
        object.insert(key.to_owned(), value);
    }

    fn default_modes(&mut self, config: &Object, section: &str, is_markdown: bool) {
        for (name, agent) in json::entries(config, section) {
            let has = |key: &&str| agent.get(key).is_some();
            let is_version_2 =
                !is_markdown || ["permissions", "request", "system", "disabled"].iter().any(has);
            if is_version_2 && !has(&"mode") && crate::rules::agent::built_in(name).is_none() {
                self.differences.push(format!(
                    "the agent {name} has no `mode`, so it also takes tasks; in OpenCode 2 it does not"
                ));
            }
        }
    }

    fn agent(&mut self, name: &str, agent: &mut Object) {
        move_key(agent, "system", "prompt");
        move_key(agent, "disabled", "disable");
        model_with_variant(agent);
        self.rules(agent, &format!("agent.{name}."));
        let Some(mut request) = take(agent, "request") else { return };
        // Version 2 moves `advisor` there when it converts an agent.
        if let Some(Value::Object(body)) = request.get_mut("body")
            && let Some(advisor) = take(body, "advisor")
        {
            agent.entry("advisor").or_insert(advisor);
        }
        let is_empty = |part: &Value| part.as_object().is_some_and(Object::is_empty);
        if !request.as_object().is_some_and(|parts| parts.values().all(is_empty)) {
            self.notices.push(format!(
                "agent.{name}.request is not sent; write `temperature` or `options` in the agent itself"
            ));
        }
    }

    fn rules(&mut self, owner: &mut Object, prefix: &str) {
        let Some(Value::Array(rules)) = owner.get_mut("permissions") else { return };
        self.drop_unusable::<OrderedRule>(rules, &format!("{prefix}permissions"));
        for rule in rules.iter().filter(|rule| rule["effect"] != "allow") {
            self.doubt_name(rule["action"].as_str().unwrap_or_default(), &format!("{prefix}permissions"));
        }
        for (old, new) in [("bash", "shell"), ("task", "subagent")] {
            if rules.iter().any(|rule| rule["action"] == old) {
                self.differences.push(format!(
                    "{prefix}permissions: a rule for `{old}` holds; in OpenCode 2 it matches nothing, so write `{new}`"
                ));
            }
        }
    }

    fn policies(&mut self, config: &mut Object) {
        let Some(Value::Array(list)) = config.get_mut("policies") else { return };
        self.drop_unusable::<Policy>(list, "policies");
        for policy in list.iter().filter(|policy| policy["action"] == policies::TOOL) {
            let resource = policy["resource"].as_str().unwrap_or_default();
            self.doubt_name(resource.split(':').next().unwrap_or_default(), "policies");
        }
        for action in list.iter().filter_map(|policy| policy["action"].as_str()) {
            if !policies::ACTIONS.iter().any(|known| matches(&action.to_lowercase(), known)) {
                let known = policies::ACTIONS.join(", ");
                self.notices.push(format!("policies: {action:?} has no effect; the actions are {known}"));
            }
        }
    }

    /// Any name may be that of an MCP tool, so only a slip of a built-in one is named.
    fn doubt_name(&mut self, name: &str, list: &str) {
        let known = [&names::PERMISSIONS[..], &["shell", "subagent"]].concat();
        if !name.contains(['*', '?'])
            && !known.iter().any(|known| known.eq_ignore_ascii_case(name))
            && let Some(near) = nearest(name, &known)
        {
            self.notices.push(format!("{list}: {name:?} names no built-in tool; did you mean `{near}`?"));
        }
    }

    /// A broken rule that was meant to deny stays, so that the check stops counsel.
    fn drop_unusable<T: for<'de> Deserialize<'de>>(&mut self, rules: &mut Vec<Value>, list: &str) {
        for (index, mut rule) in std::mem::take(rules).into_iter().enumerate() {
            if let Value::Object(fields) = &mut rule {
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(key, value)| (key.to_lowercase(), value))
                    .collect();
            }
            if let Some(Value::String(action)) = rule.get_mut("action") {
                *action = action.trim().to_owned();
            }
            let is_loose = rule["effect"]
                .as_str()
                .is_some_and(|effect| nearest(effect, &["deny", "denied", "block"]).is_none());
            match T::deserialize(&rule) {
                Err(error) if is_loose => self.notices.push(format!("{list}.{index} is skipped: {error}")),
                _ => rules.push(rule),
            }
        }
    }

    fn servers(&mut self, config: &mut Object) {
        let Some(Value::Object(mcp)) = config.get_mut("mcp") else { return };
        // A server may itself be named `servers` or `timeout`.
        let are_objects = |all: &Value| all.as_object().is_some_and(|all| all.values().all(Value::is_object));
        let are_numbers = |all: &Value| all.as_object().is_some_and(|all| all.values().all(Value::is_number));
        let mut default = None;
        if mcp.get("timeout").is_some_and(are_numbers) {
            default = mcp.shift_remove("timeout");
        }
        if mcp.get("servers").is_some_and(are_objects)
            && let Some(Value::Object(servers)) = mcp.shift_remove("servers")
        {
            for (name, server) in servers {
                if self.is_version_2 || !mcp.contains_key(&name) {
                    self.put(mcp, &name, server, [&format!("mcp.servers.{name}"), &format!("mcp.{name}")]);
                } else {
                    self.differences
                        .push(format!("mcp.{name} beats mcp.servers.{name}, which OpenCode 2 uses"));
                }
            }
        }
        for server in objects_in(config, "mcp") {
            if let Some(Value::Bool(disabled)) = server.get("disabled").cloned() {
                server.shift_remove("disabled");
                server.entry("enabled").or_insert((!disabled).into());
            }
            if let Some(limits) = server.get("timeout").filter(|limits| are_numbers(limits)) {
                match one_timeout(limits) {
                    Some(limit) => server.insert("timeout".into(), limit.into()),
                    None => server.shift_remove("timeout"),
                };
            }
        }
        if let Some(limit) = default.as_ref().and_then(one_timeout)
            && let Some(experimental) = object_at(config, "experimental")
        {
            experimental.insert("mcp_timeout".into(), limit.into());
        }
    }

    fn experimental(&mut self, config: &mut Object) {
        let Some(Value::Object(experimental)) = config.get_mut("experimental") else { return };
        // The to-do list needs no switch here.
        take(experimental, "todo");
        let policies = take(experimental, "policies");
        if let Some(depth) = take(experimental, "subagent_depth") {
            self.put(config, "subagent_depth", depth, ["experimental.subagent_depth", "subagent_depth"]);
        }
        match policies {
            Some(Value::Array(mut policies)) => {
                if let Some(Value::Array(later)) = config.get_mut("policies") {
                    policies.append(later);
                    *later = policies;
                } else {
                    config.entry("policies").or_insert(policies.into());
                }
            }
            Some(other) => {
                config.entry("policies").or_insert(other);
            }
            None => {}
        }
    }
}

/// A server has one limit here, for its start and for each call, so it gets the longest of version 2's three.
/// A short limit on the start alone must not cut calls short.
fn one_timeout(limits: &Value) -> Option<u64> {
    const USUAL_CALL: u64 = 120_000;
    let for_start = limits["startup"].as_u64().max(limits["catalog"].as_u64());
    match limits["execution"].as_u64() {
        Some(for_calls) => for_start.max(Some(for_calls)),
        None => for_start.filter(|limit| *limit > USUAL_CALL),
    }
}

/// `{providerID, model, variant}` becomes `provider/model#variant`.
fn model_as_text(owner: &mut Object) {
    let Some(model) = owner.get_mut("model") else { return };
    let (Some(provider), Some(id)) = (model["providerID"].as_str(), model["model"].as_str()) else { return };
    *model = match model["variant"].as_str() {
        Some(variant) => format!("{provider}/{id}#{variant}").into(),
        None => format!("{provider}/{id}").into(),
    };
}

fn model_with_variant(owner: &mut Object) {
    model_as_text(owner);
    let Some(Value::String(written)) = owner.get("model").cloned() else { return };
    if let (model, Some(variant)) = split_variant(&written) {
        owner.insert("model".into(), model.into());
        owner.insert("variant".into(), variant.into());
    }
}

fn skills(config: &mut Object) {
    let Some(Value::Array(sources)) = config.get("skills") else { return };
    let (urls, paths): (Vec<_>, Vec<_>) =
        sources.iter().partition(|source| source.as_str().is_some_and(is_url));
    config.insert("skills".into(), json!({ "paths": paths, "urls": urls }));
}

fn compaction(config: &mut Object) {
    let Some(Value::Object(compaction)) = config.get_mut("compaction") else { return };
    move_key(compaction, "buffer", "reserved");
    if let Some(percent) = compaction.get("reserved").and_then(percentage) {
        compaction.shift_remove("reserved");
        compaction.insert("reserved_percent".into(), percent.into());
    }
    if let Some(tokens) = json::get(compaction, &["keep", "tokens"]).cloned() {
        compaction.shift_remove("keep");
        compaction.entry("preserve_recent_tokens").or_insert(tokens);
    }
}

/// `"15%"`.
fn percentage(value: &Value) -> Option<u8> {
    let number: f64 = value.as_str()?.trim().strip_suffix('%')?.trim().parse().ok()?;
    if (0.0..=99.0).contains(&number) { Some(number.ceil() as u8) } else { None }
}
