use std::time::Duration;

use counsel_config::Action::{Allow, Ask, Deny};
use counsel_config::opencode_2::differences;
use counsel_config::permission::is_withheld;
use serde_json::{Value, json};

use crate::setup::{Setup, action, assert_has};

fn rule(action: &str, resource: &str, effect: &str) -> Value {
    json!({ "action": action, "resource": resource, "effect": effect })
}

#[test]
fn both_spellings_give_the_same_config() {
    let new = json!({
        "providers": { "p": {
            "package": "@opencode/ai/providers/openai/responses",
            "settings": { "baseURL": "http://host/v1" }, "headers": { "A": "b" }, "body": { "user": "u" },
            "models": { "old": { "disabled": true }, "m": {
                "modelID": "wire", "settings": { "reasoningEffort": "low" }, "body": { "seed": 1 },
                "capabilities": { "tools": false, "input": ["text"] },
                "variants": [{ "id": "deep", "settings": { "reasoningEffort": "high" }, "body": { "seed": 2 } }],
                "cost": [{ "input": 1, "cache": { "read": 0.5 } }, { "input": 2, "tier": { "size": 9 } }],
            } },
        } },
        "agents": { "a": { "system": "Hi", "model": { "providerID": "p", "model": "m", "variant": "deep" } } },
        "commands": { "c": { "template": "Go", "model": "p/m#deep", "subagent": true } },
        "mcp": { "timeout": { "execution": 7 }, "servers": { "s": { "command": ["x"], "timeout": { "startup": 1 } } } },
        "experimental": { "todo": true, "subagent_depth": 3 },
        "update": "disable",
    });
    let old = json!({
        "provider": { "p": {
            "npm": "@ai-sdk/openai", "blacklist": ["old"],
            "options": { "baseURL": "http://host/v1", "headers": { "A": "b" } }, "body": { "user": "u" },
            "models": { "old": {}, "m": {
                "id": "wire", "options": { "reasoningEffort": "low", "body": { "seed": 1 } },
                "tool_call": false, "modalities": { "input": ["text"] },
                "variants": { "deep": { "reasoningEffort": "high", "body": { "seed": 2 } } },
                "cost": { "input": 1, "cache_read": 0.5, "tiers": [{ "input": 2, "tier": { "size": 9 } }] },
            } },
        } },
        "agent": { "a": { "prompt": "Hi", "model": "p/m", "variant": "deep" } },
        "command": { "c": { "template": "Go", "model": "p/m", "variant": "deep", "subtask": true } },
        "mcp": { "s": { "command": ["x"] } },
        "experimental": { "mcp_timeout": 7 },
        "subagent_depth": 3,
    });
    let [new, old] = [new, old].map(|config| Setup::with(config, json!({})).load());
    assert_eq!(new.masked(), old.masked());
    assert_eq!((new.notices, new.mcp["s"].timeout), (vec![], Some(Duration::from_millis(7))));
}

#[test]
fn a_variant_and_a_share_of_the_window_are_read() {
    let user = json!({ "model": "p/m#deep", "compaction": { "buffer": "15%" } });
    let config = Setup::with(user.clone(), json!({})).load();
    assert_eq!((config.model.as_deref(), config.variant.as_deref()), (Some("p/m"), Some("deep")));
    assert_eq!(config.compaction.reserved_in(1000), Some(150));
    let config = Setup::with(user, json!({ "model": "p/n", "compaction": { "reserved": 7 } })).load();
    assert_eq!((config.variant, config.compaction.reserved_in(1000)), (None, Some(7)));
}

#[test]
fn the_new_spelling_wins_only_in_a_file_that_version_1_cannot_use() {
    let mut both = json!({
        "agent": { "a": { "prompt": "Old", "steps": 2 } }, "agents": { "a": { "system": "New" } },
        "permissions": [rule("bash", "ls *", "deny")],
    });
    let config = Setup::with(both.clone(), json!({})).load();
    assert_eq!(
        (config.agents["a"].prompt.as_deref(), action(&config, "a", "bash", "ls")),
        (Some("Old"), Deny)
    );
    assert_has(
        &differences(&config).join("\n"),
        &["agent.a beats agents.a", "`bash` holds", "external_directory"],
    );

    both["providers"] = json!({});
    let config = Setup::with(both, json!({})).load();
    assert_eq!((config.agents["a"].prompt.as_deref(), config.agents["a"].steps), (Some("New"), None));
    assert_eq!(action(&config, "a", "bash", "ls"), Deny);
    assert_has(&config.notices.join("\n"), &["agent.a is ignored"]);
}

#[test]
fn a_bad_rule_is_skipped_aloud_unless_it_was_meant_to_deny() {
    let rules = |effect| json!({ "permissions": [rule("edit", "*", effect), rule("shell", "*", "ask")] });
    let config = Setup::with(rules("perhaps"), json!({})).load();
    assert_has(&config.notices[0], &["permissions.0 is skipped"]);
    assert_eq!(action(&config, "build", "bash", "ls"), Ask);
    assert_has(&Setup::with(rules("denny"), json!({})).error(), &["permissions.0.effect"]);
}

