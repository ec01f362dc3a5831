//! The interface, driven through a pseudo-terminal.

mod advisor;
mod approvals;
mod commands;
mod composer;
mod going_back;
mod insight;
mod keyboard;
mod pastes;
mod process;
mod prompts;
mod queue;
mod servers;
mod setup;
mod turns;
mod verified;

use counsel_testkit::*;

const IDLE: &str = "Ask anything";

/// Starts the interface on 80 columns.
pub fn open(app: &App, args: &[&str]) -> Terminal {
    ready(app.command(args).terminal(24, 80))
}

fn ready(terminal: Terminal) -> Terminal {
    terminal.wait_for("advisor");
    terminal
}

/// Waits for the text, and then for the turn to end.
#[track_caller]
fn settle(terminal: &Terminal, text: &str) {
    terminal.wait_until(&format!("the turn ends with {text:?}"), |terminal| {
        terminal.transcript().contains(text) && terminal.screen().contains(IDLE)
    });
}

/// Sends a prompt and waits for its turn.
#[track_caller]
pub fn ask(terminal: &Terminal, prompt: &str, answer: &str) {
    terminal.enter(prompt);
    settle(terminal, answer);
}

/// Everything under the banner once a whole frame is drawn, with what differs from run to run masked.
fn picture(terminal: &Terminal) -> String {
    let mut text = String::new();
    terminal.wait_until("the frame is whole", |terminal| {
        let before = terminal.written();
        text = terminal.transcript();
        before.rfind("\x1b[?2026l") > before.rfind("\x1b[?2026h") && terminal.written() == before
    });
    let is_time = |word: &str| word.strip_suffix('s').is_some_and(|number| number.parse::<f32>().is_ok());
    let mask = |line: &str| line.split(" · ").filter(|word| !is_time(word)).collect::<Vec<_>>().join(" · ");
    let lines = text.lines().skip_while(|line| !line.starts_with("◆ counsel")).skip(2);
    lines.map(mask).collect::<Vec<_>>().join("\n")
}
