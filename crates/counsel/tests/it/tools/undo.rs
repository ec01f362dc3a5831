//! Undo, redo and diffs, as a client of the server asks for them.

use super::*;
use crate::http::client::{Server, column};

struct Sitting {
    server: Server,
    session: String,
    app: App,
}

impl Sitting {
    fn start(app: App) -> Self {
        let server = Server::start(&app);
        Self { session: server.session(), server, app }
    }

    /// Returns the id of the turn's prompt.
    #[track_caller]
    fn turn(&self, prompt: &str, calls: Reply) -> Value {
        self.app.script(SONNET, [calls, says("Done.")]);
        self.server.prompt(&self.session, prompt)["info"]["parentID"].clone()
    }

    #[track_caller]
    fn undo(&self, prompt: &Value) {
        self.server.post(&format!("{}/revert", self.session), json!({ "messageID": prompt }));
    }

    #[track_caller]
    fn redo(&self) {
        self.server.post(&format!("{}/unrevert", self.session), Value::Null);
    }

    #[track_caller]
    fn diff(&self) -> Value {
        self.server.get(&format!("{}/diff", self.session))
    }
}

#[test]
fn what_the_shell_did_is_undone_and_redone_and_git_notices_nothing_else() {
    let it = Sitting::start(app!());
    it.app.sh("echo staged > staged.txt && git add staged.txt && echo draft > draft.txt && git branch side");
    let git = || it.app.sh("find .git -type f -exec cksum {} + | sort");
    let files = || it.app.sh("find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort");
    let (git_before, before) = (git(), files());

    let work = "mkdir -p gen/deep && echo made > 'gen/deep/é x.txt' && rm draft.txt && mv calc.py sums.py";
    let prompt = it.turn("Reorganise", bash(work) + edits("staged.txt", "staged", "edited"));
    let (after, diff) = (files(), it.diff());
    assert_eq!(column(&diff, "/file"), ["calc.py", "draft.txt", "gen/deep/é x.txt", "staged.txt", "sums.py"]);
    assert_eq!(column(&diff, "/status"), ["deleted", "deleted", "added", "modified", "added"]);
    assert_has(diff[3]["patch"].as_str().unwrap(), "-staged\n+edited");

    it.undo(&prompt);
    assert_eq!((files(), it.diff()), (before, json!([])));
    it.redo();
    assert_eq!((files(), it.diff(), git()), (after, diff, git_before));
}

#[test]
fn the_users_later_edits_outlast_an_undo() {
    let it = Sitting::start(app!());
    it.app.write("list.txt", "one\ntwo\nthree\nfour\nfive\nsix\n");
    let prompt = it.turn("Change", edits("list.txt", "one", "ONE") + edits("calc.py", "a - b", "a + b"));
    it.app.write("list.txt", "ONE\ntwo\nthree\nfour\nfive\nmine\n");
    it.app.write("calc.py", "def add(a, b):\n    return b + a\n");
    it.app.write("mine.txt", "mine\n");

    it.undo(&prompt);

    assert_eq!(it.app.read("list.txt"), "one\ntwo\nthree\nfour\nfive\nmine\n");
    assert_has(it.app.read("calc.py"), "b + a");
    assert!(it.app.exists("mine.txt"));
}

#[test]
fn undoing_two_turns_keeps_what_the_user_did_between_them_and_the_model_forgets_both() {
    let it = Sitting::start(app!());
    it.turn("Keep this", writes("kept.txt", "kept\n"));
    let first = it.turn("Forget this", writes("first.txt", "1\n"));
    it.app.write("between.txt", "mine\n");
    it.turn("And this", writes("second.txt", "2\n") + edits("first.txt", "1", "one"));
    assert_eq!(column(&it.diff(), "/file"), ["first.txt", "kept.txt", "second.txt"]);

    it.undo(&first);
    assert_eq!(it.app.sh("ls"), "between.txt\ncalc.py\nkept.txt\n");

    it.turn("Start again", writes("first.txt", "anew\n"));
    assert_eq!(it.app.read("first.txt"), "anew\n");
    assert_eq!(it.app.last_request().prompts(), ["Keep this", "Start again"]);
}

#[test]
fn after_a_crash_the_finished_calls_are_undone_and_nothing_done_since_also_outside_git() {
    let app = app!();
    app.sh("rm -r .git");
    app.script(SONNET, [bash("rm calc.py"), bash("touch started && sleep 600")]);
    let mut running = app.spawn(["run", "Clean up"]);
    running.wait_until("the command runs", |_| app.exists("started"));
    running.kill();
    app.write("report.md", "A day's work");

    let prompt = app.export()["messages"][0]["info"]["id"].clone();
    let it = Sitting { server: Server::start(&app), session: format!("/session/{}", app.session()), app };
    it.undo(&prompt);
    assert_eq!(it.app.sh("ls"), "calc.py\nreport.md\nstarted\n");
}

#[test]
fn a_file_that_the_user_saves_while_the_model_thinks_is_not_the_turns() {
    let it = Sitting::start(app!());
    let latch = Latch::new();
    it.app.script(SONNET, [bash("touch first"), holds(&latch) + bash("touch second"), says("Done.")]);
    it.server.begin(&it.session, "Make both");
    latch.reached();
    it.app.write("calc.py", "mine\n");
    latch.release();
    wait_until("the session is idle", || it.server.get("/session/status") == json!({}));
    assert_eq!(column(&it.diff(), "/file"), ["first", "second"]);

    it.undo(&it.app.export()["messages"][0]["info"]["id"]);
    assert_eq!((it.app.sh("ls"), it.app.read("calc.py")), ("calc.py\n".into(), "mine\n".into()));
}

#[test]
fn a_command_that_no_model_reads_leaves_redo_possible() {
    let it = Sitting::start(app!());
    let prompt = it.turn("Make it", writes("made.txt", "made\n"));
    it.undo(&prompt);
    for command in ["/advisor", "/auto-advisor", "/advisor off"] {
        it.server.prompt(&it.session, command);
    }
    it.redo();
    assert!(it.app.exists("made.txt"));
}

#[test]
fn a_subagents_changes_belong_to_the_turn_that_delegated() {
    let it = Sitting::start(app!());
    it.app.script(SONNET, [delegates("general", "Fix add"), edits("calc.py", "a - b", "a + b")]);
    let prompt = it.turn("Have it fixed", says("Fixed."));
    assert_eq!(column(&it.diff(), "/file"), ["calc.py"]);
    it.undo(&prompt);
    assert_eq!(it.app.sh("git status --porcelain"), "");
}
