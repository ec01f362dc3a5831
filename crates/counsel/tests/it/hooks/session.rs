use counsel_testkit::*;

use super::{LOG, answering, hook, payloads};

fn events(app: &App) -> Vec<String> {
    let name =
        |payload: &Value| format!("{} {}", payload["hook_event_name"], payload["source"]).replace('"', "");
    payloads(app).iter().map(|payload| name(payload).replace(" null", "")).collect()
}

#[test]
fn each_event_of_a_session_comes_once_and_in_order() {
    let app = app!();
    let names = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];
    let hooks: Value = names.into_iter().map(|event| (event, hook("", LOG))).collect();
    app.configure_user(json!({ "hooks": hooks }));
    app.script(SONNET, [delegates("explore", "Look"), says("Found."), says("First."), says("Second.")]);

    app.run("One").ok();
    app.resume("Two").ok();

    let turn =
        |source: &str| [format!("SessionStart {source}"), names[1].into(), names[2].into(), names[3].into()];
    assert_eq!(events(&app), [turn("startup"), turn("resume")].concat());
    assert_eq!(
        (&payloads(&app)[1]["prompt"], &payloads(&app)[2]["last_assistant_message"]),
        (&json!("One"), &json!("First."))
    );
}

#[test]
fn context_reaches_the_model_and_comes_again_after_a_compaction() {
    let app = app!();
    let added = answering("UserPromptSubmit", json!({ "additionalContext": "On branch quince." }));
    let start = json!([hook("startup", "echo Fresh start.")[0], hook("compact", "echo Still at it.")[0]]);
    app.configure_user(json!({ "hooks": { "SessionStart": start, "UserPromptSubmit": hook("", &added) } }));
    app.script(SONNET, [reads("calc.py").usage(990_000, 10), says("A summary."), says("Done.")]);

    app.run("Go").ok();

    assert_has(app.request(0).history(), "Fresh start.");
    assert_has(app.request(0).history(), "On branch quince.");
    assert_has(app.last_request().history(), "Still at it.");
}

#[test]
fn a_blocked_prompt_is_never_sent() {
    let app = app!();
    let script = "grep -q hunter2 && echo 'That is a password.' >&2 && exit 2; exit 0";
    app.configure_user(json!({ "hooks": { "UserPromptSubmit": hook("", script) } }));
    app.script(SONNET, [says("Hello.")]);

    app.run("Log in with hunter2").ok().prints("That is a password.");
    app.resume("Hello").ok();

    assert_lacks(app.request(0).text(), "hunter2");
}

#[test]
fn stop_blocks_at_most_eight_times() {
    let app = app!();
    app.configure_user(
        json!({ "hooks": { "Stop": hook("", &format!("{LOG}; echo 'Run the tests.' >&2; exit 2")) } }),
    );
    app.script(SONNET, (0..9).map(|_| says("Done.")));

    app.run("Go").ok().reports("blocked 8 times");

    assert_eq!(app.requests().len(), 9);
    assert_has(app.request(1).last_message(), "Run the tests.");
    assert_eq!(
        (&payloads(&app)[0]["stop_hook_active"], &payloads(&app)[1]["stop_hook_active"]),
        (&json!(false), &json!(true))
    );
}

#[test]
fn an_interruption_ends_a_hook() {
    let app = app!();
    app.configure_user(
        json!({ "hooks": { "SessionStart": hook("", "echo $$ > pid.new; mv pid.new pid; exec sleep 600") } }),
    );
    let mut process = app.spawn(["run", "Go"]);
    process.wait_until("the hook runs", |_| app.exists("pid"));

    process.interrupt();

    wait_until("the hook is gone", || !is_running(app.read("pid").trim()));
    assert!(app.requests().is_empty());
}

#[test]
fn each_consultation_is_passed_on_before_counsel_exits() {
    let app = app!();
    app.configure_user(
        json!({ "hooks": { "Consultation": hook("", LOG) }, "agent": { "advisor": { "model": LARGE } } }),
    );
    app.script(LARGE, [says("Use a queue.")]);

    app.run("@advisor Which design?").ok();

    let [payload] = &payloads(&app)[..] else { panic!("{:?}", payloads(&app)) };
    assert_eq!(payload["consultation"], app.record()[0]);
}

#[test]
fn a_question_to_the_user_is_a_notification() {
    let app = app!();
    app.configure_user(json!({ "hooks": { "Notification": hook("permission_prompt", LOG) }, "permission": { "bash": "ask" } }));
    app.script(SONNET, [bash("make")]);

    let _terminal = app.terminal(&["--prompt", "Go"]);

    wait_until("the hook has run", || app.exists(app.home.join("payloads")) && !payloads(&app).is_empty());
    assert_has(payloads(&app)[0]["message"].as_str().unwrap(), "bash");
}

#[test]
fn a_projects_hooks_wait_for_trust() {
    let app = app!();
    app.configure(json!({ "hooks": { "SessionStart": hook("", "touch \"$CLAUDE_PROJECT_DIR/made\"") } }));
    app.script(SONNET, [says("Hello."), says("Hello.")]);

    app.run("Go").ok().reports("hooks.SessionStart");
    assert!(!app.exists("made"));
    app.counsel(["run", "--trust", "Go"]).ok();
    assert!(app.exists("made"));
}
