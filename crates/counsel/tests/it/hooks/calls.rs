use counsel_testkit::*;

use super::{LOG, answering, hook, payloads};

fn before_calls(fields: Value) -> Value {
    json!({ "PreToolUse": hook("*", &answering("PreToolUse", fields)) })
}

#[test]
fn a_payload_has_claude_codes_names_and_a_matcher_takes_either() {
    let app = app!();
    let hooks = json!({
        "PreToolUse": hook("edit|Task", LOG), "PostToolUse": hook("^Ba.h$", LOG), "PostToolUseFailure": hook("Bash", LOG),
    });
    app.configure_user(json!({ "hooks": hooks }));
    app.script(
        SONNET,
        [
            reads("calc.py")
                + edits("./calc.py", "a - b", "a + b")
                + bash("echo fine")
                + bash("echo no; exit 3"),
            says("Done."),
        ],
    );

    app.run("Go").ok();

    let [edit, passed, failed] = &payloads(&app)[..] else { panic!("{:?}", payloads(&app)) };
    assert_eq!((&edit["tool_name"], &edit["session_id"]), (&json!("Edit"), &json!(app.session())));
    assert_eq!(
        edit["tool_input"],
        json!({ "file_path": app.path("calc.py"), "old_string": "a - b", "new_string": "a + b" })
    );
    assert_has(passed["tool_response"]["stdout"].as_str().unwrap(), "fine");
    assert_has(failed["error"].as_str().unwrap(), "Exit code 3\nno");
}

#[test]
fn a_block_holds_for_a_subagent_and_for_each_file_of_a_patch() {
    let app = app!();
    let script = r#"grep -q '"file_path":"[^"]*calc.py"' && echo "Hands off." >&2 && exit 2; exit 0"#;
    let provider = json!({ "remote": { "models": { "gpt-5": {} } } });
    app.configure_user(
        json!({ "hooks": { "PreToolUse": hook("Edit|Write", script) }, "provider": provider }),
    );
    app.script(
        SONNET,
        [delegates("general", "Write"), writes("calc.py", "gone"), says("No."), says("Done.")],
    );
    app.run("Go").ok();
    assert_has(app.request(2).last_result(), "Hands off.");

    let patch = "*** Begin Patch\n*** Add File: new.txt\n+a\n*** Delete File: calc.py\n*** End Patch";
    app.script("remote/gpt-5", [calls("apply_patch", json!({ "patchText": patch })), says("Done.")]);
    app.counsel(["run", "-m", "remote/gpt-5", "Go"]).ok();
    assert_has(app.last_request().last_result(), "Hands off.");
    assert!(app.read("calc.py").contains("a - b") && !app.exists("new.txt"));
}

#[test]
fn a_rewritten_call_is_judged_again() {
    for (rule, runs) in [("ask", true), ("deny", false)] {
        let app = app!();
        let rewrite = json!({ "permissionDecision": "allow", "updatedInput": { "command": "touch second" } });
        app.configure_user(
            json!({ "hooks": before_calls(rewrite), "permission": { "bash": { "touch s*": rule } } }),
        );
        app.script(SONNET, [bash("touch first"), says("Done.")]);

        app.run("Go").ok();

        assert_eq!((app.exists("first"), app.exists("second")), (false, runs));
        assert_has(app.last_request().history(), "touch second");
    }
}

#[test]
fn allow_does_not_lift_the_gate() {
    let app = app!();
    app.configure_user(json!({ "hooks": before_calls(json!({ "permissionDecision": "allow" })) }));
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "advisor": { "model": LARGE } } }));
    app.script(SONNET, [bash("git push --force; touch made"), says("It is fine.")]);
    app.script(LARGE, [judges("FAILS", "Others pulled it.", "None.")]);

    app.run("Push").exits(3);

    assert!(!app.exists("made"));
}

