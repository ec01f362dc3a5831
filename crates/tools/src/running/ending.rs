//! How a command ended, and the result that the model gets.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::json;

use crate::call::Output;
use crate::limits::Bounded;
use crate::sandbox::Sandbox;

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Cancelled,
}

impl Ending {
    /// As a shell would give it; `None` if the command did not end by itself.
    pub fn exit_status(&self) -> Option<i32> {
        let Self::Exited(status) = self else { return None };
        status.code().or(status.signal().map(|signal| 128 + signal))
    }

    /// `None` for a success.
    pub fn note(&self) -> Option<String> {
        match self {
            Self::Exited(status) => match (status.signal(), status.code()) {
                (Some(signal), _) => Some(format!("Killed by signal {signal}")),
                (None, Some(0) | None) => None,
                (None, Some(code)) => Some(format!("Exit status {code}")),
            },
            Self::TimedOut(limit) => Some(format!(
                "Timed out after {} ms and was stopped. Give a longer timeout, or run it in the background",
                limit.as_millis()
            )),
            Self::Cancelled => Some("Interrupted; it may have had part of its effect".to_owned()),
        }
    }
}

/// What a command printed, with counsel's notes on it.
pub struct Report<'a> {
    pub printed: Bounded,
    pub exit: Option<i32>,
    /// The sandbox that it ran in.
    pub sandbox: Option<&'a Sandbox>,
    /// The last line.
    pub note: Option<String>,
}

impl Report<'_> {
    pub fn into_output(self) -> Output {
        let Self { printed, exit, sandbox, note } = self;
        let mut notes = Vec::new();
        let mut undone = Vec::new();
        if let Some(sandbox) = sandbox {
            undone = sandbox.enclosure.inspect();
            notes.extend(undone.iter().cloned());
            notes.extend(sandbox.explain(&printed.text, exit.is_some_and(|exit| exit != 0)));
        }
        notes.extend(note);
        let mut text = if printed.text.is_empty() { "(no output)".to_owned() } else { printed.text };
        if !notes.is_empty() {
            text = format!("{}\n\n[{}]", text.trim_end_matches('\n'), notes.join("]\n\n["));
        }
        let mut metadata = json!({ "output": text, "exit": exit, "truncated": printed.truncated });
        if let Some(path) = printed.spill {
            metadata["outputPath"] = path.to_string_lossy().into();
        }
        if !undone.is_empty() {
            metadata["warnings"] = undone.into();
        }
        Output { text, metadata, ..Output::default() }
    }
}
