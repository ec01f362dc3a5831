//! Which calls run, which ask and which are refused.

use super::*;
use crate::http::client::{Server, path_of};

const PLAN: [&str; 2] = ["--agent", "plan"];

#[test]
fn a_denied_command_does_not_run_behind_an_allowed_one() {
    let app = with_permission(json!({ "bash": { "*": "ask", "git *": "allow", "touch *": "deny" } }));
    let lines = [
        "git status && touch marker",
        "git status; touch marker",
        "git status\ntouch marker",
        "git status | touch marker",
        "(git status || touch marker)",
        "git log $(touch marker)",
        "git log \"`touch marker`\"",
        "git diff <(touch marker)",
        "for name in marker; do touch $name; done",
        "sh -c 'touch marker'",
    ];
    told_with(&app, &["--auto"], lines.into_iter().fold(nothing(), |all, line| all + bash(line)));

    app.last_request().results().iter().for_each(|result| assert_has(&result.text, "deny"));
    assert!(!app.exists("marker"));
    stopped(&app, bash("git status && mkdir made")).reports("mkdir made");
    assert_has(told(&app, bash("git status && git log")), "Start");
}

#[test]
fn the_last_matching_rule_wins_and_an_agents_rules_come_last() {
    let app = with_permission(json!({ "bash": { "echo *": "allow", "*": "ask" } }));
    stopped(&app, bash("echo hello"));

    let permission = json!({ "bash": { "*": "ask", "echo *": "allow", "echo no*": "deny" } });
    app.configure_user(json!({ "permission": permission }));
    assert_eq!(told(&app, bash("echo hello")).trim(), "hello");
    assert_has(told(&app, bash("echo nothing")), "deny");

    let build = json!({ "permission": { "bash": { "echo not*": "allow" } } });
    app.configure_user(json!({ "permission": permission, "agent": { "build": build } }));
    assert_eq!(told(&app, bash("echo nothing")).trim(), "nothing");
}

#[test]
fn a_line_that_cannot_be_judged_asks_and_auto_does_not_carry_it_past_a_deny_rule() {
    let app = with_permission(json!({ "bash": { "git *": "allow", "touch *": "deny" } }));
    for line in ["git status\nmkdir marker\nif then (", "$(echo touch) marker"] {
        stopped(&app, bash(line));
        assert_has(told_with(&app, &["--auto"], bash(line)), "Not run");
        assert!(!app.exists("marker"));
    }
}

#[test]
fn a_tool_that_is_denied_outright_is_not_offered_and_cannot_be_called() {
    let app = with_permission(json!({ "edit": "deny" }));
    assert_has(told_with(&app, &["--auto"], writes("marker", "")), "no tool named");
    assert!(!app.last_request().offers("edit") && !app.exists("marker"));
}

#[test]
fn a_folder_outside_the_project_asks_whichever_tool_goes_there() {
    let app = app!();
    let diary = app.write(app.home.join("notes/diary.txt"), "dear diary\n");
    app.sh("ln -s ~/notes shortcut");
    let visits = [
        reads("../home/notes/diary.txt"),
        reads("shortcut/diary.txt"),
        writes(diary.to_str().unwrap(), "gone"),
        calls("grep", json!({ "pattern": "dear", "path": "../home/notes" })),
        calls("bash", json!({ "command": "ls", "workdir": "../home/notes" })),
        bash("cat ~/notes/diary.txt"),
        bash("cd ../home/notes && cat diary.txt"),
        bash("echo gone > $HOME/notes/diary.txt"),
    ];
    for visit in visits {
        stopped(&app, visit).reports("external_directory").reports("home/notes");
    }
    assert_has(told_with(&app, &["--auto"], bash("cat ~/notes/diary.txt")), "dear diary");

    app.configure_user(json!({ "permission": { "external_directory": { "~/notes/*": "allow" } } }));
    assert_has(told(&app, reads("shortcut/diary.txt")), "dear diary");
}

#[test]
fn an_env_file_asks_whichever_tool_would_show_it() {
    let app = app!();
    app.write(".env", "TOKEN=private\n");
    app.write(".env.example", "TOKEN=sample\n");
    for look in [reads(".env"), bash("cat .env"), bash("wc -c < .env"), bash("cat .en?")] {
        stopped(&app, look).reports(".env");
    }
    assert_has(told(&app, calls("grep", json!({ "pattern": "TOKEN" }))), "sample");
    assert_has(told(&app, reads(".env.example")), "sample");
    app.requests().iter().for_each(|request| assert_lacks(request.text(), "=private"));
}

