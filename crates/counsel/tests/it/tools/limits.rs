//! Input of any size leaves the binary under 100 MB of memory. `--nocapture` shows each peak.

#![cfg(target_os = "linux")]

use std::fs::{self, File};

use super::*;

/// Plays a turn up to its last response, checks the most memory that the binary has had by then, and returns
/// what the model was last told.
#[track_caller]
fn told_in_bounds(app: &App, case: &str, replies: impl IntoIterator<Item = Reply>) -> String {
    let latch = Latch::new();
    app.script(SONNET, replies.into_iter().chain([says("Done.").after(&latch)]));
    assert_in_bounds(case, app.spawn(["run", "--auto", "Go"]), &latch);
    let told = app.last_request().last_result();
    assert!(told.len() < 60_000, "{case} told the model {} bytes", told.len());
    told
}

/// `latch` holds the last response, so that the binary is still there to be measured.
#[track_caller]
fn assert_in_bounds(case: &str, mut running: Process, latch: &Latch) {
    running.wait_until("the last request comes", |_| latch.arrivals() > 0);
    let status = fs::read_to_string(format!("/proc/{}/status", running.id())).expect("it is running");
    latch.release();
    running.finish().ok();

    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    let megabytes = peak.and_then(|peak| peak.parse::<u64>().ok()).expect("a size in kB") / 1024;
    println!("{case}: {megabytes} MB");
    assert!(megabytes < 100, "{case} took {megabytes} MB");
}

fn every_tool_on(file: &str) -> Reply {
    reads(file) + calls("grep", json!({ "pattern": "needle" })) + edits(file, "needle", "pin")
}

#[test]
fn a_command_that_prints_200_mb_keeps_its_head_and_tail_and_names_a_file_with_more() {
    let app = app!();
    let flood = bash(format!("echo first; yes {} | head -c 200000000; echo last", "word".repeat(20)));
    let told = told_in_bounds(&app, "200 MB of lines", [flood]);
    assert!(told.starts_with("first\n") && told.trim_end().ends_with("last"));

    let data = app.data().to_string_lossy().into_owned();
    let saved = told.split_whitespace().find(|word| word.starts_with(&data)).unwrap();
    let saved = saved.trim_end_matches(['.', ',', ';', ']', ')']);
    assert!(fs::metadata(saved).unwrap().len() <= 32 << 20);
    assert_has(super::told(&app, reads(saved)), "1: first");
}

#[test]
fn a_command_that_prints_one_line_of_50_mb() {
    let told = told_in_bounds(
        &app!(),
        "50 MB of output in a line",
        [bash("head -c 50000000 /dev/zero | tr '\\0' x")],
    );
    assert!(told.starts_with("xxx"));
}

#[test]
fn a_file_of_1_gb() {
    let app = app!();
    let file = app.write("huge.log", "a needle\n".repeat(10_000));
    File::options().write(true).open(&file).unwrap().set_len(1 << 30).unwrap();
    let tail = calls("read", json!({ "filePath": "huge.log", "offset": 10_000 }));
    let replies = [bash("touch marker") + tail + every_tool_on("huge.log")];
    assert_has(told_in_bounds(&app, "a file of 1 GB", replies), "10 MB");
    assert_has(&app.last_request().results()[1].text, "10000: a needle");
}

#[test]
fn a_file_that_is_one_line_of_50_mb() {
    let app = app!();
    app.write("bundle.js", "x".repeat(50_000_000) + "needle");
    assert_has(told_in_bounds(&app, "a line of 50 MB", [every_tool_on("bundle.js")]), "10 MB");
    assert_has(&app.last_request().results()[0].text, "1: xxx");
}

/// It goes to a subagent, so that the binary is still there to be measured.
#[test]
fn an_event_that_does_not_end() {
    let event = raw(200, format!("data: {{\"text\":\"{}", "x".repeat(120_000_000)));
    let told = told_in_bounds(&app!(), "an endless event", [delegates("general", "Help"), event]);
    assert_has(told, "8 MB");
}

#[test]
fn json_nested_a_million_deep_in_an_event_or_in_arguments() {
    let (app, nest) = (app!(), "[".repeat(1_000_000) + &"]".repeat(1_000_000));
    let event = raw(200, format!("data: {{\"type\":\"message_start\",\"message\":{nest}}}\n\n"));
    assert_has(told_in_bounds(&app, "a nested event", [delegates("general", "Help"), event]), "failed");

    let call = calls("bash", format!("{{\"command\":\"touch marker\",\"more\":{nest}}}").into());
    assert_has(told_in_bounds(&app, "nested arguments", [call.in_deltas_of(100_000)]), "JSON");
    assert!(!app.exists("marker"));
}

#[test]
fn shell_nested_or_chained_beyond_analysis_is_not_run_past_a_deny_rule() {
    let app = with_permission(json!({ "bash": { "touch *": "deny" } }));
    let lines = [
        format!("{}touch marker{}", "echo $(".repeat(10_000), ")".repeat(10_000)),
        format!("{}touch marker{}", "( ".repeat(25_000), " )".repeat(25_000)),
        format!("{}touch marker", "true | ".repeat(15_000)),
        format!("{}touch marker", "true && ".repeat(14_000)),
        format!("touch marker {}", "x".repeat(1_000_000)),
    ];
    for line in lines {
        let case = format!("{}...", &line[..16]);
        told_in_bounds(&app, &case, [bash(line).in_deltas_of(100_000)]);
        assert!(app.last_request().results()[0].is_error && !app.exists("marker"), "{case}");
    }
}

#[test]
fn another_agents_transcript_of_100_mb() {
    let app = app!();
    let provider = json!({ "local": { "models": { "large": { "limit": { "context": 1_000_000 } } } } });
    app.configure_user(json!({ "agent": { "advisor": { "model": LARGE } }, "provider": provider }));
    let row = |kind: &str, content: Value| {
        format!("{}\n", json!({ "type": kind, "message": { "content": content } }))
    };
    let call = row("assistant", json!([{ "type": "tool_use", "id": "t", "name": "Read", "input": {} }]));
    let result = row(
        "user",
        json!([{ "type": "tool_result", "tool_use_id": "t", "content": "some words ".repeat(3000) }]),
    );
    let diff = format!("{{\"toolUseResult\":{{\"lines\":[{}\"\"]}}}}\n", "\"+1.5\",".repeat(1_000_000));
    let image = row("user", json!([{ "type": "image", "data": "A".repeat(30_000_000) }]));
    let rows = [
        row("user", "The first task".into()),
        (call + &result).repeat(2000),
        diff,
        image,
        row("user", "The last task".into()),
    ];
    let transcript = app.write("transcript.jsonl", rows.concat());
    assert!(transcript.metadata().unwrap().len() > 100_000_000);
    app.write("unsaved.txt", "Work");
    app.configure(json!({ "autoAdvisorMode": "lite" }));
    let latch = Latch::new();
    app.script(LARGE, [judges("HOLDS", "None.", "It is scratch.").after(&latch)]);
    let payload = json!({
        "session_id": "one", "transcript_path": transcript, "hook_event_name": "PreToolUse", "tool_name": "Bash",
        "tool_input": { "command": "rm unsaved.txt" },
    });

    assert_in_bounds(
        "a transcript of 100 MB",
        app.command(["advisor", "hook"]).stdin(payload.to_string()).spawn(),
        &latch,
    );

    assert_has(app.last_request().history(), "The first task");
    assert_has(app.last_request().history(), "The last task");
}
