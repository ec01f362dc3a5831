//! The `task` tool. The parent is `SONNET` and the `general` subagent is `SMALL`.

use counsel_testkit::*;

use crate::http::client::{Server, saying};

fn team(mut config: Value) -> App {
    let app = app!();
    config["agent"]["general"]["model"] = json!(SMALL);
    app.configure_user(config);
    app
}

fn task_id(app: &App) -> String {
    let id = &app.tool_parts("task")[0]["state"]["metadata"]["sessionId"];
    id.as_str().expect("a task names its session").to_owned()
}

fn resumes(task: &str, prompt: &str) -> Reply {
    calls(
        "task",
        json!({ "description": "More", "prompt": prompt, "subagent_type": "general", "task_id": task }),
    )
}

#[test]
fn a_subagent_sees_only_its_prompt_and_its_parent_only_its_last_words() {
    let app = team(json!({}));
    app.script(SONNET, [delegates("general", "Find the bug"), says("Done.")]);
    app.script(SMALL, [says("Looking.") + reads("calc.py"), says("It subtracts.")]);

    let run = app.run("A private request").ok();

    assert_eq!(run.stdout.trim(), "Done.");
    assert_eq!(app.sent_to(SMALL)[0].prompts(), ["Find the bug"]);
    assert_has(app.last_request().last_result(), "It subtracts.");
    assert_lacks(app.last_request().history(), "Looking.");
    assert_eq!(app.sessions().len(), 1);
    app.counsel(["export", &app.session()]).ok().prints("Looking.");
    app.assert_cost(app.billed());
}

#[test]
fn several_run_at_once_and_their_results_keep_the_order_of_the_calls() {
    let (app, latch) = (team(json!({})), Latch::new());
    let jobs = ["north", "east", "south"];
    app.script(
        SONNET,
        [jobs.iter().fold(nothing(), |all, job| all + delegates("general", job)), says("Done.")],
    );
    let together = latch.clone();
    app.respond(move |request| says(format!("Went {}.", request.prompts().concat())).after(&together));
    let run = app.spawn(["run", "Spread out"]);

    wait_until("all three are at work", || latch.arrivals() == 3);
    latch.release();

    run.finish().ok();
    let results = app.last_request().results();
    assert_eq!(results.len(), 3);
    results.iter().zip(jobs).for_each(|(result, job)| assert_has(&result.text, &format!("Went {job}.")));
    app.assert_cost(app.billed());
}

#[test]
fn task_id_resumes_a_subagent_after_a_restart() {
    let app = team(json!({}));
    app.script(SONNET, [delegates("general", "Find the bug"), says("Found.")]);
    app.script(SMALL, [says("It subtracts."), says("Fixed it.")]);
    app.run("Look").ok();
    let task = task_id(&app);
    assert_has(app.last_request().last_result(), &task);
    app.script(SONNET, [resumes(&task, "Now fix it"), says("Done.")]);

    app.resume("Fix").ok();

    assert!(app.sent_to(SMALL)[1].extends(&app.sent_to(SMALL)[0]));
    assert_has(app.last_request().last_result(), "Fixed it.");
    app.assert_cost(app.billed());
}

#[test]
fn a_task_id_that_is_not_this_sessions_own_subagent_is_a_tool_error() {
    let app = team(json!({}));
    app.script(SONNET, [delegates("general", "Work"), says("Done.")]);
    app.script(SMALL, [says("Worked.")]);
    app.run("First session").ok();
    let strangers =
        resumes("ses_missing", "Go") + resumes(&task_id(&app), "Go") + resumes(&app.session(), "Go");
    app.script(SONNET, [strangers, says("Sorry.")]);

    app.run("Second session").ok();

    assert_eq!(app.last_request().results().iter().filter(|result| result.is_error).count(), 3);
}

#[test]
fn an_unknown_or_primary_agent_is_a_tool_error_that_names_the_real_ones() {
    let app = team(json!({}));
    app.script(SONNET, [delegates("wizard", "Work") + delegates("build", "Work"), says("Sorry.")]);

    app.run("Work").ok();

    app.last_request().results().iter().for_each(|result| assert_has(&result.text, "explore"));
}

#[test]
fn explore_cannot_edit_and_no_subagent_delegates() {
    let app = team(json!({ "agent": { "explore": { "model": SMALL } } }));
    app.script(SONNET, [delegates("explore", "Look"), delegates("general", "Work"), says("Done.")]);
    app.script(
        SMALL,
        [writes("made", "x"), says("Looked."), delegates("general", "Pass it on"), says("Worked.")],
    );

    app.run("Share it out").ok();

    assert!(app.sent_to(SMALL).iter().all(|request| !request.offers("task")));
    assert!(!app.exists("made"));
}

