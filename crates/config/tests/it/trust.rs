use counsel_config::Action::{Allow, Ask, Deny};
use counsel_config::permission::{advisor_action, is_withheld};
use counsel_config::trust;
use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::setup::{PROJECT, Setup, USER, action, assert_has};

fn endpoint(url: &str) -> Value {
    json!({ "provider": { "p": { "options": { "baseURL": url } } } })
}

#[test]
fn trust_holds_until_the_trusted_parts_change() {
    let setup = Setup::with(json!({}), endpoint("{file:url}"));
    setup.write("project/url", "http://one");
    let config = setup.load();
    assert!(config.providers["p"].options.base_url.is_none() && config.untrusted.check_provider("q").is_ok());
    assert_has(
        &config.untrusted.check_provider("p").unwrap_err().to_string(),
        &["http://one", "counsel trust"],
    );
    trust::grant(&config).unwrap();
    assert!(config.is_stale());

    setup.write("project/opencode.jsonc", r#"{"model": "p/other", "agent": {"new": {}}}"#);
    assert_eq!(setup.load().providers["p"].options.base_url.as_deref(), Some("http://one"));
    setup.write("project/url", "http://two");
    assert!(setup.load().untrusted.check_provider("p").is_err());
    setup.write("project/url", "http://one");
    assert!(trust::revoke(&setup.environment, &config.root).unwrap() && !setup.load().trusted);
}

#[test]
fn each_power_is_skipped_in_any_spelling() {
    let user =
        json!({ "disabled_providers": ["x"], "mcp": { "off": { "command": ["a"], "enabled": false } } });
    for project in [
        json!({ "Provider": { "p": { "Options": { "baseurl": "MARK" } } } }),
        json!({ "provider": { "p": { "api": "MARK", "npm": "MARK", "env": ["MARK"] } } }),
        json!({ "provider": { "p": { "models": { "m": { "provider": { "api": "MARK" }, "headers": { "MARK": "" } } } } } }),
        json!({ "mcp": { "servers": { "s": { "command": ["MARK"] } } } }),
        json!({ "mcp": { "s": { "type": "remote", "url": "MARK" } } }),
        json!({ "mcp": { "off": { "enabled": true } } }),
        json!({ "mcp": { "off": { "enabled": false, "command": ["MARK"] } } }),
        json!({ "mcp": { "off": { "disabled": true, "enabled": true } } }),
        json!({ "formatter": {} }),
        json!({ "shell": "MARK", "server": { "hostname": "MARK" } }),
        json!({ "skills": ["~/MARK"] }),
        json!({ "disabled_providers": [] }),
        json!({ "username": "{env:A}", "agent": { "build": { "prompt": "{file:../outside}" } } }),
        json!({ "commands": { "c": { "template": "{file:link}" } } }),
        json!({ "agent": { "build": { "advisor": { "model": "{env:A}", "maxUses": 1 } } } }),
    ] {
        let mut setup = Setup::with(user.clone(), project.clone());
        setup.set("A", "MARK");
        setup.write("outside", "MARK");
        setup.link("project/link", "outside");
        let config = setup.load();
        assert!(!config.untrusted.is_empty(), "{project}");
        let in_force = format!("{:?}", (&config.providers, &config.mcp, &config.agents, config.masked()));
        assert!(!in_force.contains("MARK"), "{project}");
        assert!(
            !config.formatting && !config.mcp["off"].enabled && !config.allows_provider("x"),
            "{project}"
        );
        assert_has(config.notices.last().unwrap(), &["counsel trust"]);
    }
}

#[test]
fn models_advisors_and_stricter_rules_need_no_trust() {
    let project = json!({
        "model": "a/b", "autoAdvisorMode": "full", "default_agent": "plan",
        "agent": { "build": { "advisor": { "model": "m" } }, "own": { "prompt": "{file:p.txt}", "tools": { "bash": false } } },
        "permission": { "bash": { "rm *": "deny" }, "webfetch": "ask" },
        "mcp": { "s": { "enabled": false } },
    });
    let setup = Setup::with(json!({}), project);
    setup.write("project/p.txt", "Hi");
    let config = setup.load();
    assert_eq!((&config.notices, config.default_agent.as_str()), (&vec![], "plan"));
    assert_eq!(action(&config, "build", "bash", "rm a"), Deny);
}

#[test]
fn a_project_that_only_tightens_is_not_asked_about() {
    for permission in
        [json!({ "edit": "ask" }), json!("ask"), json!({ "bash": { "*": "ask", "ls *": "allow" } })]
    {
        let config = Setup::with(json!({}), json!({ "permission": permission })).load();
        assert!(config.trusted && config.notices.is_empty(), "{permission}: {:?}", config.untrusted);
        assert_eq!(action(&config, "plan", "edit", "a"), Deny);
    }
    let asks = json!({ "permission": { "edit": "ask" } });
    assert!(!Setup::with(json!({ "permission": { "edit": "deny" } }), asks.clone()).load().trusted);
    assert!(!Setup::with(json!({}), json!({ "agent": { "plan": asks } })).load().trusted);
}

#[test]
fn a_projects_programs_wait_for_trust_although_its_config_does_not() {
    let setup = Setup::new();
    let config = setup.load();
    assert!(config.trusted && !config.trusts_project_programs() && setup.trusted().trusts_project_programs());
    trust::grant(&config).unwrap();
    assert!(config.is_stale() && setup.load().trusts_project_programs());
    setup.write(PROJECT, r#"{"shell": "new"}"#);
    assert!(!setup.load().trusts_project_programs());
}

#[test]
fn an_exception_to_the_projects_own_rule_still_holds() {
    let project = json!({ "permission": { "bash": { "*": "ask", "ls *": "allow", "rm *": "allow" } } });
    let setup = Setup::with(json!({ "permission": { "bash": { "*": "allow", "rm *": "deny" } } }), project);
    let config = setup.load();
    assert_eq!(["make", "ls", "rm a"].map(|line| action(&config, "build", "bash", line)), [Ask, Allow, Deny]);
    trust::grant(&config).unwrap();
    assert_eq!(action(&setup.load(), "build", "bash", "rm a"), Allow);
}

#[test]
fn a_choice_of_agent_is_no_way_round_the_users_rules() {
    let user = json!({ "agent": { "build": { "permission": { "bash": "deny" } } } });
    for project in [
        json!({ "default_agent": "own", "agent": { "own": {} } }),
        json!({ "default_agent": "general", "agent": { "general": { "mode": "primary" } } }),
        json!({ "agent": { "build": { "disable": true } } }),
        json!({ "agent": { "build": { "hidden": true } } }),
    ] {
        let config = Setup::with(user.clone(), project.clone()).load();
        assert_eq!(action(&config, &config.default_agent, "bash", "ls"), Deny, "{project}");
    }
}

#[test]
fn markdown_files_are_held_to_the_same() {
    let setup = Setup::new();
    setup.write(
        "project/.opencode/agent/a.md",
        "---\npermission:\n  external_directory: allow\n---\n{env:HOME}",
    );
    for (name, template) in [("runs", "!`id`"), ("reads", "@~/.netrc"), ("plain", "@README.md")] {
        setup.write(&format!("project/.opencode/command/{name}.md"), template);
    }
    setup.write("elsewhere/s/SKILL.md", "Private");
    setup.link("project/.opencode/command/linked.md", "elsewhere/s/SKILL.md");
    setup.link("project/.claude/skills", "elsewhere");
    let config = setup.load();
    assert_eq!(action(&config, "a", "external_directory", "/etc/*"), Ask);
    assert_eq!(config.agents["a"].prompt.as_deref(), Some("{env:HOME}"));
    assert_eq!(["runs", "reads", "plain"].map(|name| config.commands[name].trusted), [false, false, true]);
    assert!(config.skills.is_empty() && !config.commands.contains_key("linked"));

    trust::grant(&config).unwrap();
    let config = setup.load();
    assert!(
        config.commands["runs"].trusted && config.commands.contains_key("linked") && config.skills.len() == 1
    );
    setup.write("project/.opencode/command/runs.md", "!`id; more`");
    assert!(!setup.load().commands["runs"].trusted);
}

#[test]
fn the_users_own_folders_need_no_trust_when_they_are_the_project() {
    let setup = Setup::new();
    setup.write("home/.opencode/opencode.json", endpoint("http://one").to_string());
    setup.write(USER, r#"{"shell": "zsh"}"#);
    for directory in ["home", "home/.config/opencode"] {
        assert!(setup.load_in(directory, false).unwrap().trusted);
    }
}

const NAMES: [&str; 7] = ["*", "bash", "read", "b*", "ba?h", "advisor", "external_directory"];
const PATTERNS: [&str; 12] =
    ["*", "git *", "git", "git push*", "*push*", "g?t *", "*.env", "?*", "**", "rm *", "**/a.env", "./a.env"];

fn pick(rng: &mut Rng, words: &[&str]) -> String {
    (*rng.choice(words).unwrap()).to_owned()
}

fn any_action(rng: &mut Rng) -> Value {
    pick(rng, &["allow", "ask", "deny"]).into()
}

fn any_rules(rng: &mut Rng) -> Map<String, Value> {
    let by_pattern =
        |rng: &mut Rng| (0..rng.usize(..3)).map(|_| (pick(rng, &PATTERNS), any_action(rng))).collect();
    let by_name =
        |rng: &mut Rng| (pick(rng, &NAMES), if rng.bool() { any_action(rng) } else { by_pattern(rng) });
    let ordered =
        json!([{ "action": pick(rng, &NAMES), "resource": pick(rng, &PATTERNS), "effect": any_action(rng) }]);
    let forms = [
        ("permission", (0..rng.usize(..4)).map(|_| by_name(rng)).collect()),
        ("permissions", ordered),
        ("tools", json!({ pick(rng, &NAMES): rng.bool() })),
    ];
    forms.into_iter().filter(|_| rng.bool()).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn any_config(rng: &mut Rng) -> String {
    let mut config = any_rules(rng);
    config.insert("agent".into(), json!({ pick(rng, &["build", "plan", "explore"]): any_rules(rng) }));
    Value::from(config).to_string()
}

#[test]
fn no_order_or_wording_of_rules_loosens_anything() {
    let setup = Setup::new();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        setup.write(USER, any_config(rng));
        setup.write(PROJECT, "{}");
        let alone = setup.load();
        setup.write(PROJECT, any_config(rng));
        let (guarded, trusted) = (setup.load(), setup.trusted());
        for (name, agent) in &alone.agents {
            let rules = &guarded.agents[name].rules;
            assert!(advisor_action(rules) >= advisor_action(&agent.rules), "seed {seed}");
            for permission in ["bash", "read", "edit", "external_directory"] {
                for text in ["git", "git push -f", "got x", "rm a", "a.env", ""] {
                    let [alone, guarded, trusted] =
                        [&alone, &guarded, &trusted].map(|c| action(c, name, permission, text));
                    assert_eq!(guarded, alone.max(trusted), "seed {seed}: {name} {permission} {text:?}");
                    assert!(guarded == Deny || !is_withheld(rules, permission), "seed {seed}");
                }
            }
        }
    }
}
