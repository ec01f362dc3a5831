//! The consultations that counsel starts for the executor.

use counsel_testkit::*;

const FAILING: &str = "echo still broken; exit 1";

fn checking(checkpoints: &[&str]) -> App {
    let app = app!();
    app.advise(json!({ "model": LARGE, "maxUses": 1, "checkpoints": checkpoints }));
    app
}

#[test]
fn plan_holds_every_edit_of_the_response_once_and_lets_the_next_ones_through() {
    let app = checking(&["plan"]);
    let held = writes("a.txt", "first");
    app.script(
        SONNET,
        [reads("calc.py"), held.clone() + writes("b.txt", "first"), writes("a.txt", "second")],
    );
    app.script(SONNET, [says("Done.")]);
    app.script(LARGE, [says("Start with a test.")]);

    app.run("Build it").ok().reports("Start with a test.");

    assert_has(app.last_request().result_of(&held), "Start with a test.");
    assert_eq!(app.last_request().prompts().len(), 1, "advice in mid-turn is not user text");
    assert_eq!(app.read("a.txt"), "second");
    assert!(!app.exists("b.txt"));
}

#[test]
fn plan_does_not_fire_after_guidance_but_does_in_the_next_turn() {
    let app = checking(&["plan"]);
    app.script(
        SONNET,
        [asks_advisor("How?"), writes("a.txt", "a"), says("Done."), writes("b.txt", "b"), says("Hm.")],
    );
    app.script(LARGE, [says("Like so."), says("Not like that.")]);

    app.run("First").ok();
    app.resume("Second").ok();

    assert_eq!(app.recorded(&["trigger"]), ["executor", "plan"]);
    assert!(app.exists("a.txt") && !app.exists("b.txt"));
}

#[test]
fn a_plan_checkpoint_that_fails_does_not_hold_up_the_work() {
    let app = checking(&["plan"]);
    app.script(SONNET, [writes("a.txt", "a"), writes("b.txt", "b"), says("Done.")]);
    app.script(LARGE, [fails(401, "Key revoked")]);

    app.run("Build it").ok().reports("Key revoked");

    assert_has(app.last_request().history(), "Key revoked");
    assert!(app.exists("b.txt"));
    assert_eq!(app.recorded(&["trigger", "status"]), ["plan failed"]);
}

#[test]
fn stuck_fires_once_inside_a_result_and_leaves_the_executor_its_own_use() {
    let app = checking(&["stuck"]);
    let tries = [FAILING, "ls", FAILING, "pwd", FAILING, "ls", FAILING].map(bash);
    app.script(SONNET, tries.into_iter().chain([asks_advisor("More?"), says("Done.")]));
    app.script(LARGE, [says("Read the error."), says("No more.")]);

    app.run("Make it pass").ok();

    assert_has(app.sent_to(LARGE)[0].history(), "still broken");
    assert_has(app.sent_to(SONNET)[5].last_result(), "Read the error.");
    assert_eq!(app.last_request().prompts().len(), 1);
    assert_eq!(app.recorded(&["trigger"]), ["stuck", "executor"]);
}

#[test]
fn a_few_failures_that_differ_or_span_turns_are_not_being_stuck() {
    let app = checking(&["stuck"]);
    let progress = "echo x >> tries; wc -l < tries; exit 1";
    app.script(SONNET, [progress, FAILING, FAILING].map(bash));
    app.script(SONNET, [says("Later."), bash(FAILING), says("Later.")]);

    app.run("Try").ok();
    app.resume("Try again").ok();

    assert!(app.record().is_empty());
}

#[test]
fn done_reviews_this_turns_changes_only_whatever_made_them() {
    let app = checking(&["done"]);
    app.write("older.txt", "from before the turn\n");
    app.script(
        SONNET,
        [edits("calc.py", "a - b", "a + b"), bash("printf 'by the %s\\n' shell > new.txt"), says("Done.")],
    );
    app.script(SONNET, [writes("test_calc.py", "assert True\n"), says("Now with a test.")]);
    app.script(LARGE, [says("Add a test.")]);

    app.run("Fix add").ok().prints("Now with a test.");

    let review = app.sent_to(LARGE)[0].history();
    for line in ["-    return a - b", "+    return a + b", "+by the shell"] {
        assert_has(&review, line);
    }
    assert_lacks(&review, "from before the turn");
    assert_has(app.sent_to(SONNET)[3].last_message(), "Add a test.");
    assert_eq!(app.recorded(&["trigger"]), ["done"]);
}

