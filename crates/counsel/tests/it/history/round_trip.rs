//! What counsel exports, it imports without loss.

use counsel_testkit::*;

use super::{eventful, import};

/// Deletes the newest session, imports its export, and checks that nothing that can be seen has changed.
#[track_caller]
fn survives(app: &App) {
    let (id, export, record) = (app.session(), app.export(), app.record());
    app.counsel(["session", "delete", &id]).ok();

    let output = import(app, &export).ok();

    assert_eq!(output.stderr, "");
    let again = format!("{:#}", sorted(app.export_of(&id)));
    let first_difference = format!("{:#}", sorted(export)).lines().zip(again.lines()).enumerate().find_map(
        |(line, (before, after))| (before != after).then(|| format!("line {line}: {before} became {after}")),
    );
    assert_eq!(first_difference, None);
    assert_eq!(app.record(), record);
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

#[test]
fn subagents_and_every_kind_of_consultation_come_back_and_the_model_reads_the_advice() {
    let app = eventful("");
    survives(&app);
    app.script(SONNET, [says("Going on.")]);

    app.resume("Go on").ok();

    let history = app.last_request().history();
    ["Check the sign.", "Nobody does.", "Add a test.", "It drops data."]
        .iter()
        .for_each(|said| assert_has(&history, said));
    assert_lacks(history, "\"/advisor");
    app.assert_cost(app.billed());
}

#[test]
fn checkpoints_and_portable_guidance_come_back() {
    let app = app!();
    app.advise(json!({ "model": LARGE, "checkpoints": ["plan", "done"] }));
    let edit = || edits("calc.py", "a - b", "a + b");
    app.script(
        SONNET,
        [reads("calc.py"), edit(), edit(), says("Done."), asks_advisor("Sure?"), says("Yes.")],
    );
    app.script(LARGE, [says("Go ahead."), says("Test it."), fails(400, "No.")]);
    app.run("Fix add").ok();

    survives(&app);
}

#[test]
fn encrypted_advice_retries_failures_and_a_partial_cost_come_back() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    let replies = [
        says("Half").cut(),
        advisor_call() + encrypted_advice("CIPHERTEXT") + bash("true"),
        advisor_call() + advisor_error("overloaded") + bash("true"),
        fails(400, "Refused."),
    ];
    app.script(SONNET, replies);
    app.run("Work").exits(1);
    assert_eq!(app.export()["info"]["partial"], true);

    survives(&app);
}

#[test]
fn a_compacted_session_comes_back_compacted() {
    let app = app!();
    app.script(SONNET, [says("Ancient answer."), says("Second."), says("In short."), says("Going on.")]);
    app.run("One").ok();
    app.resume("Two").ok();
    app.resume("/compact").ok();
    survives(&app);

    app.resume("Go on").ok();

    assert_has(app.last_request().history(), "In short.");
    assert_lacks(app.last_request().history(), "Ancient answer.");
}

#[test]
fn a_fork_comes_back_with_only_its_own_cost() {
    let app = app!();
    app.script(SONNET, [says("One."), says("Two.")]);
    app.run("One").ok();
    app.counsel(["run", "--continue", "--fork", "Two"]).ok();

    survives(&app);
}

#[test]
fn a_sanitized_export_keeps_its_costs() {
    let (source, app) = (eventful(""), app!());
    let export = source.counsel(["export", "--sanitize"]).ok().json();

    import(&app, &export).ok();

    app.assert_cost(source.billed());
    assert_eq!(app.export()["info"]["advisorCost"], export["info"]["advisorCost"]);
}
