//! `counsel session`, `counsel export` and `counsel stats`.

use super::*;

fn with_sessions(prompts: &[&str]) -> App {
    let app = app!();
    for prompt in prompts {
        app.script(SONNET, [says("Private words.").usage(1000, 200)]);
        app.run(prompt).ok();
    }
    app
}

#[test]
fn sessions_are_listed_latest_first_with_their_cost() {
    let app = with_sessions(&["Fix add", "Write docs"]);
    let listed = app.counsel(["session", "list"]).ok();
    let rows: Vec<_> = listed.stdout.lines().skip(1).collect();
    assert!(rows[0].starts_with(&app.session()) && rows[0].ends_with("$0.006  Write docs"), "{listed}");
    assert!(rows[1].ends_with("Fix add"), "{listed}");
    app.counsel(["session", "list", "-n", "1"]).ok().prints("Write docs").omits("Fix add");
    app.counsel(["session", "list", "--search", "FIX"]).ok().prints("Fix add").omits("Write docs");
    app.command(["session", "list"]).dir(&app.home).output().ok().prints("No sessions.");
}

#[test]
fn one_wrong_id_deletes_nothing() {
    let app = with_sessions(&["Keep", "Drop"]);
    let sessions = app.sessions();
    app.counsel(["session", "delete", &sessions[0], "ses_missing"]).exits(1).reports("counsel session list");
    assert_eq!(app.sessions(), sessions);
    app.counsel(["session", "delete", &sessions[0]]).ok().prints("Drop");
    assert_eq!(app.sessions(), sessions[1..]);
}

#[test]
fn export_takes_the_latest_session_and_can_leave_out_all_words() {
    app!().counsel(["export"]).exits(1).reports("no session").reports("hint: ");
    let app = with_sessions(&["Earlier", "Secret plan"]);
    app.counsel(["export"]).ok().prints("Secret plan").prints("Private words.").omits("Earlier");
    let sanitized = app.counsel(["export", "--sanitize"]).ok().omits("Secret plan").omits("Private words.");
    assert_eq!(sanitized.json()["info"]["cost"], 0.006);
}

#[test]
fn stats_split_the_cost_by_day_model_and_advisor() {
    let app = app!();
    app.counsel(["stats"]).ok().prints("Nothing was spent.");
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [advised("Use a queue."), says("Elsewhere.").usage(1000, 200)]);
    app.run("Plan").ok();
    app.command(["run", "Go"]).dir(app.temporary()).output().ok();

    let all = app
        .counsel(["stats", "--days", "2"])
        .ok()
        .prints("$0.038 in 2 sessions, of which advice was $0.02 (53%)");
    assert_eq!(row(&all, OPUS), format!("{OPUS} 1 2k 0 400 $0.02"));
    let here = app.counsel(["stats", "--project", "--format", "json"]).ok().json();
    assert_eq!(
        [&here["total"]["cost"], &here["models"][0]["cost"], &here["days"][0]["advisorCost"]],
        [0.032, 0.012, 0.02]
    );
    app.counsel(["stats", "--days", "0"]).exits(2);
}

#[test]
fn a_project_config_that_does_not_parse_hides_no_session() {
    let app = with_sessions(&["Plan it"]);
    app.write("opencode.jsonc", "{ \"model\": ");

    app.run("Go").exits(1).reports("opencode.jsonc:1");
    app.counsel(["session", "list"]).ok().prints("Plan it");
    app.counsel(["export"]).ok().prints("Plan it");
    for line in ["share", "advisor log", "advisor stats", "stats"] {
        app.counsel(line.split(' ')).ok();
    }
    app.counsel(["session", "delete", &app.session()]).ok();
}

#[test]
fn a_table_fits_its_window() {
    let app = with_sessions(&[&"word ".repeat(15)]);
    let mut terminal = app.command(["session", "list"]).terminal(24, 90);

    assert_eq!(terminal.finish(), 0);
    let screen = terminal.screen();
    let row = screen.lines().nth(1).unwrap();
    assert!(row.ends_with('…') && row.chars().count() == 90, "{screen}");
}
