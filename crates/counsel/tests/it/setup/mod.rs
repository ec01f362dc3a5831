//! A lived-in OpenCode set-up keeps working.

mod agents;
mod commands;
mod config;
mod formatters;
mod instructions;
mod mcp;
mod moving;
mod naming;
mod opencode_2;
mod saved_files;
mod trust;

use std::path::PathBuf;
use std::sync::Arc;

use counsel_testkit::*;

use crate::tools::{stopped, told, told_with, with_permission};

/// A path in the user's config folder.
fn users(app: &App, path: &str) -> PathBuf {
    app.home.join(".config/opencode").join(path)
}

/// Runs a turn of one response from `model`, and returns its request.
#[track_caller]
fn sent(app: &App, model: &str, args: &[&str]) -> Arc<Request> {
    app.script(model, [says("Done.")]);
    app.counsel([&["run"], args].concat()).ok();
    app.last_request()
}

/// What the model is asked when the user runs a command.
#[track_caller]
fn expanded(app: &App, args: &[&str]) -> String {
    sent(app, SONNET, &[&["--command"], args].concat()).prompts().join("\n")
}

fn skill(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: How to {name}\n---\n{body}\n")
}
