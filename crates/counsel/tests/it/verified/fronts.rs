//! How rounds are shown by `run`, the statistics, an export, the page, the server and an editor.

use counsel_testkit::*;

use super::{attempt, verifying};
use crate::acp::editor::Editor;
use crate::http::client::Server;

pub const CHECK: &str = "grep -q + calc.py || ! echo no sum";

/// A failing check, an objection, a takeover and an approval.
pub fn whole_story() -> App {
    let app = verifying(json!({ "check": CHECK, "review": true, "takeover": true, "rounds": 1 }));
    app.script(SONNET, attempt("a * b").into_iter().chain(attempt("a * b + 0")));
    let objection = json!({
        "severity": "blocking", "claim": "It is no sum.", "evidence": [{ "path": "calc.py", "quote": "a * b" }],
    });
    let closed = json!([{ "id": "O1", "as": "fixed" }]);
    app.script(
        LARGE,
        [
            calls("review", json!({ "summary": "It cheats.", "objections": [objection] })),
            edits("calc.py", "a * b + 0", "a + b"),
            says("It multiplied."),
            calls("review", json!({ "summary": "It adds.", "objections": [], "closed": closed })),
        ],
    );
    app
}

#[track_caller]
fn assert_in_order(text: &str, pieces: &[&str]) {
    let mut rest = text;
    for piece in pieces {
        rest =
            rest.split_once(piece).unwrap_or_else(|| panic!("{piece:?} is missing or early in:\n{text}")).1;
    }
}

#[test]
fn run_tells_each_round_and_the_statistics_count_the_turn() {
    let app = whole_story();

    let output = app.counsel(["run", "--answer", "Fix add"]).ok();

    assert_eq!(output.stdout, "It multiplied.\n");
    let story =
        ["✗ Check failed", "│ no sum", "↻ Round 1 of 1", "✓ Check passed", "O1: It is no sum.", "objected"];
    let ending = ["takes over", "[takeover] → edit", "O1 is fixed", "approved", "✓ verified"];
    assert_in_order(&output.stderr, &[&story[..], &ending[..]].concat());
    let stats = app.counsel(["advisor", "stats", "--format", "json"]).ok().json();
    assert_eq!(
        stats["verification"]["turns"],
        json!({ "atOnce": 0, "afterRounds": 0, "byTakeover": 1, "never": 0 })
    );
    app.counsel(["advisor", "stats"]).ok().prints("By takeover").prints("1 fixed");
}

#[test]
fn work_that_is_not_verified_exits_4_and_the_last_event_says_so() {
    let app = app!();
    app.script(SONNET, attempt("a * b"));

    let events = app
        .counsel(["run", "--format", "json", "--check", CHECK, "--rounds", "0", "Fix"])
        .exits(4)
        .json_lines();

    let check = json!({ "command": CHECK, "exit": 1 });
    let expected =
        json!({ "verified": false, "rounds": 0, "takeover": false, "check": check, "objections": [] });
    assert_eq!(events.last().unwrap()["verification"], expected);
}

#[test]
fn a_flag_that_cannot_be_meant_is_a_mistake_in_the_command_line() {
    let app = app!();
    for flag in ["--check=", "--rounds=11", "--max-cost=0", "--max-cost=two", "--max-time=soon"] {
        app.counsel(["run", flag, "Go"]).exits(2).reports(flag.split('=').next().unwrap());
    }
}

#[test]
fn the_page_shows_the_rounds_and_an_import_keeps_them_from_the_model() {
    let app = whole_story();
    app.run("Fix add").ok();
    let export = app.export();
    let other = app!();
    other.write("session.json", export.to_string());
    other.counsel(["import", "session.json"]).ok();

    for app in [&app, &other] {
        let page = app.read(app.counsel(["share"]).ok().stdout.trim());
        let story =
            ["It multiplied.", ">Verified<", "<main>", "no sum", "Round 1 of 1", "objected", ">takeover<"];
        assert_in_order(&page, &[&story[..], &["approved", "It multiplied.", "verified: "]].concat());
    }
    other.assert_cost(export["info"]["cost"].as_f64().unwrap());
    other.script(SONNET, [says("You are welcome.")]);
    other.resume("Thanks").ok();
    assert_eq!(other.last_request().results().len(), 2);
}

#[test]
fn an_editor_and_a_client_of_the_server_get_each_round() {
    let app = whole_story();
    let mut editor = Editor::start(&app);
    editor.prompt("Fix add");
    let calls: Vec<_> =
        editor.calls().iter().map(|call| format!("{} {}", call["status"], call["title"])).collect();
    let story =
        ["\"failed\" \"Check failed", "Round 1 of 1", "objected", "Takeover", "\"completed\" \"verified"];
    assert_in_order(&calls.join("\n"), &story);

    let app = whole_story();
    let server = Server::start(&app);
    let reply = server.prompt(&server.session(), "Fix add");
    assert_eq!(reply["parts"][0]["text"], "It multiplied.");
    assert_eq!(reply["parts"][1]["state"]["metadata"]["round"]["result"]["verified"], true);
}
