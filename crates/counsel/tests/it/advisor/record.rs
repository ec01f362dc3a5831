//! `counsel advisor log` and `counsel advisor stats`.

use counsel_testkit::*;

use super::{assert_in_order, postgres, verdict, which_store};

/// Two sessions with one consultation of each kind, and one malformed decision.
fn history() -> App {
    let app = app!();
    let agents = json!({ "advisor": { "model": LARGE }, "build": { "advisor": { "model": OPUS } } });
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": agents }));
    app.script(SONNET, [consults("Use a queue.") + which_store(), says("Postgres then."), which_store()]);
    app.script(LARGE, [postgres(9), says("It is fine."), verdict("HOLDS"), says("Either.")]);
    app.run("Add storage").exits(3);
    app.resume("postgres").ok();
    app.resume("@advisor is it fine?").ok();
    app.run("/red-team drop it").ok();
    app.resume("Add storage").exits(3);
    app
}

#[test]
fn the_log_lists_every_kind_oldest_first_as_json_and_as_a_table() {
    let app = history();

    assert_eq!(
        app.recorded(&["kind", "transport", "trigger", "model", "status", "outcome", "cost"]),
        [
            format!("guidance native executor {OPUS} completed null 0.0075"),
            format!("decision portable executor {LARGE} completed asked-user 0.0014"),
            format!("manual portable user {LARGE} completed null 0.0014"),
            format!("red-team portable user {LARGE} completed HOLDS 0.0014"),
            format!("decision portable executor {LARGE} malformed asked-user 0.0014"),
        ]
    );
    assert!(app.record().is_sorted_by_key(|entry| entry["time"].as_i64().unwrap()));
    let ids: std::collections::HashSet<String> = app.recorded(&["id"]).into_iter().collect();
    assert_eq!(ids.len(), 5);
    let table = app.counsel(["advisor", "log"]).ok().stdout;
    assert_in_order(&table, &["guidance", "decision", "manual", "red-team", "malformed"]);
}

#[test]
fn the_log_keeps_to_one_project_and_on_request_to_one_session() {
    let app = history();
    app.sh("git init -q ../other");

    let newest = app.counsel(["advisor", "log", "--session", &app.session(), "--format", "json"]).ok().json();
    let elsewhere = app.command(["advisor", "log", "--format", "json"]).dir("../other").output().ok().json();

    assert_eq!(newest, json!(app.record()[3..]));
    assert_eq!(elsewhere, json!([]));
    app.counsel(["advisor", "log", "--session", "ses_missing"]).exits(1).reports("ses_missing");
}

#[test]
fn stats_set_attempts_against_answers_and_the_advisors_choice_against_the_users() {
    let app = history();

    let stats = app.counsel(["advisor", "stats", "--format", "json"]).ok().json();

    let share = (0.0075 + 4.0 * 0.0014) / app.billed();
    assert!((stats["advisorShare"].as_f64().unwrap() - share).abs() < 1e-6, "{stats:#}");
    assert_eq!(
        [&stats["all"]["attempted"], &stats["all"]["answered"], &stats["all"]["malformed"]],
        [5, 4, 1]
    );
    assert_eq!([&stats["decisions"]["opinions"], &stats["decisions"]["disagreed"]], [1, 1]);
    let at_nine = json!({ "opinions": 1, "userChose": 1, "userSidedWithAdvisor": 1 });
    assert_eq!(stats["decisions"]["byConfidence"], json!({ "9": at_nine }));
    app.counsel(["advisor", "stats"]).ok().prints(&format!("{:.0}%", share * 100.0));
}
