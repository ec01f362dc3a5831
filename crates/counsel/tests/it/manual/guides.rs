//! The commands of the guides run, and end as their pages say.

use counsel_testkit::*;

use super::page::Page;
use super::reader::Reader;
use super::scenarios::{ADVISOR, EXECUTOR, SCENARIOS};

/// The project and the models of one of the tour's scenarios.
fn touring(scenario: &str) -> App {
    let app = app!();
    SCENARIOS.iter().find(|it| it.name == scenario).expect("the tour has that scenario").stage(&app);
    app
}

fn with_current_models() -> App {
    let app = app!();
    let openai = json!({ "options": { "baseURL": app.url(), "apiKey": KEY } });
    app.configure_user(json!({ "model": EXECUTOR, "provider": { "openai": openai } }));
    app
}

#[test]
fn verify_the_work() {
    let app = with_current_models();
    app.write("test.sh", "grep -q 'a + b' calc.py");
    app.script(EXECUTOR, [says("It looks fine."), edits("calc.py", "a - b", "a + b"), says("Fixed.")]);
    let mut reader = Reader::of("docs/verify.md", &app);
    assert_has(reader.runs(), "✓ verified");

    let toured = touring("verify");
    // The flags alone must do it.
    toured.sh("rm counsel.jsonc");
    Reader::of("docs/verify.md", &toured).run(&reader.next(&["console"]));

    Reader::of("docs/setups.md", &app).only("Verified work in one project").pastes();
    app.counsel(["doctor"]).prints("Waiting for `counsel trust`");
    assert_has(reader.runs(), "cargo test");
    app.counsel(["doctor"]).omits("Waiting for");
    reader.finishes();
}

#[test]
fn work_with_an_advisor() {
    let app = touring("complete");
    app.sh("rm counsel.jsonc");
    let mut reader = Reader::of("docs/advisor.md", &app);
    reader.pastes();
    reader.runs();

    let both = reader.next(&["jsonc"]);
    assert_has(reader.runs(), "guidance");
    reader.finishes();

    let app = with_current_models();
    app.write("counsel.jsonc", both.text);
    app.counsel(["doctor"]).ok().prints(&format!("advised by {ADVISOR}")).prints("@advisor: openai/");
}

#[test]
fn get_a_second_opinion() {
    let app = touring("decision");
    app.sh("rm opencode.jsonc");
    let mut reader = Reader::of("docs/decisions.md", &app);
    reader.runs();
    reader.runs();

    for scenario in ["auto", "red-team"] {
        Reader::of("docs/decisions.md", &touring(scenario)).run(&reader.next(&["console"]));
    }
    reader.finishes();
}

#[cfg(target_os = "linux")]
#[test]
fn leave_counsel_alone() {
    let app = with_current_models();
    let fix = "echo fixed > login.py && git add . && git commit -qm Fix && touch ~/escaped";
    app.script(EXECUTOR, [bash(fix), says("Committed.")]);
    app.respond(|request| match request.results().len() {
        0 => bash("git branch --show-current > branch.txt && git add . && git commit -qm Fix"),
        _ => says("Committed."),
    });
    let mut reader = Reader::of("docs/unattended.md", &app);

    reader.runs();
    assert!(!app.exists("login.py") && !app.exists(app.home.join("escaped")));
    assert_has(reader.runs(), "+fixed");
    assert_eq!(app.read("login.py"), "fixed\n");
    assert_eq!(app.sh("git branch --list 'counsel/*'"), "");

    let printed = reader.runs();
    assert_eq!(
        app.sh("git branch --list 'counsel/*' --format '%(refname:short) %(subject)'"),
        "counsel/docs Fix\ncounsel/parser Fix\n",
        "{printed}"
    );
    reader.finishes();
}