#[test]
fn the_users_own_subagent_has_its_prompt_and_model() {
    let app = app!();
    let definition = format!(
        "---\ndescription: Checks sums\nmode: subagent\nmodel: {LARGE}\n---\nYou audit arithmetic.\n"
    );
    app.write(".opencode/agent/auditor.md", definition);
    app.script(SONNET, [delegates("auditor", "Check add"), says("Done.")]);
    app.script(LARGE, [says("Wrong.")]);

    app.run("Audit").ok();

    assert_has(app.request(0).text(), "Checks sums");
    assert_has(app.request(1).system(), "You audit arithmetic.");
}

#[test]
fn a_subagent_that_fails_is_a_tool_error_and_the_parent_goes_on() {
    let app = team(json!({}));
    app.script(SONNET, [delegates("general", "Work"), says("Alone, then.")]);
    app.script(SMALL, [fails(401, "Key revoked")]);

    app.run("Work").ok().prints("Alone, then.");

    assert_has(app.last_request().last_result(), "Key revoked");
}

#[test]
fn a_subagent_that_needs_a_permission_stops_the_whole_run() {
    let app = team(json!({ "permission": { "bash": "ask" } }));
    app.script(SONNET, [delegates("general", "Work")]);
    app.script(SMALL, [bash("touch made")]);

    app.run("Work").exits(3).reports("touch made");

    assert!(!app.exists("made"));
}

#[test]
fn a_cancel_or_crash_of_the_parent_ends_its_subagents_and_their_commands() {
    for (signal, status) in [(Signal::INT, 130), (Signal::KILL, -9)] {
        let app = team(json!({}));
        app.script(SONNET, [delegates("general", "One") + delegates("general", "Two"), says("Back.")]);
        app.script(SMALL, [bash("echo $$ > pid.tmp; mv pid.tmp pid; sleep 600"), says("Thinking").stalled()]);
        let mut run = app.spawn(["run", "Work"]);
        run.wait_until("both are at work", |_| app.exists("pid") && app.stalls() == 1);

        run.signal(signal);
        run.finish().exits(status);

        wait_until("the command has ended", || !is_running(&app.read("pid")));
        app.resume("Go on").ok().reports("partial");
        assert_eq!(app.last_request().results().iter().filter(|result| result.is_error).count(), 2);
    }
}

#[test]
fn an_agent_that_may_not_edit_does_not_edit_through_a_subagent() {
    let rules = json!({ "edit": { "*": "deny", "docs/*": "allow" } });
    let app = team(json!({ "agent": { "build": { "permission": rules } } }));
    app.script(SONNET, [delegates("general", "Write"), says("Done.")]);
    app.script(SMALL, [writes("made", "x") + writes("docs/made", "x"), says("Partly.")]);

    app.counsel(["run", "--auto", "Write"]).ok();

    assert_eq!((app.exists("made"), app.exists("docs/made")), (false, true));
}

#[test]
fn an_agent_that_asks_before_it_edits_has_its_subagent_ask() {
    let app = team(json!({ "agent": { "build": { "permission": { "edit": "ask" } } } }));
    app.script(SONNET, [delegates("general", "Write")]);
    app.script(SMALL, [writes("made", "x")]);

    app.run("Write").exits(3).reports("made");

    assert!(!app.exists("made"));
}

#[test]
fn an_agent_with_no_tool_but_task_gets_files_changed_only_by_a_subagent_that_may_edit() {
    let writer = json!({ "mode": "subagent", "model": SMALL, "permission": { "edit": "allow" } });
    let leader = json!({ "permission": { "*": "deny", "task": "allow" } });
    let app = team(json!({ "agent": { "build": leader, "writer": writer } }));
    app.script(SONNET, [delegates("writer", "Write"), delegates("general", "Write too")]);
    app.script(SMALL, [writes("allowed", "x"), says("Written."), bash("cat calc.py"), bash("touch made")]);

    app.run("Write").exits(3).reports("touch made");

    assert!(!app.last_request().offers("write"));
    assert_has(app.last_request().last_result(), "def add");
    assert_eq!((app.exists("allowed"), app.exists("made")), (true, false));
}

#[test]
fn tools_that_a_client_switched_off_stay_off_in_a_subagent_and_for_the_native_advisor() {
    let app = team(json!({ "agent": { "build": { "advisor": { "model": OPUS } } } }));
    app.script(SONNET, [delegates("general", "Work"), says("Done.")]);
    app.script(SMALL, [bash("touch made"), says("I cannot.")]);
    let (server, mut prompt) = (Server::start(&app), saying("Work"));
    prompt["tools"] = json!({ "bash": false, "advisor": false });

    server.post(&format!("{}/message", server.session()), prompt);

    assert!(!app.exists("made"));
    assert!(app.request(0).advisor_tool().is_none());
}
