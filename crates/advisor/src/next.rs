//! What the advisor's rules put before the turn's own next move.

use counsel_config::{Checkpoint, VerifySettings};
use counsel_session::turn::{Next, requests};
use counsel_session::{Body, Contest, Log, Pos};

use crate::{checkpoint, red_team, verify};

/// The settings that the log does not hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Policy<'a> {
    pub checkpoints: &'a [Checkpoint],
    /// The agent's limit on model requests in one turn.
    pub most_steps: Option<usize>,
    /// Present when the turn's work is to be verified before it ends.
    pub verify: Option<&'a VerifySettings>,
}

#[derive(Debug, PartialEq)]
pub enum Duty {
    Checkpoint(Checkpoint),
    Verify(verify::Move),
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
    let is_due = |checkpoint| policy.checkpoints.contains(&checkpoint) && checkpoint::is_due(log, checkpoint);
    // Without a step left, the executor could not act on the advice. A review takes its place.
    if *planned == Next::Finish
        && policy.verify.is_none_or(|settings| !settings.review)
        && is_due(Checkpoint::Done)
        && has_steps_left(log, policy)
    {
        return Some(Duty::Checkpoint(Checkpoint::Done));
    }
    // A round goes to its end before a queued prompt enters, and after a takeover the executor has no more say.
    if let Some(settings) = policy.verify
        && (matches!(planned, Next::Finish | Next::OutOfSteps) || verify::Progress::of(log).is_in_a_round())
    {
        return Some(Duty::Verify(verify::next(log, settings, has_steps_left(log, policy))));
    }
    if *planned == Next::Request && is_due(Checkpoint::Stuck) {
        return Some(Duty::Checkpoint(Checkpoint::Stuck));
    }
    None
}

fn has_steps_left(log: &Log, policy: Policy<'_>) -> bool {
    policy.most_steps.is_none_or(|most| requests(&log.turn_steps()) < most)
}

fn open_contest(log: &Log) -> Option<Duty> {
    let mut rebuttal = None;
    for (pos, body) in log.turn_landmarks().rev() {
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
