//! Which changes to the project's files are the work that a round looks at.

use counsel_session::undo::{self, Changes};
use counsel_session::{Body, ConsultEnd, Log, Outcome, Pos, Purpose, Reply, Round, RoundEvent};

use crate::diff::Patch;
use crate::intent::is_for_the_executor;

/// The work as a reviewer is shown it.
#[derive(Debug, Default)]
pub struct Work {
    pub patches: Vec<Patch>,
    /// The tests that existed before it, and that it changed or deleted.
    pub changed_tests: Vec<String>,
}

/// Where the changes begin that call for a round now. They are this turn's, those that were handed on, and for a
/// retry those of the turns that were cut short.
pub fn unverified_from(log: &Log) -> Pos {
    let (from, _) = unverified(log);
    from
}

/// Whether a turn with a goal stopped for the user, so that the next one takes the goal on.
pub fn goal_is_open(log: &Log) -> bool {
    log.lineup().is_some_and(|lineup| lineup.goal) && matches!(unverified(log), (_, true))
}

/// Where the unverified changes begin, and whether a turn has handed them on by stopping for the user.
fn unverified(log: &Log) -> (Pos, bool) {
    let mut from = 0;
    let mut handed_on = false;
    let mut model_worked = false;
    // What `from` was when the executor last worked, or was given work.
    let mut task_from = 0;
    for (pos, body) in log.visible() {
        match log.entering(pos, body) {
            Some((_, prompt)) if prompt.is_retry() => from = task_from,
            Some((_, prompt)) if is_for_the_executor(prompt) => task_from = from,
            _ => {}
        }
        match body {
            Body::StepStart(start) if start.protocol.is_some() => {
                model_worked = true;
                if start.purpose == Purpose::Work {
                    task_from = from;
                }
            }
            Body::TurnEnd(Outcome::Stopped(_) | Outcome::Capped(_)) => handed_on = true,
            // An error, a question to the advisor or the user's own shell line is not the turn that takes them.
            Body::TurnEnd(outcome) if handed_on && !(model_worked && *outcome == Outcome::Finished) => {}
            Body::TurnEnd(_) | Body::Round(Round { event: RoundEvent::Result(_), .. }) => {
                from = pos;
                handed_on = false;
            }
            _ => {}
        }
        if matches!(body, Body::TurnEnd(_)) {
            model_worked = false;
        }
    }
    (from, handed_on)
}

/// Where the work begins that a review looks at. It holds what an interruption left, and all that has failed a
/// check or a review since the work was last verified, which open objections are about.
pub fn work_from(log: &Log) -> Pos {
    let mut from = 0;
    let mut turn_began = 0;
    let mut has_failed = false;
    for (pos, body) in log.visible() {
        match body {
            Body::CheckEnd(end) if !end.status.passed() => has_failed = true,
            Body::ConsultEnd(ConsultEnd { reply: Reply::Review(review), .. }) if !review.approved => {
                has_failed = true
            }
            Body::Round(Round { event: RoundEvent::Result(result), .. }) => {
                has_failed = !result.is_verified();
                if !has_failed {
                    from = pos;
                }
            }
            Body::TurnEnd(outcome) => {
                let changed = !undo::changes(log, turn_began..pos).recorded.is_empty();
                if *outcome == Outcome::Finished && changed && !has_failed {
                    from = pos;
                }
                turn_began = pos;
            }
            _ => {}
        }
    }
    from.min(unverified_from(log))
}

/// What calls have changed since `from`.
pub fn changes(log: &Log, from: Pos) -> Changes {
    undo::changes(log, from..log.len())
}

/// Whether a call that can write has run since `from`. Equal snapshots would not prove that it wrote nothing: they
/// leave out ignored files, and a job writes after its call.
pub(super) fn may_have_changed(log: &Log, from: Pos) -> bool {
    log.visible_from(from).any(|(_, body)| matches!(body, Body::Snapshot(_)))
}
