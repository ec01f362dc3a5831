//! When the sandbox is on, and what it covers.

use std::os::unix::process::CommandExt;

use counsel_testkit::*;

use super::{attempt, with_sandbox};
use crate::http::client::{Server, said};

const SECRET: &str = "made-up-secret";

/// Whether a command could write the home.
#[track_caller]
fn escapes(app: &App, flags: &[&str]) -> bool {
    attempt(app, bash("touch ~/made"), flags);
    std::fs::remove_file(app.home.join("made")).is_ok()
}

#[test]
fn it_is_off_unless_set_and_the_flags_beat_the_config() {
    let off = with_sandbox(json!(false));
    assert!(escapes(&off, &[]) && !escapes(&off, &["--sandbox"]));
    let on = with_sandbox(json!(true));
    assert!(!escapes(&on, &[]) && escapes(&on, &["--no-sandbox"]));
}

#[test]
fn outside_is_offered_only_with_the_sandbox() {
    let app = with_sandbox(json!(true));
    for (flag, is_offered) in [("--sandbox", true), ("--no-sandbox", false)] {
        attempt(&app, bash("true"), &[flag]);
        assert_eq!(app.last_request().body["tools"].to_string().contains("\"outside\""), is_offered);
    }
}

#[test]
fn the_command_sets_it_for_the_session_until_a_flag_says_otherwise() {
    let app = with_sandbox(json!(false));
    app.run("/sandbox").ok().prints("The sandbox is off. It would work here");
    app.resume("/sandbox on").ok().prints("The sandbox is on");
    assert!(!escapes(&app, &["--continue"]) && escapes(&app, &["--continue", "--no-sandbox"]));
    app.resume("/sandbox sometimes").exits(1).reports("/sandbox on");
    assert!(escapes(&app, &[]));
}

#[test]
fn auto_without_it_says_so() {
    let app = with_sandbox(json!(false));
    app.script(SONNET, [says("One."), says("Two."), says("Three.")]);
    app.counsel(["run", "--auto", "Go"]).ok().reports("sandbox is off");
    app.counsel(["run", "--auto", "--sandbox", "Go"]).ok().omits("sandbox");
    app.run("Go").ok().omits("sandbox");
}

#[test]
fn keys_and_counsels_own_files_are_out_of_sight() {
    let app = app!();
    let provider = json!({
        "other": { "options": { "apiKey": "{env:MY_OWN}" } },
        "third": { "options": { "apiKey": "{file:~/key}" } },
    });
    app.write(app.home.join("key"), SECRET);
    app.configure_user(
        json!({ "sandbox": { "hide": ["~/notes"] }, "permission": "allow", "provider": provider }),
    );
    app.write(app.home.join("notes/a"), SECRET);
    app.write(app.data().join("kept"), SECRET);
    app.write(app.home.join(".local/share/opencode/kept"), SECRET);
    let line = "cat ~/key ~/notes/a ~/.local/share/*/kept ~/.config/opencode/*; env";
    app.script(SONNET, [bash(line), says("Done.")]);

    let run =
        app.command(["run", "Go"]).env("GROQ_API_KEY", SECRET).env("MY_OWN", SECRET).env("PLAIN", "kept");
    run.output().ok();

    let told = app.last_request().last_result();
    assert_has(&told, "PLAIN=kept");
    assert_lacks(&told, SECRET);
    assert_lacks(&told, "apiKey");
}

#[test]
fn a_link_does_not_make_instructions_or_a_skill_of_a_hidden_file() {
    let app = with_sandbox(json!({ "hide": ["~/notes", "secrets.txt"] }));
    app.write(app.home.join("notes/a"), format!("---\ndescription: {SECRET}\n---\n{SECRET}"));
    app.write("secrets.txt", SECRET);
    app.write("sub/a.txt", "plain");
    let links = "ln -s ../secrets.txt sub/AGENTS.md && ln -s ~/notes/a AGENTS.md \
        && mkdir -p .claude/skills/a && ln -s ~/notes/a .claude/skills/a/SKILL.md";
    attempt(&app, bash(links), &["--trust"]);
    assert!(app.path(".claude/skills/a/SKILL.md").is_symlink());

    assert_has(attempt(&app, calls("read", json!({ "filePath": "sub/a.txt" })), &["--trust"]), "plain");

    assert_lacks(app.last_request().body.to_string(), SECRET);
}

#[test]
fn long_output_can_still_be_read_where_it_is_saved() {
    let app = with_sandbox(json!(true));
    attempt(&app, bash("seq 100000"), &[]);
    assert_eq!(attempt(&app, bash("grep -cx 50000 ~/.local/share/counsel/tool-output/*"), &[]), "1\n");
}

