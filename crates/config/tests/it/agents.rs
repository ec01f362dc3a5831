use counsel_config::Action::{Allow, Ask, Deny};
use counsel_config::permission::is_withheld;
use counsel_config::remembered::{self, Remembered};
use counsel_config::{AdvisorSettings, AgentMode, Caching, Checkpoint};
use serde_json::{Value, json};

use crate::setup::{Setup, action, assert_has};

fn advising(advisor: Value) -> Value {
    json!({ "agent": { "build": { "advisor": advisor } } })
}

#[test]
fn built_in_agents_have_their_rules() {
    let config = Setup::new().load();
    for (agent, permission, pattern, expected) in [
        ("build", "bash", "ls", Allow),
        ("build", "read", "app/.env", Ask),
        ("build", "read", ".env.example", Allow),
        ("build", "external_directory", "/etc/*", Ask),
        ("plan", "edit", "main.rs", Deny),
        ("plan", "edit", ".opencode/plans/a.md", Allow),
        ("plan", "task", "general", Deny),
        ("general", "question", "*", Deny),
        ("explore", "edit", "a", Deny),
        ("explore", "read", ".env", Ask),
    ] {
        assert_eq!(action(&config, agent, permission, pattern), expected, "{agent} {permission} {pattern}");
    }
    let for_tasks: Vec<_> =
        config.agents.values().filter(|agent| agent.takes_tasks()).map(|a| &a.name).collect();
    assert_eq!(for_tasks, ["general", "explore"]);
}

#[test]
fn the_advisor_only_reads_whatever_config_allows() {
    let setup =
        Setup::with(json!({ "permission": { "*": "allow", "read": { "*.pem": "deny" } } }), json!({}));
    setup.write(
        "home/.config/opencode/agent/advisor.md",
        "---\nmodel: opus\nmode: all\npermission: allow\n---\nBe blunt.",
    );
    let config = setup.load();
    let advisor = &config.agents["advisor"];
    assert_eq!(
        (advisor.model.as_deref(), advisor.prompt.as_deref()),
        (Some("anthropic/opus"), Some("Be blunt."))
    );
    assert!(!advisor.takes_tasks() && !advisor.is_selectable());
    assert!(is_withheld(&advisor.rules, "bash") && is_withheld(&advisor.rules, "edit"));
    assert!(!is_withheld(&advisor.rules, "grep"));
}

#[test]
fn advisor_settings_merge_field_by_field() {
    let user = advising(json!({ "model": "opus", "caching": "1h", "maxUses": 9 }));
    let project = advising(json!({ "maxUses": 2, "checkpoints": ["done", "Plan", "done"], "budget": 0.1 }));
    let config = Setup::with(user.clone(), project).load();
    let expected = AdvisorSettings {
        max_uses: 2,
        caching: Some(Caching::OneHour),
        checkpoints: vec![Checkpoint::Plan, Checkpoint::Done],
        budget: "0.1".parse().ok(),
        ..AdvisorSettings::with_model("anthropic/opus")
    };
    assert_eq!(config.agents["build"].advisor, Some(expected));
    assert!(config.agents["general"].advisor.is_none() && config.untrusted.is_empty());
    assert_eq!(Setup::with(user, advising(json!(false))).load().agents["build"].advisor, None);
}

#[test]
fn wrong_advisor_settings_name_the_agent_and_the_field() {
    for (advisor, expected) in [
        (json!({ "maxUses": 1 }), "agent.build.advisor: `model` is missing"),
        (
            json!({ "model": "m", "maxTokens": 10 }),
            "agent.build.advisor.maxTokens: expected a whole number, 1024",
        ),
        (json!({ "model": "m", "maxUses": 0 }), "agent.build.advisor.maxUses"),
        (json!({ "model": "m", "budget": -1 }), "agent.build.advisor.budget"),
        (json!({ "model": "m", "transport": "x" }), "auto, native, portable"),
        (json!({ "model": "m", "caching": "2h" }), "agent.build.advisor.caching"),
        (json!({ "model": "openai/" }), "agent.build.advisor.model"),
        (json!(true), "agent.build.advisor: expected false, or an object"),
        (json!("opus"), "agent.build.advisor: expected false, or an object"),
    ] {
        assert_has(&Setup::with(json!({}), advising(advisor)).error(), &["project/opencode.json:", expected]);
    }
}

#[test]
fn remembered_models_count_only_where_config_names_none() {
    let picked = Remembered { model: Some("a/fast".into()), advisor: Some("a/wise".into()) };
    let setup = Setup::new();
    let before = setup.load();
    remembered::write(&setup.environment, &picked).unwrap();
    let config = setup.load();
    assert!(before.is_stale());
    assert_eq!(config.model, picked.model);
    assert_eq!(config.agents["build"].advisor.as_ref().unwrap().model, "a/wise");
    assert!(config.agents["explore"].advisor.is_none());

    setup.write("project/opencode.json", r#"{"model": "b/own", "agent": {"build": {"advisor": false}}}"#);
    let config = setup.load();
    assert_eq!((config.model.as_deref(), &config.agents["build"].advisor), (Some("b/own"), &None));
}

#[test]
fn with_build_disabled_the_next_able_agent_starts() {
    let agents = json!({ "build": { "disable": true }, "plan": { "disable": true }, "a": { "mode": "subagent" }, "b": {} });
    let config = Setup::with(json!({ "agent": agents }), json!({})).load();
    assert_eq!((config.default_agent.as_str(), config.agent("build")), ("b", None));
}

#[test]
fn a_markdown_agent_gives_the_same_however_it_was_typed() {
    let clean = "---\ndescription: \"Use when: asked\"\nmode: subagent\nreasoningEffort: high\n\
                 tools:\n  write: false\npermission:\n  bash:\n    \"*\": ask\n---\n\nReview it.\nWell.\n";
    let (setup, file) = (Setup::new(), "project/.opencode/agents/team/rev.md");
    setup.write(file, clean);
    let config = setup.load();
    let expected = &config.agents["team/rev"];
    assert_eq!((expected.mode, expected.prompt.as_deref()), (AgentMode::Subagent, Some("Review it.\nWell.")));
    assert_eq!(expected.options["reasoningEffort"], "high");
    assert_eq!(
        (action(&config, "team/rev", "edit", "a"), action(&config, "team/rev", "bash", "a")),
        (Deny, Ask)
    );
    for typed in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("\n{}", clean.replace("---\n", "---  \n")),
        clean.replace('"', ""),
        clean.replace('\n', "\r"),
        clean.replace("  ", "\t"),
        clean.replace("  ", "\u{a0}\u{a0}").replace(": ", ":\u{a0}"),
        clean
            .replace("mode: subagent", "Mode: Subagent # why")
            .replace("write", "Write")
            .replace("bash", "Bash"),
        clean.replace("mode:", "mode: primary\nmode:"),
    ] {
        setup.write(file, &typed);
        assert_eq!(&setup.load().agents["team/rev"], expected, "{typed}");
    }
}

#[test]
fn broken_front_matter_names_its_line() {
    let setup = Setup::new();
    for (text, expected) in [
        ("---\nmode: subagent\nsteps: many\n---\n", "a.md:3: agent.a.steps"),
        ("---\nmode: subagent\n", "a.md:1: the front matter has no closing"),
        ("---\ntools:\n  a: true\n b: false\n---\n", "a.md:4: the front matter is not valid YAML"),
    ] {
        setup.write("project/.opencode/agent/a.md", text);
        assert_has(&setup.error(), &[expected]);
    }
}