#[cfg(target_os = "linux")]
#[test]
fn evaluate_set_ups() {
    let app = with_current_models();
    // It stands in for pytest, which the tests do not need installed.
    app.write(app.home.join("bin/pytest"), "#!/bin/sh\ngrep -q 'a + b' calc.py\n");
    app.write("calc.py", "def add(a, b):\n    return a + b\n");
    app.write("test_calc.py", "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n");
    app.sh("chmod +x ~/bin/pytest && git add . && git commit -qm 'Make add return the sum'");
    app.respond(|request| {
        if request.offers("review") {
            reviews(&[], &[])
        } else if request.offers("edit") && request.results().len() < 2 {
            edits("calc.py", "a - b", "a + b")
        } else {
            says("It adds now.")
        }
    });

    let blocks = Page::read("docs/eval.md").blocks;
    let steps =
        blocks.iter().find(|block| block.language == "sh" && block.text.contains("counsel eval report"));
    Reader::of("docs/eval.md", &app).run(steps.expect("the page has the three steps"));

    let report = app.counsel(["eval", "report", "--format", "json"]).ok().json();
    let solved: Vec<_> = report["setups"].as_array().unwrap().iter().map(|setup| &setup["solved"]).collect();
    assert_eq!(solved, [1, 1, 1, 1]);
    assert!(app.exists("report.html"));
}

#[test]
fn advise_another_agent() {
    let app = with_current_models();
    let mut reader = Reader::of("docs/other-agents.md", &app);
    reader.pastes();
    reader.runs();
    app.counsel(["doctor"]).prints("Claude Code: counsel is installed");

    app.script("openai/gpt-6-astra", [judges("FAILS", "Others have pulled it.", "None.")]);
    let call = json!({
        "hook_event_name": "PreToolUse", "session_id": "theirs", "cwd": app.project,
        "tool_name": "Bash", "tool_input": { "command": "git push --force" },
    });
    let answer = app.command(["advisor", "hook"]).stdin(call.to_string()).output().ok().json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");

    reader.runs();
    app.counsel(["doctor"]).prints("Claude Code: counsel is not installed");
    reader.finishes();
}

#[test]
fn bring_a_set_up_from_claude_code() {
    let app = with_current_models();
    app.write("CLAUDE.md", "Money is in cents.");
    app.write(
        ".claude/agents/auditor.md",
        "---\nname: auditor\ndescription: Audits\ntools: Read\n---\nAudit.",
    );
    app.write(".claude/commands/explain.md", "Explain $1 briefly.");
    let hook = json!([{ "hooks": [{ "type": "command", "command": "echo It is Friday." }] }]);
    let settings = json!({ "hooks": { "UserPromptSubmit": hook } });
    app.write(app.home.join(".claude/settings.json"), settings.to_string());
    let mut reader = Reader::of("docs/claude-code-and-codex.md", &app);

    reader.pastes();
    assert_has(reader.runs(), "auditor");
    reader.finishes();

    app.script(EXECUTOR, [says("It subtracts.")]);
    app.counsel(["run", "/explain", "calc.py"]).ok();
    for carried in ["Money is in cents.", "Explain calc.py briefly.", "It is Friday."] {
        assert_has(app.last_request().text(), carried);
    }
}

#[test]
fn share_export_and_import() {
    let app = with_current_models();
    app.script(EXECUTOR, [says("It subtracts.")]);
    app.run("What does add do?").ok();
    let mut reader = Reader::of("docs/history.md", &app);

    reader.runs();
    reader.finishes();

    assert_has(app.read("session.html"), "It subtracts.");
    assert_eq!(app.sessions().len(), 1);
}

#[test]
fn use_an_answer_in_a_script() {
    let app = with_current_models();
    app.script(
        EXECUTOR,
        [says("I will look.") + reads("calc.py"), says("Make add subtract"), says(r#"{"bugs": 1}"#)],
    );

    let mut reader = Reader::of("docs/cli.md", &app).only("Answers for scripts");
    reader.runs();
    assert_eq!(app.read("message.txt"), "Make add subtract\n");
    reader.runs();
    reader.finishes();
}

#[test]
fn define_an_agent_and_a_command() {
    let app = with_current_models();
    let mut reader = Reader::of("docs/agents.md", &app);
    app.write(".opencode/agents/reviewer.md", reader.next(&["markdown"]).text);
    app.write(".opencode/commands/explain.md", reader.next(&["markdown"]).text);
    app.script(EXECUTOR, [says("It subtracts.")]);

    reader.runs();
    reader.finishes();

    assert_has(app.last_request().history(), "Explain calc.py");
    app.counsel(["agent", "list"]).ok().prints("reviewer").omits("warning");
}