#[test]
fn no_rule_and_no_project_lifts_a_policy() {
    let user = json!({ "policies": [
        rule("tool.use", "shell:git *", "deny"), rule("tool.use", "shell:git log *", "allow"),
        rule("tool.use", "webfetch:*", "deny"), rule("tool.use", "*secret*", "deny"),
    ] });
    let project = json!({
        "policies": [rule("tool.use", "*", "allow"), rule("tool.use", "shell:*log*", "deny")],
        "agent": { "build": { "permission": "allow" } },
    });
    let setup = Setup::with(user, project);
    for config in [setup.load(), setup.trusted()] {
        let lines = ["git push", "git log", "cat log", "ls"];
        assert_eq!(lines.map(|line| action(&config, "build", "bash", line)), [Deny, Allow, Deny, Allow]);
        assert_eq!(action(&config, "advisor", "read", "my/secret.txt"), Deny);
        assert!(is_withheld(&config.agents["general"].rules, "webfetch"));
    }
}

#[test]
fn policies_govern_providers_servers_and_skills() {
    let user = json!({
        "policies": [
            rule("provider.use", "*", "deny"), rule("provider.use", "p", "allow"),
            rule("mcp.use", "s", "deny"), rule("skill.use", "k*", "deny"), rule("tools.use", "*", "deny"),
        ],
        "mcp": { "s": { "command": ["x"] } },
    });
    let setup = Setup::with(user, json!({}));
    setup.write("project/.opencode/skill/kit/SKILL.md", "Kit");
    let config = setup.load();
    assert!(config.allows_provider("p") && !config.allows_provider("q"));
    assert!(config.mcp.is_empty() && config.skills.is_empty() && !config.commands.contains_key("kit"));
    assert_has(&config.notices.join("\n"), &["a policy denies it", "\"tools.use\" has no effect"]);
}

#[test]
fn a_projects_providers_need_trust_in_the_new_spelling_too() {
    for provider in [
        json!({ "settings": { "baseURL": "MARK" } }),
        json!({ "package": "aisdk:MARK", "headers": { "MARK": "" } }),
        json!({ "models": { "m": { "settings": { "baseURL": "MARK" }, "package": "MARK" } } }),
    ] {
        let config = Setup::with(json!({}), json!({ "providers": { "p": provider } })).load();
        assert!(config.untrusted.check_provider("p").is_err(), "{provider}");
        assert!(!format!("{:?}", config.providers).contains("MARK"), "{provider}");
    }
}

#[test]
fn a_markdown_agent_may_use_the_new_spelling() {
    let setup = Setup::new();
    let rules = "permissions:\n  - action: shell\n    resource: \"*\"\n    effect: deny";
    setup.write("project/.opencode/agents/a.md", format!("---\nmodel: p/m#deep\n{rules}\n---\nLook."));
    setup.write("project/.opencode/agents/b.md", "---\ndisabled: true\n---\n");
    let config = setup.load();
    assert_eq!(
        (config.agents["a"].variant.as_deref(), action(&config, "a", "bash", "ls")),
        (Some("deep"), Deny)
    );
    assert!(config.agent("b").is_none() && config.notices.is_empty());
    assert_has(&differences(&config)[0], &["a.md", "no `mode`"]);
}

#[test]
fn files_that_the_versions_read_differently_are_named() {
    let mut setup = Setup::new();
    assert_eq!(differences(&setup.load()), [""; 0]);
    for file in [
        "home/.config/opencode/config.json",
        "opencode.json",
        "project/.opencode/opencode.json",
        "project/sub/.opencode/opencode.json",
    ] {
        setup.write(file, "{}");
    }
    setup.set("OPENCODE_PERMISSION", "{}");
    let named = differences(&setup.load_in("project/sub", false).unwrap()).join("\n");
    assert_has(
        &named,
        &["config.json is read", "above the project", "inner folder wins", "OPENCODE_PERMISSION"],
    );
}

#[test]
fn a_denial_holds_as_people_type_it_or_is_doubted_aloud() {
    let typed = json!({ "permissions": [rule(" Shell ", "rm\u{a0}*", "Deny")] });
    assert_eq!(action(&Setup::with(typed, json!({})).load(), "build", "bash", "rm a"), Deny);
    let slips = json!({ "permissions": [rule("shell.", "*", "deny")], "policies": [rule("tool.use", "shel:rm *", "deny")] });
    let notices = Setup::with(slips, json!({})).load().notices;
    assert!(
        notices.len() == 2 && notices.iter().all(|notice| notice.contains("did you mean `shell`?")),
        "{notices:?}"
    );
}
