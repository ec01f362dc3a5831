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
    let picked =
        Remembered { model: Some("a/fast".into()), advisor: Some("a/wise".into()), ..Remembered::default() };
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
fn a_broken_agent_is_named_with_its_line_and_cannot_be_used() {
    let setup = Setup::with(json!({ "agent": { "a": { "description": "Also in JSON" } } }), json!({}));
    for (text, expected) in [
        ("---\nmode: subagent\nsteps: many\n---\n", ["a.md:3: the agent a is skipped", "agent.a.steps"]),
        ("---\nmode: subagent\n", ["a.md:1: the agent a is skipped", "no closing"]),
        ("---\ntools:\n  a: true\n b: false\n---\n", ["a.md:4: the agent a is skipped", "not valid YAML"]),
        ("---\ntools: [Read, {Bash: false}]\n---\n", ["the agent a is skipped", "allowedTools"]),
    ] {
        setup.write("project/.opencode/agent/a.md", text);
        let config = setup.load();
        assert_has(&config.notices.join("\n"), &expected);
        assert!(config.agent("a").is_none());
    }
}

#[test]
fn no_session_starts_with_an_agent_whose_file_is_broken() {
    let setup = Setup::new();
    setup.write("project/.opencode/agent/build.md", "---\npermission:\n  edit: never\n---\n");
    assert_has(&setup.error(), &["build.md:3", "permission.edit"]);
}

#[test]
fn front_matter_is_read_where_people_put_it_or_else_named() {
    let (setup, file) = (Setup::new(), "project/.opencode/agent/a.md");
    let fields = "permission:\n  edit: deny";
    for text in [
        format!("<!-- A\nnote -->\n---\n{fields}\n---\nLook."),
        format!("# Title\n\n---\n{fields}\n---\nLook."),
        format!("```markdown\n---\n{fields}\n---\nLook.\n```\n"),
        format!("```yaml\n{fields}\n```\nLook."),
        format!("—\n{fields}\n—\nLook."),
        format!("----\n{fields}\n--\nLook."),
    ] {
        setup.write(file, &text);
        let config = setup.load();
        assert_eq!(action(&config, "a", "edit", "x"), Deny, "{text}");
        assert_eq!(config.agents["a"].prompt.as_deref(), Some("Look."), "{text}");
    }
    for text in [format!("Here is the agent:\n---\n{fields}\n---\nLook."), format!("{fields}\n---\nLook.")] {
        setup.write(file, &text);
        assert_has(&setup.load().notices.join("\n"), &["a.md:", "looks like front matter"]);
    }
    setup.write(file, "# Title\n\n---\n\nNote: be brief.\n\n---\nLook.");
    let config = setup.load();
    assert!(config.notices.is_empty() && config.agents["a"].prompt.as_ref().unwrap().contains("be brief"));
}

#[test]
fn a_list_of_tools_only_takes_tools_away() {
    let setup = Setup::with(json!({ "permission": { "grep": "ask" } }), json!({}));
    for tools in [
        "tools: Read, Grep, Bash(git diff:*), mcp__db__query",
        "tools: [read, grep, \"Bash(git diff *)\", mcp__db]",
        "Tools:\n  - Read\n  - Grep\n  - Bash(git log, git diff *)\n  - db_query",
        "allowed-tools: Read Grep Bash(git diff:*) mcp__db__query",
    ] {
        setup.write("project/.opencode/agent/a.md", format!("---\n{tools}\nmodel: inherit\n---\nLook."));
        let config = setup.load();
        let calls = [
            ("read", "a"),
            ("read", ".env"),
            ("grep", "x"),
            ("bash", "git diff a"),
            ("bash", "rm a"),
            ("db_query", "*"),
        ];
        assert_eq!(
            calls.map(|(permission, text)| action(&config, "a", permission, text)),
            [Allow, Ask, Ask, Allow, Deny, Allow],
            "{tools}"
        );
        assert!(
            is_withheld(&config.agents["a"].rules, "edit") && !is_withheld(&config.agents["a"].rules, "bash")
        );
        assert_eq!((&config.notices, &config.agents["a"].model), (&vec![], &None), "{tools}");
    }
}

#[test]
fn other_ways_to_forbid_edits_are_understood() {
    let setup = Setup::new();
    for field in [
        "disallowedTools: Write, Edit",
        "permissions:\n  write: deny\n  edit: allow",
        "permissions:\n  read: true\n  write: false",
        "permissionMode: plan",
        "tools: []",
    ] {
        setup.write("project/.opencode/agent/a.md", format!("---\n{field}\n---\nLook."));
        assert_eq!(action(&setup.load(), "a", "edit", "x"), Deny, "{field}");
    }
}

#[test]
fn an_agent_and_its_advisor_have_fallbacks() {
    let advisor = json!({ "model": "opus", "repair": true, "fallback": ["sonnet", "b/wise"] });
    let config =
        Setup::with(json!({ "agent": { "build": { "fallback": "a/next", "advisor": advisor } } }), json!({}))
            .load();
    let build = &config.agents["build"];
    let advisor = build.advisor.as_ref().unwrap();
    assert_eq!(build.fallback, ["a/next"]);
    assert_eq!(advisor.fallback, ["anthropic/sonnet", "b/wise"]);
    assert!(advisor.repair && build.options.is_empty());
}
