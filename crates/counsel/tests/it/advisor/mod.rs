//! Guidance, decisions and the red team, as `counsel run` shows them.

mod autonomy;
mod checkpoints;
mod cost;
mod decisions;
mod gate;
mod modes;
mod native;
mod portable;
mod record;
mod red_team;
mod routes;
mod settings;
mod unwasted;

use std::sync::Arc;

use counsel_testkit::*;

const CIPHERTEXT: &str = "c2VhbGVkLWFkdmljZS1mb3ItdGhlLXByb3ZpZGVy";

/// Opus advises Sonnet inside Sonnet's own responses.
fn native() -> App {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app
}

/// A project in `mode`, where `LARGE` answers as `@advisor`.
fn in_mode(mode: &str) -> App {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": mode, "agent": { "advisor": { "model": LARGE } } }));
    app
}

/// Takes the session on by one plain turn, and returns that turn's request.
#[track_caller]
fn next_request(app: &App) -> Arc<Request> {
    app.script(SONNET, [says("Next.")]);
    app.resume("Go on").ok();
    app.last_request()
}

/// The executor leans to SQLite.
fn which_store() -> Reply {
    decides("Which store?", &["sqlite", "postgres"], "It needs no server.")
}

/// The advisor is sure of Postgres.
fn postgres(confidence: u8) -> Reply {
    opines("FACTUAL", "postgres", confidence, "Production runs it.")
}

fn verdict(ruling: &str) -> Reply {
    judges(ruling, "There is no backup.", "The data is old.")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or early in:\n{text}")).1;
    }
}
