//! What a run tells on standard error about its checks, its rounds and their result.

use counsel_api::{CheckRun, Round, ToolPart};

use super::console::Console;
use crate::style::{Tone, paint};

/// How much of a failed check's output is shown. The model gets more.
const LAST_LINES: usize = 8;

pub fn tell(round: &Round, call: &ToolPart, console: &mut Console) {
    let (tone, mark) = match round {
        Round::Check(CheckRun { status: None, .. }) => (Tone::Accent, '▸'),
        Round::SentBack(_) => (Tone::Doubt, '↻'),
        _ if round.went_badly() => (Tone::Bad, '✗'),
        _ => (Tone::Good, '✓'),
    };
    console.end_answer();
    console.report(&(paint(tone, &format!("{mark} {}", round.title())) + "\n"));
    match round {
        Round::Check(_) if round.went_badly() => {
            let lines: Vec<&str> = call.view().printed().trim_end().lines().collect();
            console.quote(Tone::Quiet, &lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"));
        }
        Round::Result(verification) => console.quote(Tone::Plain, &verification.details().join("\n")),
        _ => {}
    }
    console.end_line();
}
