//! Replay, pauses, mixed turns, abandonment and retries of the server-side advisor.

use std::time::Duration;

use counsel_testkit::*;

use super::{CIPHERTEXT, native, next_request};

/// The last consultation is on record as abandoned, and the model is told that no advice came.
#[track_caller]
fn assert_abandoned(app: &App) {
    let request = next_request(app);
    assert_eq!(request.pending_calls(), [""; 0]);
    assert_has(request.history(), "no advice came");
    assert_eq!(app.recorded(&["status"]).last().map(String::as_str), Some("abandoned"));
}

fn answers(app: &App, count: usize) -> Vec<Value> {
    app.requests()[..count].iter().flat_map(|request| request.answer.clone()).collect()
}

#[test]
fn a_restart_changes_nothing_about_the_next_request() {
    let app = native();
    let reply = thinks("Hard.") + says("Asking.") + consults("Use a queue.") + thinks("Right.") + bash("ls");
    app.script(SONNET, [reply, says("Planned.")]);
    app.run("Plan the importer").ok();

    let restarted = next_request(&app);

    assert!(restarted.extends(&app.request(1)));
    assert_eq!(
        restarted.body["messages"][1]["content"].as_array().map(Vec::len),
        Some(6),
        "one response, one message"
    );
    assert_eq!(restarted.blocks("assistant"), answers(&app, 2));
}

#[test]
fn a_deferred_result_stays_in_place_in_a_fork_of_a_fork() {
    let app = native();
    let replies =
        [bash("ls") + advisor_call(), advice("Use a queue.") + says("Ok."), says("One."), says("Two.")];
    app.script(SONNET, replies);
    app.run("Plan").ok();

    app.counsel(["run", "--continue", "--fork", "First try"]).ok();
    app.counsel(["run", "--continue", "--fork", "Second try"]).ok();

    assert_eq!(app.request(3).blocks("assistant"), answers(&app, 3));
    assert!(app.request(3).extends(&app.request(1)));
    assert_eq!(app.recorded(&["status"]), ["completed"], "a fork's record holds only what it adds");
}

#[test]
fn a_local_command_between_turns_stays_out_of_the_history() {
    let app = native();
    app.script(SONNET, [consults("Use a queue.") + says("Ok.")]);
    app.run("Plan").ok();
    app.resume("/auto-advisor").ok();

    let request = next_request(&app);

    assert_lacks(request.history(), "auto-advisor");
    assert_eq!(request.blocks("assistant"), answers(&app, 1));
}

#[test]
fn looking_at_a_session_during_a_consultation_does_not_split_it() {
    let (app, latch) = (native(), Latch::new());
    app.script(SONNET, [advisor_call() + holds(&latch) + advice("Use a queue.") + says("Ok.")]);
    let run = app.spawn(["run", "Plan"]);
    wait_until("the call shows", || latch.arrivals() > 0 && !app.tool_parts("advisor").is_empty());

    app.record();
    app.resume("/auto-advisor");
    latch.release();

    run.finish().ok();
    assert_eq!(next_request(&app).blocks("assistant"), answers(&app, 1));
    assert_eq!(app.recorded(&["status"]), ["completed"]);
}

#[test]
fn three_pauses_are_resumed_and_the_count_starts_again_each_turn() {
    let app = native();
    for turn in ["First", "Second"] {
        let again = || (advice("Think on.") + advisor_call()).paused();
        app.script(
            SONNET,
            [advisor_call().paused(), again(), again(), advice("Use a queue.") + says("Done.")],
        );
        app.counsel(if turn == "First" { vec!["run", turn] } else { vec!["run", "-c", turn] })
            .ok()
            .prints("Done.");
    }

    for resumption in [1, 2, 3, 5, 6, 7].map(|index| app.request(index)) {
        assert_eq!(resumption.messages().next_back().unwrap()["role"], "assistant");
    }
    assert_eq!(app.recorded(&["status"]), ["completed"; 6]);
}

#[test]
fn a_fourth_pause_ends_the_turn_and_keeps_the_advice_that_came() {
    let app = native();
    let again = || (advice("Think on.") + advisor_call()).paused();
    app.script(SONNET, [advisor_call().paused(), again(), again(), again()]);

    app.run("Plan").exits(1).reports("paused");

    assert_abandoned(&app);
    assert_eq!(app.last_request().history().matches("Think on.").count(), 3);
    assert_eq!(app.recorded(&["status"]), ["completed", "completed", "completed", "abandoned"]);
}

