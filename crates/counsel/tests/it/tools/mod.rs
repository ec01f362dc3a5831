//! What the model's calls do to a project, and what keeps them within bounds.

pub mod attachments;
mod files;
mod format;
mod large_images;
mod limits;
mod odd_calls;
mod permissions;
mod store;
mod tidying;
mod undo;
mod web;

use counsel_testkit::*;

/// Runs a turn in which the model makes these calls, and returns what it is told about the last.
#[track_caller]
pub fn told(app: &App, calls: Reply) -> String {
    told_with(app, &[], calls)
}

#[track_caller]
pub fn told_with(app: &App, flags: &[&str], calls: Reply) -> String {
    app.script(SONNET, [calls, says("Done.")]);
    app.counsel([&["run", "Go"], flags].concat()).ok();
    app.last_request().last_result()
}

/// Runs a turn that must stop at this call for the user's permission.
#[track_caller]
pub fn stopped(app: &App, call: Reply) -> Output {
    stopped_with(app, &[], call)
}

#[track_caller]
pub fn stopped_with(app: &App, flags: &[&str], call: Reply) -> Output {
    app.script(SONNET, [call]);
    app.counsel([&["run", "Go"], flags].concat()).exits(3)
}

pub fn with_permission(permission: Value) -> App {
    let app = app!();
    app.configure_user(json!({ "permission": permission }));
    app
}

#[test]
fn the_first_request_of_a_default_run_is_under_12_000_bytes() {
    let app = app!();
    for model in [SONNET, SMALL, REASONER] {
        app.script(model, [says("Hello.")]);
        app.counsel(["run", "-m", model, "Hello"]).ok();
        let request = app.last_request();
        let size = request.body.to_string().len();
        assert!(size < 12_000, "{size} bytes to {model}");
        let tools = ["bash", "read", "edit", "write", "glob", "grep", "webfetch", "todowrite", "task"];
        assert!(tools.iter().all(|tool| request.offers(tool)), "{:?}", request.tool_names());
    }
}

#[test]
fn a_call_with_wrong_arguments_is_told_which_and_does_nothing() {
    let app = app!();
    let slips = [
        (calls("bash", json!({ "cmd": "touch marker" })), "command"),
        (calls("bash", json!({ "command": "touch marker", "workdir": "nowhere" })), "nowhere"),
        (calls("bash", json!({ "command": "touch marker", "timeout": "soon" })), "timeout"),
        (calls("read", json!({ "filePath": [7] })), "filePath"),
        (calls("read", json!({ "filePath": "calc.py", "offset": 99 })), "past the end"),
        (reads("calk.py"), "calk.py: No such file"),
        (calls("write", json!({ "filePath": "calc.py" })), "content"),
        (calls("edit", json!({ "filePath": "calc.py", "oldString": "a - b" })), "newString"),
        (edits("calc.py", "a", "x"), "replaceAll"),
        (calls("grep", json!({ "pattern": "add(" })), "unclosed"),
        (calls("glob", json!({ "pattern": "[" })), "unclosed"),
        (calls("webfetch", json!({ "url": "calc.py" })), "http"),
        (calls("todowrite", json!({ "todos": [{ "content": "Fix", "status": "soon" }] })), "in_progress"),
    ];
    told(&app, slips.iter().fold(nothing(), |all, (call, _)| all + call.clone()));

    let request = app.last_request();
    for (call, hint) in &slips {
        assert_has(request.result_of(call), hint);
    }
    assert!(request.results().iter().all(|result| result.is_error));
    assert_eq!(app.sh("git status --porcelain"), "");
}

#[test]
fn the_todo_list_is_kept_with_the_session() {
    let app = app!();
    let todos = json!([
        { "content": "Read calc.py", "status": "completed", "priority": "low" },
        { "content": "Fix add", "status": "in_progress", "priority": "high" },
    ]);
    assert_has(told(&app, calls("todowrite", json!({ "todos": todos }))), "1 of 2");

    let server = crate::http::client::Server::start(&app);
    assert_eq!(server.get(&format!("/session/{}/todo", app.session())), todos);
}

#[test]
fn a_command_tells_its_exit_status_and_a_hung_one_is_ended() {
    let app = app!();
    let failure = told(&app, bash("echo out; echo err >&2; exit 7"));
    assert!(failure.starts_with("out\nerr\n") && failure.contains('7'), "{failure}");

    let hung = json!({ "command": "sleep 600 & echo $! > pid; wait", "timeout": 3000 });
    assert_has(told(&app, calls("bash", hung)), "timeout");
    wait_until("its child ends", || !is_running(&app.read("pid")));
}