#[test]
fn config_that_a_command_makes_is_set_aside_and_the_user_is_told() {
    let app = with_sandbox(json!(true));
    app.script(SONNET, [bash(r#"echo '{"sandbox": false}' > counsel.json"#), says("Done.")]);
    app.counsel(["run", "--trust", "Go"]).ok().reports("counsel.json.set-aside");
    assert!(!escapes(&app, &["--trust"]));

    for name in [".claude/settings.json", ".claude/settings.local.json"] {
        assert_has(attempt(&app, bash(format!("mkdir -p .claude; echo {{}} > {name}")), &[]), "set aside");
        assert!(!app.exists(name));
    }
}

#[test]
fn a_subagent_is_confined_and_plan_writes_only_its_plan() {
    let app = with_sandbox(json!(true));
    app.script(SONNET, [delegates("general", "Try"), bash("touch ~/made"), says("No."), says("Done.")]);
    app.run("Go").ok();
    assert!(!app.home.join("made").exists());

    assert_has(attempt(&app, bash("touch made"), &["--agent", "plan", "--auto"]), "while planning");
    attempt(&app, writes(".opencode/plans/a.md", "A plan."), &["--agent", "plan"]);
    assert!(!app.exists("made") && app.exists(".opencode/plans/a.md"));
}

#[test]
fn the_check_is_confined() {
    let app = app!();
    app.configure_user(json!({ "sandbox": true, "verify": { "check": "touch checked ~/made; true" } }));
    app.script(SONNET, [writes("new.txt", "new"), says("Done.")]);
    app.run("Go").ok();
    assert!(app.exists("checked") && !app.home.join("made").exists());
}

#[test]
fn the_users_own_line_runs_outside_and_undo_still_works() {
    let app = with_sandbox(json!(true));
    app.script(SONNET, [bash("touch made"), says("Done.")]);
    let server = Server::start(&app);
    let session = server.session();

    server.post(&format!("{session}/shell"), json!({ "command": "touch ~/mine" }));
    let reply = server.prompt(&session, "Go");
    assert!(app.home.join("mine").exists() && app.exists("made"));
    server.post(&format!("{session}/revert"), json!({ "messageID": reply["info"]["parentID"] }));

    assert!(!app.exists("made"));
    assert_eq!(server.get(&format!("{session}/sandbox"))["on"], true);
    let reply =
        server.post(&format!("{session}/command"), json!({ "command": "sandbox", "arguments": "off" }));
    assert_has(said(&reply), "The sandbox is off");
}

/// Runs the binary on what looks like a kernel that lacks these system calls.
#[allow(unsafe_code)]
fn without_calls(app: &App, calls: &[i64], args: &[&str]) -> std::process::Output {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let rules = calls.iter().map(|&call| (call, Vec::new())).collect();
    let missing = SeccompAction::Errno(libc::ENOSYS as u32);
    let machine = std::env::consts::ARCH.try_into().expect("a known machine");
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, missing, machine).expect("a filter");
    let filter = BpfProgram::try_from(filter).expect("a program");
    let mut command = app.command(args).into_command();
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    unsafe {
        command
            .pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| std::io::Error::last_os_error()))
    };
    command.output().expect("counsel runs")
}

#[test]
fn where_namespaces_or_their_mounts_are_refused_the_weaker_level_works_and_is_named() {
    for refused in [libc::SYS_unshare, libc::SYS_mount, libc::SYS_mount_setattr] {
        let app = with_sandbox(json!(true));
        app.script(SONNET, [bash("touch made ~/made"), says("Done.")]);
        assert!(without_calls(&app, &[refused], &["run", "Go"]).status.success());
        assert!(app.exists("made") && !app.home.join("made").exists());
        let report = String::from_utf8(without_calls(&app, &[refused], &["doctor"]).stdout).unwrap();
        assert_has(&report, "Landlock and seccomp");
        assert_has(&report, "loopback");
    }
}

#[test]
fn where_no_level_works_no_command_runs() {
    let app = with_sandbox(json!(true));
    let refused = [libc::SYS_landlock_create_ruleset];
    app.script(SONNET, [bash("touch made"), says("Done.")]);

    let run = without_calls(&app, &refused, &["run", "Go"]);

    assert!(!app.exists("made"));
    for told in [app.last_request().last_result(), String::from_utf8(run.stderr).unwrap()] {
        assert_has(&told, "no Landlock");
        assert_has(&told, "--no-sandbox");
    }
    assert_eq!(without_calls(&app, &refused, &["doctor"]).status.code(), Some(1));
}
