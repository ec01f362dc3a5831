use std::fs;

use counsel_testkit::*;

use super::advising;

const SETTINGS: &str = r#"{
  // Mine
  "permissions": { "allow": ["mcp__counsel__advisor"] },
  "hooks": {
    "PostToolUse": [],
    "Stop": [
      { "hooks": [{ "type": "command", "command": "say done" }] }
    ]
  }
}
"#;
const TOML: &str = "# Mine\r\nmodel = \"x\"\r\n\r\n[mcp_servers.other]\r\ncommand = \"other\" # too\r\n";

#[test]
fn install_adds_once_and_uninstall_restores() {
    for (host, file, before, added) in [
        ("claude", ".claude/settings.json", SETTINGS, "advisor hook"),
        ("claude", ".claude.json", "\u{feff}{\r\n  \"userID\": \"u\"\r\n}", "alwaysLoad"),
        ("codex", ".codex/config.toml", TOML, "omit_tools_from"),
        ("codex", ".codex/hooks.json", "{}\n", "PreToolUse"),
        (
            "opencode",
            ".config/opencode/opencode.jsonc",
            "{\n  // Mine\n  \"theme\": \"x\",\n}\n",
            "\"serve\"",
        ),
    ] {
        let app = advising();
        app.configure(json!({ "agent": { "advisor": { "model": LARGE } } }));
        let path = app.write(app.home.join(file), before);
        app.counsel(["advisor", "install", host, "--dry-run"]).ok().prints("would add");
        assert_eq!(app.read(&path), before);

        app.counsel(["advisor", "install", host]).ok().prints(file);
        let once = app.read(&path);
        assert_has(&once, added);
        app.counsel(["advisor", "install", host]).ok().prints("Nothing was changed");
        assert_eq!(app.read(&path), once);
        app.counsel(["doctor"]).prints("counsel is installed");

        app.counsel(["advisor", "uninstall", host]).ok().prints("removed");
        assert_eq!(app.read(&path), before, "{file}");
    }
}

#[test]
fn files_that_install_made_go_again() {
    let app = advising();
    app.counsel(["advisor", "install", "codex"]).ok().prints("/hooks");
    app.counsel(["advisor", "uninstall", "codex"]).ok();
    assert_eq!(fs::read_dir(app.home.join(".codex")).unwrap().count(), 0);
}

#[test]
fn codex_passes_on_the_advisors_key_by_name() {
    let app = advising();
    app.configure_user(
        json!({ "agent": { "advisor": { "model": "openai/gpt-5.5" } }, "username": "{env:WHO}" }),
    );
    app.command(["advisor", "install", "codex"]).env("OPENAI_API_KEY", "secret-value").output().ok();
    let settings = app.read(app.home.join(".codex/config.toml"));
    assert!(
        settings.contains("\"OPENAI_API_KEY\"")
            && settings.contains("\"WHO\"")
            && !settings.contains("secret-value")
    );
}

#[test]
fn counsel_does_not_start_its_own_server() {
    let app = advising();
    app.counsel(["advisor", "install", "opencode"]).ok();
    app.counsel(["mcp", "list"]).ok().omits("advisor serve");
}

#[test]
fn nothing_changes_where_settings_are_broken_or_the_name_is_taken_or_there_is_no_advisor() {
    for (text, cause) in [
        ("{broken", "not valid JSON"),
        (r#"{"mcpServers": {"counsel": {"command": "law"}}}"#, "another MCP server"),
        (
            r#"{"mcpServers": {"counsel": {"command": "op", "args": ["counsel", "advisor", "serve"]}}}"#,
            "another MCP",
        ),
    ] {
        let app = advising();
        let path = app.write(app.home.join(".claude.json"), text);
        app.counsel(["advisor", "install", "claude"]).exits(1).reports(".claude.json").reports(cause);
        assert!(app.read(path) == text && !app.exists(app.home.join(".claude")));
    }
    let app = app!();
    app.counsel(["advisor", "install", "claude"]).exits(1).reports("agent.advisor.model");
    assert!(!app.exists(app.home.join(".claude")));
}