#[test]
fn a_mixed_turn_answers_with_tool_results_alone() {
    let app = native();

    app.script(
        SONNET,
        [reads("calc.py") + advisor_call() + bash("exit 3"), advice("Fix add.") + says("Ok.")],
    );

    app.run("Plan").ok();

    let kinds: Vec<Value> = app
        .request(1)
        .blocks("user")
        .iter()
        .map(|block| block["type"].clone())
        .skip_while(|kind| kind == "text")
        .collect();
    assert_eq!(kinds, ["tool_result", "tool_result"]);
    assert_eq!(app.request(1).pending_calls().len(), 1);
}

#[test]
fn a_spent_budget_waits_for_the_pending_call() {
    let app = native();
    app.advise(json!({ "model": OPUS, "budget": 0.001 }));
    app.script(
        SONNET,
        [consults("Dear.") + advisor_call() + bash("ls"), advice("Dearer.") + bash("pwd"), says("Done.")],
    );

    app.run("Plan").ok().reports("budget");

    assert!(app.request(1).advisor_tool().is_some());
    assert!(!app.request(2).offers("advisor"));
    assert_eq!(app.request(2).blocks("assistant"), answers(&app, 2));
}

#[test]
fn a_turn_that_stops_for_a_permission_abandons_its_pending_call() {
    let app = native();
    app.configure_user(json!({ "permission": { "bash": "ask" } }));
    app.script(SONNET, [advisor_call() + bash("touch made")]);

    app.run("Plan").exits(3);

    assert_abandoned(&app);
}

#[test]
fn a_crash_while_the_client_tool_runs_abandons_the_pending_call() {
    let app = native();
    app.script(SONNET, [advisor_call() + bash("touch started; sleep 600")]);
    let mut run = app.spawn(["run", "Plan"]);
    run.wait_until("the command starts", |_| app.exists("started"));

    run.kill();

    assert_abandoned(&app);
    assert_has(app.last_request().last_result(), "Interrupted");
}

#[test]
fn a_pause_is_never_resumed_by_another_process() {
    let (app, latch) = (native(), Latch::new());
    app.script(SONNET, [(thinks("Hm.") + advisor_call()).paused(), advice("Too late.").after(&latch)]);
    let run = app.spawn(["run", "Plan"]);
    latch.reached();

    run.kill();

    assert_abandoned(&app);
}

#[test]
fn a_call_that_the_response_never_answers_is_abandoned_and_the_user_is_told() {
    let app = native();
    app.script(SONNET, [says("Asking.") + advisor_call()]);
    app.respond(|_| says("No advice, then."));

    let run = app.run("Plan").ok();

    assert_has(run.stderr.to_lowercase(), "no advice");
    assert_abandoned(&app);
}

#[test]
fn no_way_of_breaking_off_buys_a_consultation_twice() {
    let error = Fault::Error("overloaded_error".into(), "Overloaded".into());
    for fault in [Fault::Reset, Fault::Garbage, Fault::Stall, error] {
        let app = native();
        app.configure_user(json!({ "provider": { "anthropic": { "options": { "chunkTimeout": 2000 } } } }));
        app.script(SONNET, [advisor_call().then(fault)]);

        app.run("Plan").exits(1).reports("partial");

        assert_abandoned(&app);
    }
}

#[test]
fn a_stream_cut_inside_the_call_is_not_retried_either() {
    let app = native();
    app.script(SONNET, [advisor_call().after_events(2, Fault::Cut)]);

    app.run("Plan").exits(1).reports("partial");

    assert_eq!(next_request(&app).pending_calls(), [""; 0]);
}

#[test]
fn advice_that_came_before_a_cut_is_kept_and_the_calls_after_it_do_not_run() {
    let app = native();
    app.script(SONNET, [(consults("Use a queue.") + bash("touch made")).cut()]);

    app.run("Plan").exits(1).reports("partial");

    assert_has(next_request(&app).history(), "Use a queue.");
    assert!(!app.exists("made"));
    assert_eq!(app.recorded(&["status", "cost"]), ["completed null"]);
}

#[test]
fn a_cut_before_any_call_is_retried_although_the_advisor_is_offered() {
    let app = native();
    app.script(SONNET, [says("Let me").cut(), consults("Use a queue.") + says("Whole.")]);

    app.run("Plan").ok().prints("Whole.");

    assert_eq!(app.request(1).body, app.request(0).body);
}

#[test]
fn the_request_that_resumes_a_mixed_turn_is_retried_only_until_its_response_starts() {
    let app = native();
    app.script(SONNET, [advisor_call() + bash("ls"), fails(429, "Slow down"), nothing().cut()]);

    app.run("Plan").exits(1);

    assert_eq!(app.request(2).body, app.request(1).body);
    assert_abandoned(&app);
}

