//! The moments at which counsel asks for guidance in the executor's place.

use std::collections::HashMap;

use counsel_config::Checkpoint;
use counsel_session::{Advice, Body, CallView, Log, Meaning, Pos, Reply, ToolStatus, Trigger};

use crate::intent::is_for_the_executor;
use crate::transcript::quote;

/// The executor is stuck when one command fails this often with the same output,
const SAME_FAILURES: usize = 3;
/// or when there are this many failures
const FAILURES: usize = 4;
/// among this many successive commands.
const COMMANDS: usize = 8;

pub fn trigger(checkpoint: Checkpoint) -> Trigger {
    match checkpoint {
        Checkpoint::Plan => Trigger::Plan,
        Checkpoint::Stuck => Trigger::Stuck,
        Checkpoint::Done => Trigger::Done,
    }
}

/// Whether the log calls for `checkpoint`. The caller asks about `plan` before an edit, about `stuck` before
/// a request, and about `done` when a turn that changed files is about to end.
pub fn is_due(log: &Log, checkpoint: Checkpoint) -> bool {
    let from = match checkpoint {
        Checkpoint::Plan | Checkpoint::Done => task_start(log),
        Checkpoint::Stuck => log.turn_start(),
    };
    let has_fired = log.landmarks_from(from).any(|(_, body)| match body {
        Body::ConsultStart(start) => start.trigger == trigger(checkpoint),
        Body::CheckpointSkipped(skipped) => *skipped == trigger(checkpoint),
        _ => false,
    });
    if has_fired {
        return false;
    }
    match checkpoint {
        Checkpoint::Plan => !was_guided(log, from) && !has_edited(log, from),
        Checkpoint::Stuck => is_stuck(log),
        Checkpoint::Done => true,
    }
}

/// Where this turn began or, for a retry, the turn that it goes on with.
pub fn task_start(log: &Log) -> Pos {
    let mut is_retried = false;
    for (pos, body) in log.landmarks().rev() {
        let Some((_, prompt)) = log.entering(pos, body) else { continue };
        if prompt.is_retry() {
            is_retried = true;
        } else if !is_retried || is_for_the_executor(prompt) {
            return pos;
        }
    }
    0
}

fn has_edited(log: &Log, from: Pos) -> bool {
    log.visible_from(from).any(|(_, body)| {
        let Body::ToolEnd(end) = body else { return false };
        end.status == ToolStatus::Completed
            && log.call(end.call).is_some_and(|call| matches!(&*call.name, "edit" | "write" | "apply_patch"))
    })
}

fn was_guided(log: &Log, from: Pos) -> bool {
    log.landmarks_from(from).any(|(_, body)| match body {
        Body::ConsultEnd(end) => matches!(end.reply, Reply::Prose(_)),
        Body::Block(logged) => {
            matches!(
                logged.block.meaning,
                Meaning::Advice { advice: Advice::Readable(_) | Advice::Encrypted, .. }
            )
        }
        _ => false,
    })
}

fn is_stuck(log: &Log) -> bool {
    let mut same_failures = HashMap::new();
    let mut failed = Vec::new();
    for end in log.turn_results() {
        let Some(call) = log.call(end.call).filter(|call| call.name == "bash") else { continue };
        let is_failure = match end.status {
            ToolStatus::Completed => CallView::of(&call.name, &end.output, &end.metadata).command_failed(),
            ToolStatus::Failed => true,
            ToolStatus::NotRun | ToolStatus::Interrupted => continue,
        };
        failed.push(is_failure);
        if !is_failure {
            continue;
        }
        let same =
            same_failures.entry((call.input["command"].as_str().map(str::trim), &end.output)).or_insert(0);
        *same += 1;
        if *same >= SAME_FAILURES
            || failed.iter().rev().take(COMMANDS).filter(|&&failed| failed).count() >= FAILURES
        {
            return true;
        }
    }
    false
}

/// What the advisor is asked. `diff` is the turn's, for `done`.
pub fn question(checkpoint: Checkpoint, diff: &str) -> String {
    match checkpoint {
        Checkpoint::Plan => {
            "The executor is about to make its first edit, which is the last call above and has \
                             not run. Is the approach right? If so, call `proceed`, and the edit runs. If not, say \
                             what it should do, or check first."
                .to_owned()
        }
        Checkpoint::Stuck => {
            "The executor's commands keep failing. What is the likely cause, and what should it do differently?"
                .to_owned()
        }
        Checkpoint::Done => format!(
            "The executor is about to end its turn. Review its changes against what the user asked for. Name \
             what is wrong, missing or untested. If nothing is, call `proceed`, and the turn ends.\n{}",
            quote("diff", diff)
        ),
    }
}

/// How the executor hears the advice.
pub fn for_model(checkpoint: Checkpoint, advice: &str) -> String {
    let (before, after) = match checkpoint {
        Checkpoint::Plan => (
            "Not run: the advisor was consulted before the first edit of this turn.",
            "Weigh it, then make this edit again or a better one.",
        ),
        Checkpoint::Stuck => {
            ("Your commands keep failing, so the advisor was consulted.", "Weigh it before you go on.")
        }
        Checkpoint::Done => (
            "The advisor reviewed this turn's changes.",
            "Fix what it rightly points out, then finish. There will be no further review.",
        ),
    };
    format!("{before}\n{}{after}", quote("advisor", advice))
}
