//! What a hook with nothing to do costs another agent, beside counsel's start-up:
//! `cargo bench -p counsel --bench hook`.

use std::time::{Duration, Instant};

use counsel_testkit::*;

const RUNS: usize = 200;

fn main() {
    let app = app!();
    app.configure_user(json!({ "agent": { "advisor": { "model": LARGE } } }));
    app.configure(json!({ "autoAdvisorMode": "lite" }));

    let (sender, requests) = std::sync::mpsc::channel();
    app.respond(move |_| {
        sender.send(Instant::now()).ok();
        says("Hello.")
    });
    report("`counsel run`, to its first request", || {
        let began = Instant::now();
        app.run("Hello").ok();
        requests.recv().map_or(Duration::MAX, |arrived| arrived - began)
    });

    for event in ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"] {
        let payload = json!({
            "session_id": "theirs", "hook_event_name": event, "prompt": "Look around",
            "tool_name": "Bash", "tool_input": { "command": "git status" },
        });
        report(event, || {
            let mut command = app.command(["advisor", "hook"]).into_command();
            command.stdin(
                std::fs::File::open(app.write(app.home.join("payload"), payload.to_string()))
                    .expect("the payload"),
            );
            let began = Instant::now();
            let output = command.output().expect("counsel starts");
            assert!(output.status.success() && output.stdout.is_empty());
            began.elapsed()
        });
    }
}

fn report(name: &str, mut measure: impl FnMut() -> Duration) {
    let mut times: Vec<Duration> = (0..RUNS).map(|_| measure()).collect();
    times.sort();
    println!("{name}: median {:.1?}", times[RUNS / 2]);
}