#[test]
fn done_works_with_undo_snapshots_switched_off() {
    let app = checking(&["done"]);
    app.configure_user(json!({ "snapshot": false }));
    app.script(SONNET, [writes("a.txt", "fresh words\n"), says("Done."), says("Still done.")]);
    app.script(LARGE, [says("Fine.")]);

    app.run("Build it").ok();

    assert_has(app.sent_to(LARGE)[0].history(), "+fresh words");
}

#[test]
fn done_skips_a_turn_that_changed_nothing() {
    let app = checking(&["done"]);
    app.script(SONNET, [bash("touch scratch; rm scratch"), says("Looked.")]);

    app.run("Have a look").ok();

    assert!(app.record().is_empty());
}

#[test]
fn no_checkpoint_fires_after_an_interruption() {
    let app = checking(&["done"]);
    app.script(SONNET, [writes("a.txt", "a"), says("Nearly").stalled(), says("Stopped.")]);
    let run = app.spawn(["run", "Build it"]);
    app.wait_for_stalls(1);

    run.interrupt().exits(130);
    app.resume("Leave it").ok();

    assert!(app.record().is_empty());
}

#[test]
fn checkpoints_keep_to_the_budget() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "budget": 0.001, "checkpoints": ["plan", "done"] }));
    app.script(SONNET, [writes("a.txt", "a"), says("Done.")]);

    app.run("Build it").ok().reports("budget");

    assert!(app.exists("a.txt"));
}

#[test]
fn beside_a_pending_native_call_stuck_advice_keeps_the_request_valid() {
    let app = app!();
    app.advise(json!({ "model": OPUS, "checkpoints": ["stuck"] }));
    app.script(SONNET, [bash(FAILING), bash(FAILING)]);
    app.respond(|request| match (request.model() == wire_id(OPUS), request.results().len()) {
        (true, _) => says("Read the error."),
        (_, 2) if request.advisor_tool().is_some() => advisor_call() + bash(FAILING),
        (_, 2) => bash(FAILING),
        _ if request.pending_calls().is_empty() => says("Done."),
        _ => advice("Slow down.") + says("Done."),
    });

    app.run("Make it pass").ok();

    assert_has(app.last_request().last_result(), "Read the error.");
}

#[test]
fn done_is_not_bought_when_the_executor_has_no_step_left_to_act_on_it() {
    let app = checking(&["done"]);
    app.configure_user(json!({ "agent": { "build": { "steps": 2 } } }));
    app.script(SONNET, [writes("a.txt", "a"), says("Done.")]);

    app.run("Build it").ok().prints("Done.");

    assert!(app.record().is_empty());
}

#[test]
fn done_reviews_what_a_retried_turn_changed() {
    let app = checking(&["done"]);
    app.script(SONNET, [edits("calc.py", "a - b", "a + b"), fails(400, "No"), says("Done."), says("Yes.")]);
    app.script(LARGE, [says("Sure of it?")]);
    app.run("Fix add").exits(1);

    app.resume("/retry").ok();

    assert_eq!(app.recorded(&["trigger"]), ["done"]);
    assert_has(app.sent_to(LARGE)[0].history(), "+    return a + b");
}

#[test]
fn plan_does_not_fire_again_in_a_retry_even_after_a_shell_line() {
    let app = checking(&["plan"]);
    app.script(
        SONNET,
        [writes("a.txt", "first"), fails(400, "No"), writes("a.txt", "second"), says("Done.")],
    );
    app.script(LARGE, [says("Start with a test.")]);
    app.run("Build it").exits(1);
    let server = crate::http::client::Server::start(&app);
    let session = format!("/session/{}", app.session());
    server.post(&format!("{session}/shell"), json!({ "agent": "build", "command": "true" }));

    server.prompt(&session, "/retry");

    assert_eq!(app.read("a.txt"), "second");
    assert_eq!(app.recorded(&["trigger"]), ["plan"]);
}