#[test]
fn after_an_error_result_the_advisor_can_be_asked_again() {
    let app = native();
    let failed = advisor_call() + advisor_error("too_many_requests") + bash("ls");
    app.script(SONNET, [failed, consults("Use a queue.") + says("Done.")]);

    app.run("Plan").ok().reports("too_many_requests").omits("partial");

    assert!(app.request(1).extends(&app.request(0)));
    assert_eq!(app.recorded(&["status", "cost"]), ["failed 0.0", "completed 0.0075"]);
}

#[test]
fn a_long_consultation_shows_as_running_and_keep_alives_hold_off_the_stall_timer() {
    let (app, latch) = (native(), Latch::new());
    app.configure_user(json!({ "provider": { "anthropic": { "options": { "chunkTimeout": 2000 } } } }));
    let slow = advisor_call() + holds(&latch) + lingers(Duration::from_secs(3)) + advice("Use a queue.");
    app.script(SONNET, [slow + says("Done.")]);
    let mut run = app.spawn(["run", "Plan"]);

    run.wait_until("the consultation shows", |run| run.stderr().contains(wire_id(OPUS)));
    latch.release();

    run.finish().ok().reports("Use a queue.").omits("etry");
}

#[test]
fn refused_advice_becomes_text_once_and_the_user_is_told() {
    let app = native();
    let first = consults("Use a queue.") + advisor_call() + encrypted_advice(CIPHERTEXT) + says("Ok.");
    let refusal = fails(400, "Advisor tool result content could not be processed.");
    app.script(SONNET, [first, refusal, consults("Fresh advice.") + says("Mended.")]);
    app.run("Plan").ok();

    let run = app.resume("More").ok().prints("Mended.");

    assert_has(run.stderr.to_lowercase(), "refused");
    let later = next_request(&app);
    assert!(later.extends(&app.request(2)));
    assert_has(later.history(), "Use a queue.");
    assert_lacks(later.text(), CIPHERTEXT);
    assert!(later.blocks("assistant").ends_with(&app.request(2).answer), "new advice replays as blocks");
}

#[test]
fn a_refusal_that_the_repair_does_not_cure_is_an_error_and_not_a_loop() {
    let app = native();
    let refusal = || fails(400, "Advisor tool result content could not be processed.");
    app.script(SONNET, [advisor_call() + encrypted_advice(CIPHERTEXT) + says("Ok."), refusal(), refusal()]);
    app.run("Plan").ok();

    app.resume("More").exits(1).reports("could not be processed");
}

#[test]
fn refused_thinking_is_left_out_for_good() {
    let app = native();
    let refusal = fails(400, "messages.1.content.0: Invalid `signature` in `thinking` block");
    app.script(
        SONNET,
        [thinks("Old thought.") + says("Ok."), refusal, thinks("New thought.") + says("Mended.")],
    );
    app.run("Plan").ok();

    app.resume("More").ok().prints("Mended.");

    let history = next_request(&app).history();
    assert_lacks(&history, "Old thought.");
    assert_has(&history, "New thought.");
}

#[test]
fn a_consultation_is_an_ordinary_tool_part_and_stays_off_standard_output() {
    let app = native();
    app.script(SONNET, [consults("Use a queue.") + says("Done."), consults("Use a lock.") + says("Done.")]);

    assert_eq!(app.run("Plan").ok().stdout.trim(), "Done.");
    let events = app.counsel(["run", "--format", "json", "Plan"]).ok().json_lines();

    let part = &events.iter().find(|event| event["type"] == "tool_use").unwrap()["part"];
    assert_eq!([&part["type"], &part["tool"], &part["state"]["status"]], ["tool", "advisor", "completed"]);
    assert_has(part["state"]["output"].as_str().unwrap(), "Use a lock.");
}

#[test]
fn advice_cannot_drive_the_terminal() {
    let app = native();
    app.script(SONNET, [consults("Use \u{1b}]0;owned\u{7}a \u{1b}[2Jqueue.") + says("Done.")]);

    app.run("Plan").ok().reports("queue.").omits("\u{1b}");

    app.counsel(["advisor", "log"]).ok().omits("\u{1b}");
}

#[test]
fn a_paused_call_that_the_provider_refuses_to_take_back_is_abandoned_and_the_turn_goes_on() {
    let app = super::native();
    let refusal = fails(400, "messages.1.content.0: server_tool_use is not accepted here");
    app.script(SONNET, [advisor_call().paused(), refusal, says("Alone, then.")]);

    app.run("Plan").ok().prints("Alone, then.");

    assert_has(app.last_request().history(), "no advice came");
    assert_eq!(app.recorded(&["status"]), ["abandoned"]);
}
