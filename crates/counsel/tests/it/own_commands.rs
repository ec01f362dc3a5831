//! A user's command takes the place of a built-in one whose name is common among users' commands.

use counsel_testkit::*;

use crate::acp::editor::Editor;
use crate::http::client::Server;

const NAMES: [&str; 13] = [
    "context",
    "cost",
    "effort",
    "go",
    "goal",
    "jobs",
    "permissions",
    "retry",
    "review",
    "rewind",
    "sandbox",
    "subagents",
    "verify",
];

fn with_own_commands() -> App {
    let app = app!();
    for name in NAMES {
        app.write(format!(".opencode/command/{name}.md"), format!("Our {name}"));
    }
    app.respond(|request| says(format!("Did: {}.", request.prompts().last().expect("a prompt"))));
    app
}

fn expanded() -> [String; 13] {
    NAMES.map(|name| format!("Our {name}"))
}

#[test]
fn in_a_run() {
    let app = with_own_commands();
    for name in NAMES {
        app.run(&format!("/{name}")).ok().prints(&format!("Did: Our {name}."));
    }
    app.counsel(["run", "/verify", "x"]).ok();
    assert_eq!(app.last_request().prompts(), ["Our verify\n\nx"]);
}

#[test]
fn in_the_interface() {
    let app = with_own_commands();
    let terminal = crate::terminal::open(&app, &[]);
    for name in NAMES {
        crate::terminal::ask(&terminal, &format!("/{name}"), &format!("Did: Our {name}."));
    }
    assert_eq!(app.last_request().prompts(), expanded());
}

#[test]
fn in_an_editor() {
    let app = with_own_commands();
    let mut editor = Editor::start(&app);
    for name in NAMES {
        editor.prompt(&format!("/{name}"));
    }
    assert_eq!(app.last_request().prompts(), expanded());
}

#[test]
fn over_http_where_a_prompt_stays_text() {
    let app = with_own_commands();
    let server = Server::start(&app);
    let session = server.session();
    for name in NAMES {
        server.post(&format!("{session}/command"), json!({ "command": name, "arguments": "" }));
    }
    assert_eq!(app.last_request().prompts(), expanded());

    server.prompt(&session, "/retry");
    assert_eq!(app.last_request().prompts().last().unwrap(), "/retry");
}

#[test]
fn with_no_advisor_a_typed_review_is_the_built_in_template() {
    let app = app!();
    app.script(SONNET, [says("Fine."), says("Fine.")]);
    app.run("/review").ok();
    app.counsel(["run", "--command", "review"]).ok();
    assert_eq!(app.request(0).prompts(), app.request(1).prompts());
}
