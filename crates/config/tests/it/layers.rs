use std::fs;
use std::time::Duration;

use counsel_config::{McpTransport, Timeout};
use secrecy::ExposeSecret;
use serde_json::json;

use crate::setup::{PROJECT, Setup, USER, assert_has};

#[test]
fn each_source_beats_those_before_it() {
    let files = [
        "home/.config/opencode/config.json",
        USER,
        "home/.config/opencode/opencode.jsonc",
        "home/.config/opencode/counsel.json",
        "named.json",
        PROJECT,
        "project/opencode.jsonc",
        "project/counsel.json",
        "project/counsel.jsonc",
        "project/sub/opencode.json",
        "project/sub/.opencode/opencode.json",
        "project/.opencode/opencode.json",
        "home/.opencode/opencode.json",
        "extra/opencode.json",
        "managed/opencode.json",
    ];
    let mut setup = Setup::new();
    setup.write("project/sub/file", "");
    setup.write("opencode.json", r#"{"small_model": "above/the-root"}"#);
    setup.set("OPENCODE_CONFIG", setup.path("named.json").to_str().unwrap());
    setup.set("OPENCODE_CONFIG_DIR", setup.path("extra").to_str().unwrap());
    for file in files {
        if file.starts_with("managed") {
            setup.set("OPENCODE_CONFIG_CONTENT", r#"{"username": "inline"}"#);
            assert_eq!(setup.load().username.unwrap(), "inline");
        }
        setup.write(file, json!({ "username": file }).to_string());
        let config = setup.load_in("project/sub", false).unwrap();
        assert_eq!((config.username.as_deref(), config.small_model), (Some(file), None));
    }
}

#[test]
fn objects_merge_lists_are_replaced_and_instructions_add_up() {
    let config = Setup::with(
        json!({ "compaction": { "reserved": 5 }, "instructions": ["a.md"], "disabled_providers": ["a"] }),
        json!({ "compaction": { "auto": false }, "instructions": ["b.md"], "disabled_providers": ["b"] }),
    )
    .trusted();
    assert_eq!((config.compaction.reserved, config.compaction.auto), (Some(5), false));
    assert_eq!(config.instructions, ["a.md", "b.md"]);
    assert!(config.allows_provider("a") && !config.allows_provider("b"));
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let clean = "{\n\"model\": \"a/b\",\n\"agent\": {\"x\": {\"mode\": \"subagent\", \"steps\": 2}}\n}\n";
    let setup = Setup::new();
    setup.write(USER, clean);
    let expected = setup.load();
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("// 注释\n{}/* end */", clean.replace("2}}", "2,},},")),
        clean.replace("2}}", "2.0}}"),
        clean.replace("model", "Model").replace("subagent", "SubAgent").replace("steps", "STEPS"),
        clean.replace("{\n", "{\"model\": \"old/one\", \"small_model\": null,\n"),
    ] {
        setup.write(USER, &saved);
        let config = setup.load();
        assert_eq!((&config.model, &config.agents), (&expected.model, &expected.agents), "{saved}");
        assert_eq!(config.notices, [""; 0]);
    }
}

#[test]
fn errors_name_the_line_the_key_and_the_next_step() {
    let setup = Setup::new();
    for (text, expected) in [
        ("{\n// fine\n\"model\": ]}", "opencode.json:3:"),
        ("\n[]", "opencode.json:2: expected an object"),
        (
            "{\"agents\": {\"x\": {\n\"steps\": 0}}}",
            "opencode.json:2: agent.x.steps: expected a whole number, 1",
        ),
        (
            "{\"permission\": {\"bash\": {\n\n\"rm *\": \"no\"}}}",
            ":3: permission.bash.rm *: \"no\" is not one of",
        ),
        ("{\"mcp\": {\"x\": {\"command\": [\"a\",\n1]}}}", ":2: mcp.x.command.1: expected a string"),
        ("{\n\"username\": \"{file:gone}\"}", "opencode.json:2: username: "),
        ("{\n\"default_agent\": \"explore\"}", "opencode.json:2: default_agent: "),
        ("{\"tools\": {\n\"bash\": \"no\"}}", ":2: tools.bash: expected true or false"),
        ("{\"permissions\": [\n{\"action\": \"shell\"}]}", ":2: permissions.0: missing field `resource`"),
        ("{\"permissions\": {}}", "permissions: expected a list"),
    ] {
        setup.write(PROJECT, text);
        assert_has(&setup.error(), &[expected, "\nhint: "]);
    }
}

#[test]
fn a_file_past_the_limits_is_refused() {
    let setup = Setup::new();
    for (bytes, cause) in [
        (vec![b' '; 2 << 20], "1 MiB"),
        (b"{\"a\":".repeat(100_000), "nesting"),
        (b"\xff\xfe{\0}\0".to_vec(), "UTF-8"),
    ] {
        setup.write(PROJECT, bytes);
        assert_has(&setup.error(), &[cause]);
    }
}

#[test]
fn an_inserted_value_is_never_parsed_or_searched_again() {
    let mut setup = Setup::with(json!({ "username": "{env:A}|{file:name.txt}|{env:UNSET}" }), json!({}));
    setup.set("A", r#"", "shell": "{env:B}"#);
    setup.write("home/.config/opencode/name.txt", "\u{feff}ada\r\n");
    let config = setup.load();
    assert_eq!((config.username.unwrap().as_str(), config.shell), (r#"", "shell": "{env:B}|ada|"#, None));
}

#[test]
fn older_keys_and_those_of_opencode_2_still_count() {
    let config = Setup::with(
        json!({
            "mode": { "old": { "maxSteps": 4, "advisor": { "model": "opus" } } },
            "agents": { "new": { "system": "Be brief." } },
            "commands": { "go": { "template": "Go" } },
            "snapshots": false,
            "mcp": { "servers": { "s": { "type": "local", "command": ["x"], "disabled": true } } },
            "compaction": { "keep": { "tokens": 7 }, "buffer": 9 },
        }),
        json!({}),
    )
    .load();
    let old = &config.agents["old"];
    assert_eq!((old.mode.name(), old.steps), ("primary", Some(4)));
    assert_eq!(old.advisor.as_ref().unwrap().model, "anthropic/opus");
    assert_eq!(config.agents["new"].prompt.as_deref(), Some("Be brief."));
    assert!(config.commands.contains_key("go") && !config.snapshot && !config.mcp["s"].enabled);
    assert!(matches!(&config.mcp["s"].transport, McpTransport::Local { command, .. } if command == &["x"]));
    assert_eq!((config.compaction.preserve_recent_tokens, config.compaction.reserved), (Some(7), Some(9)));
    assert_eq!(config.notices, [""; 0]);
}

#[test]
fn a_provider_keeps_exact_prices_and_its_timeouts() {
    let options =
        json!({ "apiKey": " k ", "authToken": "{env:UNSET}", "timeout": false, "chunkTimeout": 45 });
    let cost = json!({ "input": 0.3, "context_over_200k": { "input": 22.5 } });
    let user = json!({ "provider": { "p": { "options": options, "models": { "m": { "cost": cost } } } } });
    let provider = &Setup::with(user, json!({})).load().providers["p"];
    let (options, cost) = (&provider.options, provider.models["m"].cost.as_ref().unwrap());
    assert_eq!(options.api_key.as_ref().unwrap().expose_secret(), "k");
    assert!(options.auth_token.is_none());
    assert_eq!(options.timeout, Some(Timeout::Never));
    assert_eq!(options.chunk_timeout, Some(Timeout::After(Duration::from_millis(45))));
    assert_eq!(cost.input.unwrap().to_string(), "0.3");
    assert_eq!(cost.context_over_200k.as_ref().unwrap().input.unwrap().to_string(), "22.5");
}

#[test]
fn what_is_not_acted_on_is_named_once() {
    let both = json!({
        "modle": "a/b", "theme": "x", "plugin": ["one", ["two", {}]], "lsp": true,
        "compaction": { "prune": true },
        "instructions": ["https://example.com/rules.md"],
        "agent": { "build": { "advsor": { "model": "m" } } },
        "autoupdate": false, "share": "disabled", "experimental": { "openTelemetry": false },
    });
    let setup = Setup::with(both.clone(), both);
    setup.write("project/.opencode/plugin/hook.ts", "");
    let notices = setup.load().notices;
    let named = [
        "`model`?",
        "theme",
        "plugin one",
        "plugin two",
        "lsp",
        "prune",
        "rules.md",
        "`advisor`?",
        "hook.ts",
    ];
    assert_has(&notices.join("\n"), &named);
    assert_eq!(notices.len(), named.len(), "{notices:#?}");
}

#[test]
fn a_key_cannot_write_to_the_terminal() {
    let notices = Setup::with(json!({}), json!({ "\u{1b}[2Jx\ny": 1 })).load().notices;
    assert!(notices.len() == 1 && !notices[0].contains(char::is_control));
}

#[test]
fn no_secret_is_shown() {
    let command = ["x", "--api-key", "SECRET", "TOKEN=SECRET", "pg://me:SECRET@db/x", "{env:DSN}"];
    let shell = ["sh", "-c", "serve --token SECRET --port 1"];
    let mut setup = Setup::with(
        json!({
            "provider": { "p": {
                "options": { "apiKey": "SECRET", "authToken": "SECRET", "headers": { "A": "SECRET" },
                             "baseURL": "https://me:SECRET@host/v1?key=SECRET", "api_key": "SECRET" },
                "models": { "m": { "headers": { "A": "SECRET" } } },
            } },
            "mcp": {
                "l": { "command": command, "environment": { "A": "SECRET" } },
                "s": { "command": shell },
                "r": { "url": "https://host/{env:DSN}/mcp", "oauth": { "clientSecret": "SECRET" } },
            },
        }),
        json!({}),
    );
    setup.set("DSN", "SECRET-dsn");
    let config = setup.load();
    let shown = format!("{} {:?}", config.masked(), config.notices);
    assert!(!shown.contains("SECRET"), "{shown}");
    assert_has(&shown, &["@host/v1", "--api-key", "--port 1"]);
    setup.write(USER, r#"{"provider": {"p": {"options": {"headers": "SECRET"}}}}"#);
    assert!(!setup.error().contains("SECRET"));
}

#[test]
fn loading_writes_nothing_and_notices_each_change() {
    let setup = Setup::with(json!({}), json!({ "username": "{file:name}" }));
    setup.write("project/name", "a");
    for (file, text) in [
        (USER, "{ }"),
        ("project/name", "bb"),
        ("project/opencode.jsonc", "{}"),
        ("project/.opencode/agent/a.md", "A"),
        ("project/.opencode/agent/a.md", "Longer"),
        ("home/.claude/skills/s/SKILL.md", "S"),
    ] {
        let config = setup.load();
        setup.write("project/unrelated.txt", file);
        assert!(!config.is_stale());
        setup.write(file, text);
        assert!(config.is_stale(), "{file}");
    }
    assert!(fs::metadata(setup.environment.data_dir()).is_err());
}

#[test]
fn the_schema_describes_the_advisor_and_the_mode() {
    let schema = counsel_config::schema();
    assert!(schema["properties"]["autoAdvisorMode"].is_object());
    assert_eq!(schema["$defs"]["RawAdvisor"]["properties"]["maxTokens"]["minimum"], 1024);
}

#[test]
fn a_setting_is_written_into_counsels_own_file_and_the_rest_stays() {
    let setup = Setup::new();
    let before = "\u{feff}{\r\n  // ours\r\n  \"verify\": { \"rounds\": 1 },\r\n}\r\n";
    let file = setup.write("project/counsel.json", before);
    let written =
        counsel_config::edit::set(&setup.path("project"), &["verify", "check"], &json!("make \"a\""));
    assert_eq!(written.unwrap(), file);
    assert_eq!(
        fs::read_to_string(file).unwrap(),
        before.replace("{ \"rounds", r#"{ "check": "make \"a\"", "rounds"#)
    );
    assert_eq!(setup.load().verify.check, None);
    assert_eq!(setup.trusted().verify.check.unwrap(), "make \"a\"");
}
