//! Sessions coming in by import, and going out as a page.

mod database;
mod files;
mod opencode;
mod opencode_2;
mod round_trip;
mod share;

use counsel_testkit::*;

fn import(app: &App, export: &Value) -> Output {
    app.write("session.json", export.to_string());
    app.counsel(["import", "session.json"])
}

/// A session with a subagent, an edit, and a consultation of every kind, in which every text holds `mark`.
fn eventful(mark: &str) -> App {
    let app = app!();
    let text = |text: &str| format!("{text} {mark}");
    app.configure(
        json!({ "autoAdvisorMode": "lite", "agent": { "build": { "advisor": { "model": OPUS } } } }),
    );
    let todos =
        json!({ "todos": [{ "content": text("Fix add"), "status": "completed", "priority": "high" }] });
    app.script(
        SONNET,
        [
            thinks(&text("Look first.")) + says(text("Reading.")) + reads("calc.py") + reads(&text("absent")),
            consults(&text("Check the sign.")) + delegates("explore", &text("Who calls add?")),
            says(text("Nobody does.")),
            edits("calc.py", "a - b", &format!("a + b  # {mark}"))
                + bash("echo checked; exit 3")
                + calls("todowrite", todos),
            decides(&text("Which name?"), &[&text("add"), "plus"], &text("It is short.")),
        ],
    );
    app.script(OPUS, [opines("PREFERENCE", "plus", 6, &text("It reads well."))]);
    app.run(&text("Fix add")).exits(3);
    app.script(SONNET, [says(text("Renamed."))]);
    app.resume("plus").ok();
    app.script(OPUS, [says(text("Add a test."))]);
    app.resume(&text("@advisor Anything else?")).ok();
    app.script(OPUS, [judges("FAILS", &text("It drops data."), &text("It is quick."))]);
    app.script(SONNET, [says(text("There is a backup."))]);
    app.resume(&text("/red-team Drop the table")).ok();
    app.resume("/advisor").ok();
    app
}
