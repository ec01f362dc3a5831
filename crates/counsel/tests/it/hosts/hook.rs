use counsel_testkit::*;

use super::{advising, claudes_transcript, codex_event, codexs_transcript, lines};

const PUSH: &str = "git push --force";

fn send(app: &App, event: &str, mut payload: Value) -> Value {
    payload["session_id"] = "theirs".into();
    payload["cwd"] = json!(app.path(""));
    payload["transcript_path"] = json!(app.home.join("transcript.jsonl"));
    payload["hook_event_name"] = event.into();
    let output = app.command(["advisor", "hook"]).stdin(payload.to_string()).output().ok();
    if output.stdout.is_empty() { Value::Null } else { output.json() }
}

fn prompt(app: &App, text: &str) {
    assert_eq!(send(app, "UserPromptSubmit", json!({ "prompt": text })), Value::Null);
}

fn before(app: &App, command: &str) -> Value {
    send(app, "PreToolUse", json!({ "tool_name": "Bash", "tool_input": { "command": command } }))
}

fn denial(app: &App, command: &str) -> Option<String> {
    Some(before(app, command)["hookSpecificOutput"]["permissionDecisionReason"].as_str()?.to_owned())
}

fn with_transcript(text: String) -> App {
    let app = advising();
    app.write(app.home.join("transcript.jsonl"), text);
    app
}

#[test]
fn a_hook_with_nothing_to_do_prints_nothing_and_stores_nothing() {
    let app = advising();
    prompt(&app, "Look around");
    assert_eq!(before(&app, "git status"), Value::Null);
    assert_eq!(send(&app, "Stop", json!({})), Value::Null);
    assert_eq!(send(&app, "PreCompact", json!({})), Value::Null);
    assert!(!app.data().exists());
}

#[test]
fn the_gate_reads_either_transcript_and_proceed_lets_one_call_pass() {
    for transcript in [claudes_transcript("Ship the quince", "t2"), codexs_transcript("Ship the quince")] {
        let app = with_transcript(transcript);
        app.script(
            LARGE,
            [judges("FAILS", "Others pulled it.", "None."), judges("FAILS", "Still so.", "None.")],
        );

        assert_has(denial(&app, PUSH).unwrap(), "Others pulled it.");
        let shown = app.last_request().history();
        assert!(
            shown.contains("Ship the quince") && shown.contains("no rule") && !shown.contains("Not the user")
        );
        assert_has(denial(&app, PUSH).unwrap(), "`proceed`");
        send(&app, "UserPromptSubmit", json!({ "prompt": "proceed", "agent_id": "a subagent" }));
        assert!(denial(&app, PUSH).is_some());

        prompt(&app, "Proceed.");
        assert_eq!(app.recorded(&["trigger", "outcome"]), ["gate FAILS"]);
        assert_eq!(before(&app, PUSH), Value::Null);
        assert_has(denial(&app, PUSH).unwrap(), "Still so.");
        assert!(app.sessions().is_empty());
    }
}

#[test]
fn without_a_verdict_the_user_decides() {
    let app = with_transcript(claudes_transcript("Push", "t2"));
    app.configure_user(json!({ "agent": { "advisor": { "model": "openai/gpt-5.5" } } }));
    assert_has(denial(&app, PUSH).unwrap(), "no review");
    prompt(&app, "proceed");
    assert_eq!(before(&app, PUSH), Value::Null);
}

#[test]
fn a_session_has_one_budget() {
    let app = with_transcript(claudes_transcript("Push", "t2"));
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "build": { "advisor": { "model": LARGE, "budget": 1 } } } }));
    app.script(LARGE, [judges("HOLDS", "Little.", "Fine.").usage(2_000_000, 10)]);

    assert_eq!(denial(&app, PUSH), None);
    prompt(&app, "Again");

    assert_has(denial(&app, PUSH).unwrap(), "budget");
}

#[test]
fn a_fault_of_counsels_is_told_and_stops_nothing() {
    let app = with_transcript("Some other format\n".into());
    app.script(LARGE, [judges("HOLDS", "Little.", "Fine.")]);
    let unknown_format = before(&app, PUSH);
    app.write("opencode.jsonc", "{broken");
    let broken_config = before(&app, PUSH);
    let no_payload = app.command(["advisor", "hook"]).stdin("[").output().ok().json();

    for (answer, cause) in
        [(unknown_format, "no format"), (broken_config, "opencode.jsonc"), (no_payload, "input")]
    {
        assert_has(answer["systemMessage"].as_str().unwrap(), cause);
        assert_eq!(answer.as_object().unwrap().len(), 1);
    }
}

