//! The sandbox, background jobs and worktrees, through the binary. What the kernel enforces is tested with the tools.

mod jobs;
#[cfg(target_os = "linux")]
mod outside;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod toolchains;
mod worktrees;

use counsel_testkit::*;

const COMMIT: &str = "git add -A && git -c user.name=a -c user.email=a@b commit -qm";

/// Every permission but `unsandboxed` is given.
fn with_sandbox(sandbox: Value) -> App {
    let app = app!();
    app.configure_user(json!({ "sandbox": sandbox, "permission": "allow" }));
    app
}

/// Runs a turn of one call, and returns what the model is told.
#[track_caller]
fn attempt(app: &App, call: Reply, flags: &[&str]) -> String {
    app.script(SONNET, [call, says("Done.")]);
    app.counsel([&["run"], flags, &["Go"]].concat()).ok();
    app.last_request().last_result()
}

fn in_background(command: &str) -> Reply {
    calls("bash", json!({ "command": command, "background": true }))
}

/// Whether some process holds the lock on the project's file `lock`.
fn is_held(app: &App) -> bool {
    std::fs::File::open(app.path("lock")).is_ok_and(|file| file.try_lock().is_err())
}
