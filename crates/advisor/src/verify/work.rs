//! Which changes to the project's files are the work that a round looks at.

use counsel_session::undo::{self, Changes};
use counsel_session::{Body, Log, Outcome, Pos, Round, RoundEvent};

use crate::diff::Patch;

/// The work as a reviewer is shown it.
#[derive(Debug, Default)]
pub struct Work {
    pub patches: Vec<Patch>,
    /// The tests that existed before it, and that it changed or deleted.
    pub changed_tests: Vec<String>,
}

/// Where the changes begin that call for a round now. They are this turn's, and those that earlier turns handed
/// on by stopping for the user.
pub fn unverified_from(log: &Log) -> Pos {
    let mut from = 0;
    let mut handed_on = false;
    let mut model_worked = false;
    for (pos, body) in log.visible() {
        match body {
            Body::StepStart(start) if start.protocol.is_some() => model_worked = true,
            Body::TurnEnd(Outcome::Stopped(_) | Outcome::Capped(_)) => handed_on = true,
            // A question to the advisor, or a shell line of the user's own, is not the next turn.
            Body::TurnEnd(_) if handed_on && !model_worked => {}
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
    from
}

/// Where the work begins that a review looks at. It holds what an interruption left, and what failed its
/// verification, which open objections are about.
pub fn work_from(log: &Log) -> Pos {
    let mut from = 0;
    let mut changed = false;
    let mut has_failed = false;
    for (pos, body) in log.visible() {
        match body {
            Body::Snapshot(_) => changed = true,
            Body::Round(Round { event: RoundEvent::Result(result), .. }) => {
                has_failed = !result.is_verified();
                if !has_failed {
                    from = pos;
                }
            }
            Body::TurnEnd(outcome) => {
                if *outcome == Outcome::Finished && changed && !has_failed {
                    from = pos;
                }
                changed = false;
            }
            _ => {}
        }
    }
    from.min(unverified_from(log))
}

/// What calls have changed since `from`, without what the check itself left behind.
pub fn changes(log: &Log, from: Pos) -> Changes {
    let mut checks = Vec::new();
    for (pos, body) in log.visible_from(from) {
        if let Body::CheckEnd(end) = body {
            checks.push(end.start..pos);
        }
    }
    let mut changes = undo::changes(log, from..log.len());
    changes.recorded.retain(|change| !checks.iter().any(|check| check.contains(&change.pos)));
    changes
}
