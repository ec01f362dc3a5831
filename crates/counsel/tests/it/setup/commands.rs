//! Commands, through `run --command`.

use super::*;
use crate::tools::attachments::GIF;

fn with_command(file: &str) -> App {
    let app = app!();
    app.write(users(&app, "command/it.md"), file);
    app
}

#[test]
fn arguments_fill_the_placeholders_or_follow_the_text() {
    let cases = [
        ("Fix $ARGUMENTS now", "Fix add 'the sum' $1 now"),
        ("Rename $1 to $2", "Rename add to the sum $1"),
        ("Fix this.", "Fix this.\n\nadd 'the sum' $1"),
    ];
    for (template, prompt) in cases {
        assert_eq!(expanded(&with_command(template), &["it", "add 'the sum' $1"]), prompt);
    }
}

#[test]
fn a_command_in_json_chooses_agent_and_model() {
    let app = app!();
    app.configure(
        json!({ "command": { "think": { "template": "Think", "agent": "plan", "model": SMALL } } }),
    );
    assert_eq!(sent(&app, SMALL, &["--command", "think"]).prompts(), ["Think"]);
    assert_eq!(app.assistant_messages()[0]["agent"], "plan");
}

#[test]
fn shell_output_and_files_are_inserted() {
    let app = with_command("Last commit: !`git log --format=%s`. See @calc.py, and write to me@example.com.");
    app.write("sub/other.txt", "");
    let prompt = expanded(&app, &["it", "--dir", "sub"]);
    assert_has(&prompt, "Last commit: Start. See @calc.py, and write to me@example.com.");
    assert_has(&prompt, "return a - b");
}

#[test]
fn arguments_stay_text_inside_and_outside_a_shell_line() {
    let app = with_command("Got !`echo $ARGUMENTS` from $ARGUMENTS");
    for words in ["a; touch marker", "$(touch marker)", "!`touch marker`"] {
        assert_eq!(expanded(&app, &["it", words]), format!("Got {words} from {words}"));
    }
    assert!(!app.exists("marker"));
}

#[test]
fn insertions_need_the_permissions_that_a_call_would() {
    let app = with_permission(
        json!({ "bash": { "touch *": "deny", "mkdir *": "ask" }, "read": { "*.py": "deny" } }),
    );
    app.write(".env", "TOKEN=private");
    let run = |template: &str| {
        app.write(users(&app, "command/it.md"), template);
        app.counsel(["run", "--command", "it"])
    };
    run("!`touch marker`").exits(1).reports("touch marker");
    run("!`mkdir marker`").exits(3).reports("mkdir marker");
    run("!`cat calc.py`").exits(1).reports("cat calc.py");
    run("See @.env").exits(3).reports(".env");
    assert!(app.requests().is_empty() && !app.exists("marker"));
    assert_has(expanded(&app, &["it", "--auto"]), "TOKEN=private");
}

#[test]
fn a_subtask_runs_in_a_child_session_and_its_report_goes_to_the_main_agent() {
    for front in ["agent: explore", "subtask: true"] {
        let app =
            with_command(&format!("---\n{front}\nmodel: local/small\n---\nFind $ARGUMENTS in @calc.py"));
        app.script(SMALL, [says("It is on line 2.")]);
        app.write("dot.gif", GIF);

        let request = sent(&app, SONNET, &["--command", "it", "the bug", "-f", "dot.gif"]);

        assert_has(app.request(0).history(), "Find the bug in @calc.py");
        assert_has(app.request(0).history(), "return a - b");
        assert_has(app.request(0).history(), "dot.gif");
        assert_has(request.last_result(), "It is on line 2.");
        assert_eq!(app.sessions().len(), 1);
    }
}

#[test]
fn init_asks_for_agents_md_and_the_next_session_has_it() {
    let app = app!();
    app.script(SONNET, [writes("AGENTS.md", "Run pytest before a commit.\n")]);
    assert_has(expanded(&app, &["init"]), "AGENTS.md");
    assert_has(sent(&app, SONNET, &["Hello"]).system(), "Run pytest before a commit.");
}

#[test]
fn review_gets_its_target_and_a_users_own_command_replaces_it() {
    let app = app!();
    app.respond(|_| says("Looks right."));
    app.counsel(["run", "--command", "review", "main..feature"]).ok().prints("Looks right.");
    assert_has(app.request(0).history(), "main..feature");

    app.write(".opencode/commands/review.md", "Review our way");
    let before = app.requests().len();
    app.counsel(["run", "--command", "review"]).ok();
    assert_has(app.request(before).history(), "Review our way");
}

#[test]
fn an_unknown_command_lists_the_known_ones_and_leaves_no_session() {
    let app = with_command("Hello");
    app.counsel(["run", "--command", "ti"]).exits(1).reports("/ti").reports("it,");
    assert!(app.sessions().is_empty());
}
