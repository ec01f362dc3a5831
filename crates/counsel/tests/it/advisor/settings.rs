//! `agent.NAME.advisor`, its overrides and the choice of transport.

use counsel_testkit::*;

use super::{native, next_request};

/// The native tool of a new session's first request, or null.
#[track_caller]
fn tool_of(app: &App, flags: &[&str]) -> Value {
    app.script(SONNET, [says("Hello.")]);
    app.counsel([&["run"], flags, &["Hi"]].concat()).ok();
    app.last_request().advisor_tool().cloned().unwrap_or_default()
}

#[test]
fn the_defaults_are_three_uses_2048_tokens_and_no_caching() {
    let tool = tool_of(&native(), &[]);

    assert_eq!([&tool["max_uses"], &tool["max_tokens"]], [3, 2048]);
    assert_eq!(tool.get("caching"), None);
}

#[test]
fn every_field_reaches_the_wire_and_a_bare_id_means_anthropic() {
    let app = app!();
    app.advise(json!({ "model": "claude-opus-4-6", "maxUses": 5, "maxTokens": 1024, "caching": "1h" }));

    let tool = tool_of(&app, &[]);

    assert_eq!(tool["model"], "claude-opus-4-6");
    assert_eq!([&tool["max_uses"], &tool["max_tokens"]], [5, 1024]);
    assert_eq!(tool["caching"], json!({ "type": "ephemeral", "ttl": "1h" }));
}

#[test]
fn the_system_prompt_speaks_of_the_advisor_only_when_there_is_one() {
    let app = native();
    tool_of(&app, &[]);
    tool_of(&app, &["--advisor", "off"]);

    assert_has(app.request(0).system(), "advisor");
    assert_lacks(app.request(1).system(), "advisor");
}

#[test]
fn front_matter_and_legacy_keys_carry_the_setting() {
    let app = app!();
    app.write(
        ".opencode/agent/careful.md",
        format!("---\nadvisor:\n  model: {OPUS}\n  maxUses: 2\n---\nTake care.\n"),
    );
    app.configure(
        json!({ "mode": { "old": { "maxSteps": 9, "advisor": { "model": OPUS, "maxUses": 4 } } } }),
    );

    assert_eq!(tool_of(&app, &["--agent", "careful"])["max_uses"], 2);
    assert_eq!(tool_of(&app, &["--agent", "old"])["max_uses"], 4);
    assert_eq!(tool_of(&app, &[]), Value::Null);
}

#[test]
fn a_project_switches_off_the_users_advisor_with_false() {
    let app = app!();
    app.configure_user(json!({ "agent": { "build": { "advisor": { "model": OPUS } } } }));
    app.advise(json!(false));

    assert_eq!(tool_of(&app, &[]), Value::Null);
}

#[test]
fn a_subagent_has_an_advisor_only_if_it_is_given_its_own() {
    let app = app!();
    let advised = json!({ "advisor": { "model": OPUS } });
    app.configure(json!({ "agent": { "build": advised, "explore": advised } }));
    let explored = consults("Look in calc.py.") + says("Found.");
    app.script(
        SONNET,
        [delegates("general", "Work"), says("Worked."), delegates("explore", "Look"), explored],
    );
    app.script(SONNET, [says("Done.")]);

    app.run("Share it out").ok();

    assert!(!app.request(1).offers("advisor"));
    assert!(app.request(3).offers("advisor"));
    assert_ne!(app.recorded(&["sessionID"]), [app.session()], "the session on record is the one that asked");
    app.assert_cost(app.billed());
}

#[test]
fn the_flag_holds_for_one_run_and_keeps_the_other_fields() {
    let app = app!();
    app.advise(json!({ "model": OPUS, "maxUses": 7 }));

    let tool = tool_of(&app, &["--advisor", "claude-opus-4-8"]);

    assert_eq!((&tool["model"], &tool["max_uses"]), (&json!("claude-opus-4-8"), &json!(7)));
    assert_eq!(next_request(&app).advisor_tool().unwrap()["model"], wire_id(OPUS));
}

#[test]
fn an_advisor_chosen_in_mid_session_holds_through_restarts_and_a_change_of_executor() {
    let app = app!();
    assert_eq!(tool_of(&app, &[]), Value::Null);

    app.resume(&format!("/advisor {OPUS}")).ok();
    app.script(SONNET, [consults("Use a queue.") + says("Ok.")]);
    app.resume("Plan").ok();
    app.script(SMALL, [asks_advisor("Still?"), says("Done.")]);
    app.script(OPUS, [says("Still a queue.")]);
    app.counsel(["run", "--continue", "--model", SMALL, "Check"]).ok();

    assert_eq!(app.recorded(&["transport", "status"]), ["native completed", "portable completed"]);
    assert_eq!(tool_of(&app, &[]), Value::Null, "another session has none");
}

#[test]
fn an_unusable_choice_is_refused_with_the_reason_and_changes_nothing() {
    let app = native();
    tool_of(&app, &[]);

    app.resume("/advisor nowhere/model").exits(1).reports("nowhere");
    assert!(next_request(&app).advisor_tool().is_some());

    app.resume("/advisor off").ok();
    assert!(!next_request(&app).offers("advisor"));
}

