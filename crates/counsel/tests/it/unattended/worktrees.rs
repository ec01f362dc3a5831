//! `--worktree` and `counsel worktree`.

use std::path::PathBuf;

use counsel_testkit::*;

use super::{COMMIT, attempt, with_sandbox};

const ONE: &[&str] = &["--worktree", "one"];

fn app() -> App {
    with_sandbox(json!(cfg!(target_os = "linux")))
}

fn folder(app: &App) -> PathBuf {
    app.counsel(["worktree", "list", "--format", "json"]).ok().json()[0]["folder"]
        .as_str()
        .expect("one")
        .into()
}

#[test]
fn work_stays_apart_until_it_is_merged() {
    let app = app();
    app.script(SONNET, [bash("echo apart > made"), says("Done.")]);
    let run = app.counsel(["run", "--worktree", "one", "Go"]).ok().reports("git merge counsel/one");
    run.reports(&folder(&app).display().to_string());
    assert_eq!(app.sh("git status --porcelain"), "");
    app.counsel(["worktree", "remove", "one"]).exits(1).reports("made").reports("--force");

    attempt(&app, bash(format!("{COMMIT} inside")), ONE);
    app.counsel(["worktree", "list"]).ok().prints("1 unmerged commit");
    app.counsel(["worktree", "remove", "one"]).exits(1);

    app.sh("git merge -q counsel/one");
    app.counsel(["worktree", "remove", "one"]).ok();
    assert_eq!(
        (app.read("made").as_str(), app.sh("git branch --list 'counsel/*'").as_str()),
        ("apart\n", "")
    );
    assert_eq!(app.sessions().len(), 2);
}

#[test]
fn one_without_work_is_removed_at_exit_also_after_an_error() {
    let app = app();
    app.write(".git/info/exclude", "__pycache__/\n");
    attempt(&app, bash("mkdir __pycache__ && touch __pycache__/a.pyc"), ONE);
    app.counsel(["run", "--worktree", "two", "--agent", "nobody", "Go"]).exits(1);
    assert_eq!(app.sh("git worktree list").lines().count(), 1);
    assert_eq!(app.sh("git branch --list 'counsel/*'"), "");
}

#[test]
fn ignored_files_and_commits_on_no_branch_are_work_too() {
    for (line, advice) in [
        ("echo report > out.log".to_owned(), "nothing to merge. `counsel worktree remove --force one`"),
        (format!("git switch -qd && touch a && {COMMIT} aside"), "To merge it, run `git merge"),
    ] {
        let app = app();
        app.write(".git/info/exclude", "*.log\n");
        app.script(SONNET, [bash(line), says("Done.")]);
        app.counsel(["run", "--worktree", "one", "Go"]).ok().reports(advice);
        app.counsel(["worktree", "remove", "one"]).exits(1);
        let folder = folder(&app);
        app.counsel(["worktree", "remove", "--force", "one"]).ok();
        assert!(!folder.exists());
    }
}

#[test]
fn a_folder_that_was_deleted_by_hand_comes_back_with_its_commits() {
    let app = app();
    attempt(&app, bash(format!("echo kept > made && {COMMIT} inside")), ONE);
    std::fs::remove_dir_all(folder(&app)).unwrap();
    app.counsel(["worktree", "remove", "one"]).exits(1);
    assert_eq!(attempt(&app, bash("cat made"), ONE), "kept\n");
}

#[test]
fn it_has_the_projects_trust_and_untracked_config_without_copies() {
    let app = app!();
    app.configure(json!({ "permission": { "external_directory": "allow" }, "autoAdvisorMode": "lite" }));
    app.write(".opencode/agent/local.md", "---\nmode: primary\n---\nAn untracked agent.");
    app.write("AGENTS.md", "An untracked rule.");
    let notes = app.write(app.home.join("notes"), "outside");
    let flags = ["--worktree", "one", "--agent", "local"];
    let line = format!("cat {}; git status --porcelain", notes.display());
    app.script(SONNET, [bash(&line)]);
    app.counsel([&["run"], &flags[..], &["Go"]].concat()).exits(3).reports("not trusted");

    app.counsel(["trust"]).ok();

    assert_eq!(attempt(&app, bash(&line), &flags), "outside");
    let request = app.last_request();
    assert_has(request.system(), "An untracked agent.");
    assert_has(request.system(), "An untracked rule.");
    assert!(request.offers("decide"));
}

#[test]
fn continue_stays_in_its_own_checkout() {
    let app = app();
    attempt(&app, bash("echo in the project"), &[]);
    attempt(&app, bash("echo in the worktree; touch made"), ONE);
    let apart = app.session();

    attempt(&app, bash("true"), &["--continue"]);
    assert_lacks(app.last_request().history(), "in the worktree");
    attempt(&app, bash("true"), &["--continue", "--worktree", "one"]);
    assert_has(app.last_request().history(), "in the worktree");
    app.counsel(["run", "--session", &apart, "Go"]).exits(1).reports("worktrees");
}

#[test]
fn one_that_is_in_use_stays_even_with_force() {
    let app = app();
    let latch = Latch::default();
    app.script(SONNET, [says("Slow.").after(&latch), says("Quick.")]);
    let mut slow = app.spawn(["run", "--worktree", "one", "Go"]);
    slow.wait_until("it has asked", |_| app.requests().len() == 1);

    app.counsel(["run", "--worktree", "one", "Go"]).ok();
    app.counsel(["worktree", "remove", "--force", "one"]).exits(1).reports("is working in");

    latch.release();
    slow.finish().ok().reports("is removed");
}

#[test]
fn the_interface_works_and_undoes_in_one_and_names_it_at_the_end() {
    let app = app();
    app.script(
        SONNET,
        [writes("made", "apart"), says("Written."), edits("made", "apart", "other"), says("Changed.")],
    );
    let mut terminal = app.command(["--worktree", "one", "--prompt", "Go"]).terminal(30, 200);
    terminal.wait_for("Written.");
    terminal.wait_for("Ask anything");
    terminal.enter("Change it");
    terminal.wait_for("Changed.");
    terminal.wait_for("Ask anything");
    let made = folder(&app).join("made");
    terminal.enter("/undo");
    wait_until("the edit is undone", || std::fs::read(&made).is_ok_and(|text| text == b"apart"));
    terminal.wait_until_gone("Ask anything");
    terminal.send(keys::ctrl('c'));
    terminal.enter("/exit");
    assert_eq!(terminal.finish(), 0);
    assert_has(terminal.transcript(), "git merge counsel/one");
    assert!(!app.exists("made") && folder(&app).join("made").exists());
}

#[test]
fn what_cannot_have_a_worktree_is_refused_with_the_reason() {
    let app = app();
    for name in ["../up", "a b", "x.lock", ""] {
        app.counsel(["run", "--worktree", name, "Go"]).exits(1).reports("cannot name a worktree");
    }
    app.counsel(["worktree", "remove", "absent"]).exits(1).reports("no worktree absent");
    app.sh("rm -rf .git && git init -q");
    app.counsel(["run", "--worktree", "one", "Go"]).exits(1).reports("commit first");
    app.sh("rm -rf .git");
    app.counsel(["run", "--worktree", "one", "Go"]).exits(1).reports("not in a repository");
}
