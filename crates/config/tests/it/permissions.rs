use counsel_config::Action::{Allow, Ask, Deny};
use counsel_config::permission::{advisor_action, evaluate, is_withheld, matches};
use serde_json::{Value, json};

use crate::setup::{Setup, action, assert_has};

fn build_rules(permission: Value) -> Vec<counsel_config::Rule> {
    Setup::with(json!({ "permission": permission }), json!({})).load().agents["build"].rules.clone()
}

#[test]
fn wildcards_match_as_opencodes_do() {
    for (pattern, text, expected) in [
        ("*.env", "a/b/.env", true),
        ("git *", "git", true),
        ("git *", "gitk", false),
        ("a?c", "aéc", true),
        ("a?c", "ac", false),
        ("rm *", "rm a\nb", true),
        ("[a].+", "a.x", false),
        ("*a*b", "xaxbxb", true),
    ] {
        assert_eq!(matches(pattern, text), expected, "{pattern} {text}");
    }
    assert!(!matches(&("*a".repeat(200) + "b"), &"a".repeat(5000)));
}

#[test]
fn the_last_match_wins_and_keys_keep_their_first_place() {
    let setup = Setup::with(
        json!({ "permission": { "bash": { "*": "allow", "git *": "ask" }, "external_directory": { "~/x/*": "allow" } } }),
        json!({ "permission": { "bash": { "git status": "allow", "*": "deny" }, "edit": "allow" } }),
    );
    let config = setup.trusted();
    assert_eq!(
        ["ls", "git push", "git status"].map(|line| action(&config, "build", "bash", line)),
        [Deny, Ask, Allow]
    );
    assert_eq!(action(&config, "plan", "edit", "a"), Allow);
    assert_eq!(
        action(&config, "build", "external_directory", setup.path("home/x/y").to_str().unwrap()),
        Allow
    );
}

#[test]
fn only_a_tool_denied_for_every_pattern_is_withheld() {
    let rules = build_rules(json!({
        "edit": { "*": "deny", "*.md": "allow" }, "bash": { "*": "deny", "rm *": "deny" }, "mcp_*": "deny",
    }));
    assert_eq!(
        ["edit", "bash", "mcp_x", "read"].map(|name| is_withheld(&rules, name)),
        [false, true, true, false]
    );
}

#[test]
fn a_wildcard_ask_does_not_apply_to_the_advisor() {
    for (permission, expected) in [
        (json!("ask"), Allow),
        (json!("deny"), Deny),
        (json!({ "advisor": "ask" }), Ask),
        (json!({ "advisor": "deny", "*": "ask" }), Deny),
    ] {
        assert_eq!(advisor_action(&build_rules(permission)), expected);
    }
}

#[test]
fn an_explicit_permission_beats_tools() {
    let user = json!({ "permission": { "bash": "ask" } });
    let config = Setup::with(user, json!({ "tools": { "bash": true, "write": false } })).trusted();
    assert_eq!((action(&config, "build", "bash", "ls"), action(&config, "build", "edit", "a")), (Ask, Deny));
}

#[test]
fn opencode_2_rules_take_their_layers_place_in_the_order() {
    let ordered = json!([
        { "action": "shell", "resource": "git *", "effect": "deny" },
        { "action": "subagent", "resource": "*", "effect": "ask" },
    ]);
    let mut setup =
        Setup::with(json!({ "permission": { "bash": "ask" } }), json!({ "permissions": ordered }));
    setup.set("OPENCODE_PERMISSION", r#"{"bash": {"git log": "allow"}}"#);
    let config = setup.trusted();
    assert_eq!(
        ["ls", "git push", "git log"].map(|line| action(&config, "build", "bash", line)),
        [Ask, Deny, Allow]
    );
    assert_eq!(action(&config, "build", "task", "general"), Ask);
}

#[test]
fn a_rule_that_would_judge_no_call_is_named() {
    let notices = |permission| Setup::with(json!({ "permission": permission }), json!({})).load().notices;
    let in_vain = notices(json!({ "write": "deny", "web_fetch": "ask" }));
    assert_has(&in_vain.join("\n"), &["permission.write has no effect", "did you mean `webfetch`?"]);
    let sound =
        json!({ "edit": "deny", "write": "deny", "patch": "allow", "task_*": "ask", "db_query": "ask" });
    assert_eq!(notices(sound), [""; 0]);
}

#[test]
fn allowing_the_whole_project_by_its_path_allows_nothing_outside_it() {
    let rules = build_rules(json!({ "edit": { "*": "ask", "./*": "allow" } }));
    assert_eq!(evaluate(&rules, "edit", "/etc/hosts"), Ask);
}

#[test]
fn a_rule_holds_for_the_tools_of_a_server_whose_name_starts_with_a_digit() {
    for user in [
        json!({ "permission": { "1password_*": "deny" } }),
        json!({ "permission": { "_1password_*": "deny" } }),
        json!({ "agent": { "build": { "disallowedTools": ["mcp__1password"] } } }),
    ] {
        let config = Setup::with(user.clone(), json!({})).load();
        assert_eq!(action(&config, "build", "_1password_get", "*"), counsel_config::Action::Deny, "{user}");
    }
}