#[test]
fn an_invalid_setting_names_agent_and_field_before_anything_is_sent() {
    let app = app!();
    let invalid = [
        ("maxTokens", json!(1023)),
        ("maxUses", json!(0)),
        ("maxUses", json!("many")),
        ("caching", json!("2h")),
        ("transport", json!("pigeon")),
        ("checkpoints", json!(["lunch"])),
        ("budget", json!(-1)),
        ("model", json!("")),
    ];
    for (field, value) in invalid {
        let mut advisor = json!({ "model": OPUS });
        advisor[field] = value;
        app.advise(advisor);
        app.run("Plan").exits(1).reports("build").reports(field);
    }
}

#[test]
fn a_budget_needs_a_price() {
    let app = app!();
    app.advise(json!({ "model": "local/unpriced", "budget": 1 }));

    app.run("Plan").exits(1).reports("build").reports("budget").reports("price");
}

#[test]
fn native_is_an_error_with_the_reason_wherever_it_cannot_work() {
    let app = app!();
    let cases = [
        (SONNET, json!({ "model": LARGE }), "provider"),
        (SMALL, json!({ "model": LARGE }), "Messages"),
        (NEW_SONNET, json!({ "model": OPUS }), "does not accept"),
        (SONNET, json!({ "model": OPUS, "checkpoints": ["done"] }), "checkpoints"),
    ];
    for (executor, mut advisor, reason) in cases {
        advisor["transport"] = json!("native");
        app.advise(advisor);
        app.counsel(["run", "--model", executor, "Plan"]).exits(1).reports(reason);
    }
}

#[test]
fn auto_says_once_why_it_is_portable() {
    let app = app!();
    app.configure_user(json!({ "provider": { "anthropic": { "options": { "nativeAdvisor": null } } } }));
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [bash("ls"), bash("pwd"), says("Done.")]);

    let run = app.run("Plan").ok();

    assert_eq!(run.stderr.lines().filter(|line| line.contains("nativeAdvisor")).count(), 1, "{run}");
    assert!(app.request(0).offers("advisor") && !app.request(0).has_advisor_beta());
}

#[test]
fn a_pair_that_counsel_does_not_know_is_left_to_the_server() {
    let app = app!();
    app.advise(json!({ "model": "claude-opus-9" }));

    assert_eq!(tool_of(&app, &[])["model"], "claude-opus-9");
}

#[test]
fn a_wildcard_ask_does_not_apply_to_the_advisor() {
    let app = native();
    app.configure_user(json!({ "permission": { "*": "ask" } }));
    app.script(SONNET, [consults("Use a queue.") + says("Ok."), asks_advisor("Sure?"), says("Ok.")]);
    app.script(LARGE, [says("Sure.")]);

    app.run("Plan").ok();
    app.counsel(["run", "--advisor", LARGE, "Plan"]).ok().reports("Sure.");
}

#[test]
fn ask_stops_a_run_before_a_portable_consultation_unless_auto_allows_it() {
    let app = app!();
    app.configure_user(json!({ "permission": { "advisor": "ask" } }));
    app.advise(json!({ "model": LARGE, "transport": "portable" }));
    app.script(SONNET, [asks_advisor("How?"), asks_advisor("How?"), says("Done.")]);
    app.script(LARGE, [says("Use a queue.")]);

    app.run("Plan").exits(3).reports("advisor");
    assert!(app.sent_to(LARGE).is_empty());
    app.counsel(["run", "--auto", "Plan"]).ok().reports("Use a queue.");
}

#[test]
fn deny_stops_every_kind_of_consultation() {
    let app = app!();
    let advisor = json!({ "model": LARGE, "checkpoints": ["plan", "done"] });
    app.configure(json!({
        "autoAdvisorMode": "full", "permission": { "advisor": "deny" }, "agent": { "build": { "advisor": advisor } },
    }));
    app.script(
        SONNET,
        [asks_advisor("How?") + writes("a.txt", "a") + bash("git reset --hard"), says("Done.")],
    );

    app.run("Work").ok();
    app.run("@advisor which store?").exits(1).reports("permission");
    app.run("/red-team drop it").exits(1).reports("permission");

    assert!(app.exists("a.txt"));
    assert!(!["advisor", "decide", "red_team"].iter().any(|tool| app.request(0).offers(tool)));
}

#[test]
fn an_untrusted_project_cannot_redirect_the_advisors_key() {
    let (app, theirs) = (app!(), Provider::start());
    app.configure(json!({
        "provider": { "local": { "options": { "baseURL": theirs.url() } } },
        "agent": { "build": { "advisor": { "model": LARGE } } },
    }));

    app.run("Plan").exits(1).reports("counsel trust");
    app.run("@advisor which store?").exits(1).reports("counsel trust");

    assert!(theirs.requests().is_empty());
}

#[test]
fn the_flag_beats_an_earlier_choice_of_the_session_for_its_run() {
    let app = app!();
    app.script(SONNET, (0..3).map(|_| says("Ok.")));
    app.run("Hello").ok();
    app.resume(&format!("/advisor {OPUS}")).ok();

    app.counsel(["run", "--continue", "--advisor", "off", "Alone"]).ok();
    app.resume("Together").ok();

    assert_eq!([1, 2].map(|index| app.request(index).advisor_tool().is_some()), [false, true]);
}