#[test]
fn a_long_transcript_keeps_its_task_and_its_end() {
    let filler = json!({ "type": "assistant", "message": { "content": [{ "type": "text", "text": "word ".repeat(9000) }] } });
    let end = claudes_transcript("The latest task", "t2");
    let app = with_transcript(
        claudes_transcript("The first task", "t0") + &lines(&vec![filler; 120]) + &end + "{\"type\": \"us",
    );
    app.script(LARGE, [judges("HOLDS", "Little.", "Fine.")]);

    assert_eq!(before(&app, PUSH), Value::Null);

    assert_has(app.last_request().history(), "The first task");
    assert_has(app.last_request().history(), "The latest task");
}

#[test]
fn a_command_that_keeps_failing_gets_advice_once() {
    for is_codex in [false, true] {
        let mut transcript =
            if is_codex { codexs_transcript("Build") } else { claudes_transcript("Build", "t2") };
        let app = with_transcript(transcript.clone());
        app.advise(json!({ "model": LARGE, "checkpoints": ["stuck"] }));
        app.script(LARGE, [says("Read the Makefile.")]);
        let mut answers = Vec::new();
        for number in 0..4 {
            let id = format!("call_{number}");
            let mut payload =
                json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_use_id": id });
            if is_codex {
                (payload["turn_id"], payload["tool_response"]) = ("1".into(), "no rule".into());
                answers.push(send(&app, "PostToolUse", payload));
                let ran = json!({ "type": "CommandExecution", "id": id, "command": ["sh", "-c", "make"], "aggregated_output": "no rule", "exit_code": 2 });
                transcript += &lines(&[codex_event(ran)]);
                app.write(app.home.join("transcript.jsonl"), &transcript);
            } else {
                payload["error"] = "Exit code 2\nno rule".into();
                answers.push(send(&app, "PostToolUseFailure", payload));
            }
        }

        assert_has(
            answers.remove(2)["hookSpecificOutput"]["additionalContext"].as_str().unwrap(),
            "Read the Makefile.",
        );
        assert!(answers.iter().all(Value::is_null), "{answers:?}");
    }
}

fn stop(app: &App) -> Value {
    send(app, "Stop", json!({ "last_assistant_message": "It is all fixed." }))
}

#[test]
fn a_turn_that_changed_files_is_sent_back_as_often_as_rounds_allows() {
    let app = advising();
    app.configure_user(json!({ "verify": { "check": "echo still $((6 * 7)); false", "rounds": 2 } }));
    prompt(&app, "Look");
    assert_eq!(stop(&app), Value::Null);

    prompt(&app, "Fix add");
    app.write("calc.py", "broken");
    app.configure_user(json!({ "verify": { "check": "true" } }));

    for _ in 0..2 {
        assert_has(stop(&app)["reason"].as_str().unwrap(), "still 42");
        app.record();
    }
    let last = stop(&app);
    assert!(last["decision"].is_null());
    assert_has(last["systemMessage"].as_str().unwrap(), "not verified");
    assert_eq!(stop(&app), Value::Null);
}

#[test]
fn an_objection_stays_open_until_a_review_closes_it() {
    let app = advising();
    app.configure_user(json!({ "verify": { "review": true }, "agent": { "advisor": { "model": LARGE } } }));
    let objection = json!([{ "severity": "blocking", "claim": "Zero is not handled." }]);
    let closing = json!({ "summary": "Good.", "objections": [], "closed": [{ "id": "O1", "as": "fixed" }] });
    app.script(
        LARGE,
        [calls("review", json!({ "summary": "No.", "objections": objection })), calls("review", closing)],
    );
    prompt(&app, "Fix the quince");
    app.write("calc.py", "fresh words\n");

    assert_has(stop(&app)["reason"].as_str().unwrap(), "Zero is not handled.");
    assert_eq!(stop(&app), Value::Null);

    for shown in ["Fix the quince", "fresh words", "It is all fixed."] {
        assert_has(app.last_request().history(), shown);
    }
    assert_eq!(app.recorded(&["kind", "outcome"]), ["review objected", "review approved"]);
}
