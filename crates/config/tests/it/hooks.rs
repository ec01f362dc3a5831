use std::time::Duration;

use counsel_config::{Config, Hook, HookEvent, trust, worktree};
use serde_json::{Value, json};

use crate::setup::{Setup, assert_has};

fn stopping(command: &str) -> Value {
    json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": command }] }] } })
}

fn commands(config: &Config) -> Vec<&str> {
    config.hooks.iter().map(|hook| hook.command.as_str()).collect()
}

#[test]
fn hooks_add_up_and_a_projects_wait_for_trust() {
    let setup = Setup::with(stopping("mine"), stopping("theirs"));
    let config = setup.load();
    assert_eq!(commands(&config), ["mine"]);
    assert_has(&config.untrusted.parts[0].to_string(), &["hooks.Stop runs `theirs`"]);
    assert_eq!(commands(&setup.trusted()), ["mine", "theirs"]);
}

#[test]
fn what_cannot_run_is_named() {
    let group =
        json!([{ "matcher": "*", "hooks": [{ "command": "a", "timeout": 1.5 }, { "type": "prompt" }] }]);
    let config =
        Setup::with(json!({ "hooks": { "pretooluse": group, "PreCompact": group } }), json!({})).load();
    let timeout = Duration::from_millis(1500);
    assert_eq!(
        config.hooks,
        [Hook {
            event: HookEvent::PreToolUse,
            matcher: None,
            command: "a".into(),
            timeout,
            is_conditional: false
        }]
    );
    assert_has(&config.notices.join("\n"), &["\"prompt\" is skipped", "hooks.PreCompact is skipped"]);
    let flat = json!({ "hooks": { "Stop": [{ "command": "a" }] } });
    assert_has(&Setup::with(flat, json!({})).error(), &["hooks.Stop.0: missing field `hooks`"]);
}

#[test]
fn claude_codes_hooks_run_on_request_but_for_counsels_own() {
    for (user, project) in
        [(json!({ "hooksFrom": ["claude"] }), json!({})), (json!({}), json!({ "hooksFrom": ["claude"] }))]
    {
        let setup = Setup::with(user.clone(), project);
        setup.write("home/.claude/settings.json", stopping("home").to_string());
        setup.write("project/.claude/settings.json", stopping("project").to_string());
        setup.write("project/.claude/settings.local.json", stopping("/bin/counsel advisor hook").to_string());
        let config = setup.load();
        assert_eq!(commands(&config).len(), usize::from(user != json!({})));
        trust::grant(&config).unwrap();
        assert_eq!(commands(&setup.load()), ["home", "project"]);
        setup.write("project/.claude/settings.json", stopping("changed").to_string());
        assert!(!commands(&setup.load()).contains(&"changed"));
    }
}

#[test]
fn claude_codes_hooks_are_offered_and_a_broken_file_stops_nothing() {
    let setup = Setup::new();
    let file = setup.write("home/.claude/settings.json", stopping("home").to_string());
    assert_eq!((setup.load().hooks, setup.load().hooks_on_offer()), (vec![], vec![file]));
    setup.write("home/.config/opencode/counsel.json", r#"{"hooksFrom": ["claude"]}"#);
    setup.write("home/.claude/settings.json", "{broken");
    assert_has(&setup.load().notices[0], &["settings.json:1", "skipped"]);
}

#[test]
fn disable_all_hooks_in_any_file_stops_the_projects_and_only_the_users_file_stops_the_users() {
    for (file, left) in [
        ("home/.claude/settings.json", &[][..]),
        ("project/.claude/settings.json", &["home"]),
        ("project/.claude/settings.local.json", &["home"]),
    ] {
        let setup = Setup::new();
        setup.write("home/.claude/settings.json", stopping("home").to_string());
        setup.write("project/.claude/settings.json", stopping("project").to_string());
        let mut off = stopping("switched off");
        off["disableAllHooks"] = true.into();
        setup.write(file, off.to_string());
        assert_eq!(setup.load().hooks_on_offer().len(), left.len(), "{file}");

        setup.write("home/.config/opencode/counsel.json", r#"{"hooksFrom": ["claude"]}"#);
        assert_eq!(commands(&setup.trusted()), left, "{file}");
    }
}

#[test]
fn disable_all_hooks_in_an_untracked_file_holds_in_a_worktree() {
    let setup = Setup::with(json!({ "hooksFrom": ["claude"] }), json!({}));
    worktree::make_home(&setup.environment, &setup.path("project")).unwrap();
    let folder = worktree::home(&setup.environment, &setup.path("project")).join("fix").display().to_string();
    setup.write(&format!("{folder}/.git"), "");
    setup.write(&format!("{folder}/.claude/settings.json"), stopping("project").to_string());
    assert_eq!(commands(&setup.load_in(&folder, true).unwrap()), ["project"]);

    setup.write("project/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);

    assert_eq!(setup.load_in(&folder, true).unwrap().hooks, []);
}

#[test]
fn a_command_that_was_copied_from_a_web_page_gets_plain_spaces_outside_its_quotes() {
    let copied = "grep\u{a0}-c\u{a0}'\u{a0}'";
    let mut user = stopping(copied);
    user["verify"] = json!({ "check": copied });
    let config = Setup::with(user, json!({})).load();
    assert_eq!(commands(&config), ["grep -c '\u{a0}'"]);
    assert_eq!(config.verify.check.as_deref(), Some("grep -c '\u{a0}'"));
}
