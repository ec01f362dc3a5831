use counsel_api::{Event, Export, PartKind, ToolState, project};
use counsel_session::*;
use serde_json::json;

use crate::story::Story;

fn one_edit() -> Story {
    let mut story = Story::new();
    story.prompt("Fix the secret plan");
    story.step();
    story.say("Reading the secret.");
    let call = story.call("read");
    story.stop(Stop::ToolCalls);
    story.run(call, "A secret line.");
    story.close(Outcome::Finished);
    story
}

#[test]
fn a_step_finishes_after_the_results_of_its_calls() {
    let story = one_edit();
    let parts = story.events.iter().filter_map(|event| match event {
        Event::PartUpdated { part, .. } => Some(json!(part)),
        _ => None,
    });
    let kinds: Vec<_> =
        parts.map(|part| part.pointer("/state/status").unwrap_or(&part["type"]).clone()).collect();

    assert_eq!(kinds, ["text", "step-start", "text", "running", "running", "completed", "step-finish"]);
    let reply = &story.replies()[0];
    assert_eq!(
        (reply.finish.as_deref(), reply.cost, reply.tokens.total),
        (Some("tool-calls"), 0.01, Some(110))
    );
}

#[test]
fn a_response_that_is_retried_is_no_failure_and_its_calls_never_ran() {
    let mut story = Story::new();
    story.prompt("Go");
    story.step();
    story.call("bash");
    story.end(Ending::Discarded(Failure::new(FailureKind::Api, "The stream was cut.")));
    story.step();
    story.stop(Stop::Done);
    story.close(Outcome::Finished);

    assert!(story.replies()[0].is_discarded());
    assert!(story.replies().iter().all(|reply| reply.error.is_none()));
    assert!(
        matches!(&story.tools()[0].state, ToolState::Error { metadata, .. } if metadata["notRun"] == true)
    );
    assert!(!story.events.iter().any(|event| matches!(event, Event::SessionError { .. })));
}

#[test]
fn the_failure_of_a_turn_is_an_event_and_stays_on_its_last_message() {
    let failure = Failure::new(FailureKind::Auth, "Bad key.");
    let mut story = Story::new();
    story.prompt("Go");
    story.step();
    story.end(Ending::Discarded(failure.clone()));
    story.close(Outcome::Failed(failure));

    let error =
        json!({ "name": "ProviderAuthError", "data": { "message": "Bad key.", "providerID": "anthropic" } });
    assert_eq!(json!(story.replies()[0].error), error);
    assert_eq!(json!(story.events.last())["properties"]["error"], error);
}

#[test]
fn an_undone_turn_stays_until_the_next_prompt() {
    let mut story = one_edit();
    story.add(Body::Revert { to: Some(0) });
    let session = project::session(&story.header, story.log.summary(), Spend::default());
    assert_eq!(session.revert.unwrap().message_id, story.messages()[0].info.id());

    story.prompt("Start again");
    assert_eq!(story.messages().len(), 1);
}

#[test]
fn live_output_joins_a_running_call_and_never_reopens_a_finished_one() {
    let mut story = Story::new();
    story.prompt("Go");
    story.step();
    let call = story.call("bash");
    story.stop(Stop::ToolCalls);
    let progress =
        |story: &Story| project::progress(&story.header, &story.log, call, json!({ "output": "1" }), 0);

    assert_eq!(json!(progress(&story))["properties"]["part"]["state"]["metadata"]["output"], "1");
    story.run(call, "1 2");
    assert_eq!(progress(&story), None);
}

#[test]
fn the_todo_list_is_that_of_the_last_call_that_worked() {
    let mut story = Story::new();
    story.prompt("Go");
    story.step();
    let calls = [("Test", ToolStatus::Completed), ("Lost", ToolStatus::Failed)]
        .map(|todo| (story.call("todowrite"), todo));
    story.stop(Stop::ToolCalls);
    for (call, (content, status)) in calls {
        let metadata = json!({ "todos": [{ "content": content, "status": "pending", "priority": "high" }] });
        story.add(Body::ToolEnd(ToolEnd { metadata, ..ToolEnd::new(call, status, "") }));
    }

    assert_eq!(project::todos(&story.log).iter().map(|todo| &todo.content).collect::<Vec<_>>(), ["Test"]);
}

fn exported(Story { header, log, .. }: &Story, children: Vec<Export>, sanitize: bool) -> Export {
    let info = project::session(header, log.summary(), log.summary().spend);
    project::export(info, project::exported_messages(header, log), children, sanitize)
}

#[test]
fn an_export_holds_no_provider_payload_and_reads_back() {
    let export = exported(&one_edit(), vec![], false);
    let text = json!(export).to_string();

    assert!(text.contains("A secret line.") && !text.contains("PAYLOAD"));
    assert_eq!(serde_json::from_str::<Export>(&text).unwrap(), export);
}

#[test]
fn a_sanitized_export_keeps_costs_and_nothing_that_was_written() {
    let story = one_edit();
    let export = exported(&story, vec![exported(&story, vec![], false)], true);
    let text = json!(export).to_string();

    assert!(["secret", "calc.py", "/project"].iter().all(|written| !text.contains(written)), "{text}");
    assert_eq!(export.info.cost, 0.01);
    assert!(matches!(export.children[0].messages[1].parts[2].kind, PartKind::Tool(_)));
}