#[test]
fn a_rule_about_reading_a_file_also_binds_a_command_that_names_it() {
    let app = with_permission(json!({ "read": { "*secret*": "deny", "*.pem": "ask" } }));
    app.write("keys/secret.txt", "the password\n");
    app.write("keys/server.pem", "the key\n");
    for line in ["cat keys/secret.txt", "cd keys && head -1 < secret.txt", "cp keys/*.txt copy"] {
        assert_has(told_with(&app, &["--auto"], bash(line)), "deny read");
    }
    stopped(&app, bash("cat keys/server.pem")).reports("read: keys/server.pem");
    assert_has(told(&app, bash("git log --all -S secrets; cat calc.py")), "def add");
}

#[test]
fn plan_looks_freely_and_writes_only_its_plans_without_asking() {
    let app = app!();
    assert_has(told_with(&app, &PLAN, bash("git log --oneline | head -1 && ls")), "calc.py");
    assert_has(told_with(&app, &PLAN, writes("marker", "")), "deny");
    for line in ["touch marker", "echo > marker", "sed -i s/-/+/ calc.py", "git commit --allow-empty -m x"] {
        stopped_with(&app, &PLAN, bash(line));
    }
    assert_eq!(app.sh("git status --porcelain"), "");

    told_with(&app, &PLAN, writes(".opencode/plans/fix.md", "1. Fix add\n"));
    assert_eq!(app.read(".opencode/plans/fix.md"), "1. Fix add\n");
}

#[test]
fn plan_cannot_write_through_a_subagent_without_asking() {
    let app = app!();
    let fixer = json!({ "mode": "subagent", "description": "Fixes things" });
    app.configure_user(json!({ "agent": { "fixer": fixer } }));
    assert_has(told_with(&app, &PLAN, delegates("general", "Fix it")), "deny");

    let attempts =
        [("explore", bash("touch marker")), ("fixer", bash("touch marker")), ("fixer", writes("marker", ""))];
    for (agent, attempt) in attempts {
        app.script(SONNET, [delegates(agent, "Fix it")]);
        stopped_with(&app, &PLAN, attempt).reports("marker");
        assert!(!app.exists("marker"));
    }
}

#[test]
fn a_subagent_keeps_to_the_users_rules() {
    let app = with_permission(json!({ "bash": { "touch *": "deny" }, "read": { "secret.txt": "deny" } }));
    app.write("secret.txt", "the password\n");
    for agent in ["general", "explore"] {
        let attempts = bash("touch marker") + reads("secret.txt") + bash("cat secret.txt");
        app.script(SONNET, [delegates(agent, "Look"), attempts]);
        told_with(&app, &["--auto"], says("I could not."));
    }
    assert!(!app.exists("marker"));
    app.requests().iter().for_each(|request| assert_lacks(request.text(), "the password"));
}

#[test]
fn calls_behind_one_that_asks_do_not_run_and_the_session_goes_on() {
    let app = with_permission(json!({ "bash": { "mkdir *": "ask" } }));
    stopped(&app, bash("touch before") + bash("mkdir asked") + bash("touch behind"));
    assert_eq!(app.sh("git status --porcelain"), "?? before\n");

    told_with(&app, &["--continue", "--auto"], bash("mkdir asked"));
    assert!(app.exists("asked") && !app.exists("behind"));
}

#[test]
fn a_subagent_keeps_to_the_rules_that_a_client_gave_the_session() {
    let app = app!();
    let server = Server::start(&app);
    let rules = json!([{ "permission": "edit", "pattern": "*", "action": "deny" }]);
    let session = path_of(&server.post("/session", json!({ "permission": rules })));
    app.script(SONNET, [delegates("general", "Write"), writes("marker", ""), says("I cannot."), says("No.")]);
    server.prompt(&session, "Go");
    assert!(!app.exists("marker"));
}

#[test]
fn a_deny_rule_holds_however_it_spells_the_path() {
    let app = app!();
    let absolute = app.write("keys/id", "private").with_file_name("*").display().to_string();
    app.sh("ln -s \"$PWD/keys\" ~/linked");
    for pattern in ["./keys/*", "**/keys/**", &absolute, "~/linked/*"] {
        app.configure(json!({ "permission": { "read": { pattern: "deny" } } }));
        assert_has(told(&app, reads("keys/id")), "deny");
    }
}

#[test]
fn options_before_a_subcommand_do_not_get_round_its_rule() {
    let app = with_permission(json!({ "bash": { "git tag *": "deny" } }));
    assert_has(told(&app, bash("git -C . tag v1")), "deny");
}

#[test]
fn the_scratch_folder_that_the_model_is_told_of_needs_no_approval() {
    let app = app!();
    app.script(SONNET, [says("Hello.")]);
    app.run("Hello").ok();
    let system = app.request(0).system();
    let folder = system.split_once("temporary files in ").unwrap().1.split_once(" (").unwrap().0;
    app.script(SONNET, [bash(format!("mkdir -p {folder} && echo kept > {folder}/out.log")), says("Done.")]);

    app.run("Keep a log").ok();

    assert_eq!(std::fs::read_to_string(format!("{folder}/out.log")).unwrap(), "kept\n");
}
