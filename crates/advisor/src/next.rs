//! What the advisor's rules put before the turn's own next move.

use counsel_config::Checkpoint;
use counsel_session::turn::{Next, requests};
use counsel_session::{Body, Contest, Log, Pos};

use crate::{checkpoint, red_team};

/// The settings that the log does not hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy<'a> {
    pub checkpoints: &'a [Checkpoint],
    /// The agent's limit on model requests in one turn.
    pub most_steps: Option<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Duty {
    Checkpoint(Checkpoint),
    /// The design's owner answers the attacks.
    Rebut {
        pos: Pos,
        contest: Contest,
    },
    /// The user chooses to proceed, revise or stop.
    AskUser {
        pos: Pos,
        contest: Contest,
        rebuttal: Option<String>,
    },
}

/// `planned` is what the turn would do otherwise.
pub fn next(log: &Log, policy: Policy<'_>, planned: &Next) -> Option<Duty> {
    if let Some(duty) = open_contest(log) {
        return Some(duty);
    }
    let checkpoint = match planned {
        Next::Request => Checkpoint::Stuck,
        // Without a step left, the executor could not act on the review.
        Next::Finish if has_steps_left(log, policy) => Checkpoint::Done,
        _ => return None,
    };
    let is_due = policy.checkpoints.contains(&checkpoint) && checkpoint::is_due(log, checkpoint);
    is_due.then_some(Duty::Checkpoint(checkpoint))
}

fn has_steps_left(log: &Log, policy: Policy<'_>) -> bool {
    policy.most_steps.is_none_or(|most| requests(&log.turn_steps()) < most)
}

fn open_contest(log: &Log) -> Option<Duty> {
    let mut rebuttal = None;
    for (pos, body) in log.turn().rev() {
        match body {
            Body::Resolution { .. } | Body::TurnEnd(_) => return None,
            Body::Rebuttal { text, .. } => rebuttal = Some(text.clone()),
            Body::Contest(contest) => {
                let contest = contest.clone();
                if rebuttal.is_none() && red_team::calls_for_rebuttal(&contest) {
                    return Some(Duty::Rebut { pos, contest });
                }
                return Some(Duty::AskUser { pos, contest, rebuttal: rebuttal.flatten() });
            }
            _ => {}
        }
    }
    None
}
