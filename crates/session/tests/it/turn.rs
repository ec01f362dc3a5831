use counsel_session::repeats::is_doom_loop;
use counsel_session::turn::{Next, next};
use counsel_session::*;
use serde_json::json;

use crate::story::Story;

#[test]
fn a_turn_goes_from_request_to_calls_to_its_end_and_takes_a_queued_prompt_first() {
    let mut story = Story::default();
    story.user("Fix it");
    assert_eq!(next(&story.log, None), Next::Request);
    let call = story.calls("ls");
    story.prompt(json!({ "text": "And this" }), Delivery::Queued);
    assert_eq!(next(&story.log, None), Next::RunCalls(vec![call]));
    story.add(Body::ToolEnd(ToolEnd::new(call, ToolStatus::Completed, "")));
    assert_eq!(next(&story.log, None), Next::Deliver);
    story.add(Body::Deliver { prompt: story.log.queued()[0] });
    story.says("Both are done.");
    assert_eq!(next(&story.log, None), Next::Finish);
}

#[test]
fn a_response_that_keeps_being_cut_off_fails_the_turn() {
    let mut story = Story::default();
    story.user("Write a lot");
    for _ in 0..2 {
        story.responds(Meaning::Text("So".into()), Stop::Length);
        let Next::Remind(reminder) = next(&story.log, None) else { panic!("no reminder") };
        story.add(Body::Reminder(reminder));
    }
    story.responds(Meaning::Text("So".into()), Stop::Length);
    assert!(
        matches!(next(&story.log, None), Next::Fail(failure) if failure.kind == FailureKind::OutputLength)
    );
}

#[test]
fn the_calls_of_an_agents_last_step_do_not_run() {
    let mut story = Story::default();
    story.user("Fix it");
    let call = story.calls("ls");
    assert!(matches!(next(&story.log, Some(1)), Next::SkipCalls(calls, _) if calls == [call]));
}

#[test]
fn a_cycle_is_a_loop_only_while_its_results_stay_the_same() {
    for (results_change, is_loop) in [(false, true), (true, false)] {
        let mut story = Story::default();
        story.user("Wait for it");
        for round in 0..4 {
            story.ran("sleep 1", "");
            story.ran("cat progress", &if results_change { round.to_string() } else { String::new() });
        }
        let call = story.calls("sleep 1");
        assert_eq!(is_doom_loop(&story.log, call), is_loop);
    }
}

#[test]
fn closing_tells_a_call_that_ran_from_one_that_did_not() {
    for (started, status) in [(true, ToolStatus::Interrupted), (false, ToolStatus::NotRun)] {
        let mut story = Story::default();
        story.user("Fix it");
        let call = story.calls("make");
        if started {
            story.add(Body::ToolStart(ToolStart { call, title: "make".into(), metadata: json!(null) }));
        }
        assert!(recovery::is_open(&story.log));
        story.close(Outcome::Cancelled);
        assert!(!recovery::is_open(&story.log));
        assert_eq!(story.log.turn_results().map(|end| end.status).collect::<Vec<_>>(), [status]);
    }
}