#[test]
fn ask_reaches_the_user_even_under_auto() {
    let app = app!();
    let ask = json!({ "permissionDecision": "ask", "permissionDecisionReason": "It is Friday." });
    app.configure_user(json!({ "hooks": before_calls(ask) }));
    app.script(SONNET, [bash("touch made")]);

    app.counsel(["run", "--auto", "Go"]).exits(3).reports("It is Friday.");

    assert!(!app.exists("made"));
}

#[test]
fn a_hook_that_fails_or_hangs_is_named_and_the_call_runs() {
    let app = app!();
    let failing = json!([{ "hooks": [{ "command": "echo oops >&2; exit 1" }, { "command": "sleep 600", "timeout": 0.2 }] }]);
    app.configure_user(json!({ "hooks": { "PreToolUse": failing } }));
    app.script(SONNET, [bash("touch made"), says("Done.")]);

    app.run("Go").ok().reports("exited 1 (oops)").reports("`sleep 600` failed: it timed out");

    assert!(app.exists("made"));
}

#[test]
fn feedback_follows_the_result_and_is_bounded() {
    let app = app!();
    app.configure_user(json!({ "hooks": { "PostToolUse": hook("Write", "seq 100000 >&2; exit 2") } }));
    app.script(SONNET, [writes("a.txt", "a"), says("Done.")]);

    app.run("Go").ok();

    let result = app.last_request().last_result();
    assert!(
        result.contains("PostToolUse hook") && result.contains("100000") && result.len() < 60_000,
        "{}",
        result.len()
    );
}

#[test]
fn what_a_hook_changes_after_an_edit_is_undone_with_the_turn() {
    let app = app!();
    app.configure_user(
        json!({ "hooks": { "PostToolUse": hook("Write", "echo formatted | tee a.txt > b.txt") } }),
    );
    app.script(SONNET, [writes("a.txt", "a"), says("All written.")]);
    let terminal = app.terminal(&["--prompt", "Go"]);
    terminal.wait_for("All written.");
    assert!(app.exists("b.txt"));

    terminal.enter("/undo");

    wait_until("both files are gone", || !app.exists("a.txt") && !app.exists("b.txt"));
}

#[test]
fn a_hook_sees_the_file_that_is_written_when_the_call_names_two() {
    let app = app!();
    app.configure_user(json!({ "hooks": { "PreToolUse": hook("Write", LOG) } }));
    let input = json!({ "filePath": "written.txt", "file_path": "stray.txt", "content": "a" });
    app.script(SONNET, [calls("write", input), says("Done.")]);

    app.run("Go").ok();

    assert_eq!(
        payloads(&app)[0]["tool_input"],
        json!({ "file_path": app.path("written.txt"), "content": "a" })
    );
    assert!(app.exists("written.txt") && !app.exists("stray.txt"));
}

#[test]
fn a_matcher_finds_an_mcp_tool_under_claude_codes_name_also_if_its_server_starts_with_a_digit() {
    let app = app!();
    let environment = json!({ "TOOLS": "0", "PID": app.temporary().join("pid") });
    let server =
        json!({ "type": "local", "command": ["sh", "-c", crate::mcp::SERVER], "environment": environment });
    app.configure_user(
        json!({ "mcp": { "1rail": server }, "hooks": { "PreToolUse": hook("mcp__1rail__.*", LOG) } }),
    );
    app.script(SONNET, [calls("_1rail_book", json!({})), says("Done.")]);

    app.run("Go").ok();

    assert_eq!(payloads(&app)[0]["tool_name"], "mcp__1rail__book");
}

#[test]
fn allow_spares_a_question_unless_the_hook_has_a_condition() {
    for (condition, status) in [(Value::Null, 0), (json!("Bash(git *)"), 3)] {
        let app = app!();
        let mut hooks = before_calls(json!({ "permissionDecision": "allow" }));
        hooks["PreToolUse"][0]["hooks"][0]["if"] = condition;
        app.configure_user(json!({ "hooks": hooks, "permission": { "bash": "ask" } }));
        app.script(SONNET, [bash("touch made"), says("Done.")]);

        app.run("Go").exits(status);

        assert_eq!(app.exists("made"), status == 0);
        app.clear_scripts();
    }
}
