//! `run --answer` and `--schema`, for scripts.

use counsel_testkit::*;

fn with_schema() -> App {
    let app = app!();
    let schema = "\u{feff}{\"type\": \"object\", \"required\": [\"bugs\"], // How many\r\n\
                  \"properties\": {\"bugs\": {\"$ref\": \"#/$defs/count\"}}, \"$defs\": {\"count\": {\"type\": \"integer\"}},}";
    app.write("schema.json", schema);
    app
}

#[test]
fn only_the_last_message_is_printed() {
    let app = app!();
    app.script(SONNET, [says("Let me look.") + bash("ls"), says("A false start").cut(), says("Fix the sum")]);

    let output = app.counsel(["run", "--answer", "Write a commit message"]).ok();

    assert_eq!(output.stdout, "Fix the sum\n");
    output.reports("→ bash ls");
}

#[test]
fn a_failed_run_prints_no_answer_and_a_question_to_the_advisor_prints_its_reply() {
    let app = app!();
    app.script(SONNET, [says("Let me look.") + bash("ls"), fails(400, "No."), says("Add a test.")]);

    assert_eq!(app.counsel(["run", "--answer", "Go"]).exits(1).stdout, "");
    assert_eq!(app.counsel(["run", "--answer", "@advisor And now?"]).ok().stdout, "Add a test.\n");
}

#[test]
fn the_events_end_with_a_result_only_on_request() {
    let app = app!();
    app.respond(|_| says("Hello.").usage(10_000, 1000));

    let plain = app.counsel(["run", "--format", "json", "Hi"]).ok().json_lines();
    let asked = app.counsel(["run", "--format", "json", "--answer", "Hi"]).ok().json_lines();

    assert_eq!(plain.last().unwrap()["type"], "step_finish");
    let result = &asked.last().unwrap()["result"];
    let fields = ["status", "exit", "answer", "cost"].map(|field| result[field].clone());
    assert_eq!(fields, [json!("finished"), json!(0), json!("Hello."), json!(0.045)]);
}

#[test]
fn an_answer_that_does_not_fit_the_schema_is_corrected() {
    let app = with_schema();
    app.script(SONNET, [says("One bug."), says(r#"{"bugs": "one"}"#), says("```json\n{\"bugs\": 1}\n```")]);

    let output = app.counsel(["run", "--schema", "schema.json", "Count the bugs"]).ok();

    assert_eq!(output.stdout, "{\"bugs\":1}\n");
    assert_has(app.request(0).history(), "#/$defs/count");
    assert_has(app.request(1).last_message(), "not JSON");
    assert_has(app.request(2).last_message(), "/bugs");
}

#[test]
fn an_answer_that_never_fits_fails_the_run() {
    let app = with_schema();
    app.respond(|_| says("{}"));

    let output = app.counsel(["run", "--schema", "schema.json", "Count"]).exits(1).reports("bugs");

    assert_eq!((output.stdout.as_str(), app.requests().len()), ("", 3));
}

#[test]
fn a_schema_that_cannot_be_used_is_refused_before_anything_is_sent() {
    let app = app!();
    app.write("typo.json", r#"{"type": "intger"}"#);
    app.write("cut.json", r#"{"type": "#);

    for file in ["absent.json", "typo.json", "cut.json"] {
        app.counsel(["run", "--schema", file, "Go"]).exits(1).reports(file);
    }

    assert!(app.requests().is_empty() && app.sessions().is_empty());
}
