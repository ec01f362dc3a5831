//! Decides when a turn's work is done: a command must pass, and a reviewer's objections must be closed.

pub mod brief;
mod objections;
mod progress;
mod work;

use counsel_config::VerifySettings;
use counsel_session::{CheckStatus, Log, Reply, SentBack, Verification};

pub use self::objections::{open_objections, review_subject};
pub use self::progress::Progress;
pub use self::work::{Work, changes, goal_is_open, unverified_from, work_from};

#[derive(Debug, PartialEq, Eq)]
pub enum Move {
    Check(String),
    /// The check runs again if any file differs from the snapshot `tree`. Otherwise the work is verified.
    CheckIfChanged {
        command: String,
        tree: String,
    },
    Review,
    /// Whoever works now goes back to it.
    SendBack(SentBack),
    TakeOver,
    /// With a clause that says why the work is not verified, unless it is.
    Conclude(Option<String>),
}

/// What follows once a model has ended its work. `has_steps` means that the executor may make another request.
pub fn next(log: &Log, settings: &VerifySettings, has_steps: bool) -> Move {
    let progress = Progress::of(log);
    if let Some(Reply::Failed(cause)) = progress.takeovers_reply {
        return Move::Conclude(Some(format!("the takeover failed: {cause}")));
    }
    if let Some(command) = &settings.check {
        let Some(end) = progress.fresh_check() else { return Move::Check(command.clone()) };
        let why = format!("the check {}", end.status.text());
        match end.status {
            // Once more settles it: a check that changes the work again does so itself, as a formatter does.
            CheckStatus::Exited(0) if end.disturbed && progress.fresh_checks == 1 => {
                return Move::Check(command.clone());
            }
            CheckStatus::Exited(0) => {}
            // No model can mend that.
            CheckStatus::NotStarted => return Move::Conclude(Some(format!("{why}: {}", end.output))),
            _ => return after_failure(&progress, settings, has_steps, why),
        }
    }
    let open: Vec<String> = open_objections(log).into_iter().filter_map(|objection| objection.id).collect();
    let are_open = match open.as_slice() {
        [] => None,
        [one] => Some(format!("objection {one} is open")),
        many => Some(format!("objections {} are open", many.join(", "))),
    };
    if !settings.review {
        return Move::Conclude(
            are_open.map(|why| format!("{why}, and only a review closes one. Run /review")),
        );
    }
    match (progress.current_review(log), are_open) {
        (None, _) => Move::Review,
        (Some(Reply::Review(_)), None) => after_approval(&progress),
        (Some(Reply::Review(_)), Some(why)) => after_failure(&progress, settings, has_steps, why),
        (Some(Reply::Failed(cause)), _) => Move::Conclude(Some(format!("the review failed: {cause}"))),
        (Some(Reply::Malformed { why, .. }), _) => {
            Move::Conclude(Some(format!("the review is malformed: {why}")))
        }
        (Some(_), _) => Move::Conclude(Some("the review gave no result".to_owned())),
    }
}

/// A review takes time, in which anyone can change the files. Without a snapshot, nobody can tell whether they did.
fn after_approval(progress: &Progress<'_>) -> Move {
    let Some((command, end)) = progress.check.filter(|_| progress.review_is_newer) else {
        return Move::Conclude(None);
    };
    match &end.tree {
        Some(tree) => Move::CheckIfChanged { command: command.to_owned(), tree: tree.clone() },
        None => Move::Check(command.to_owned()),
    }
}

fn after_failure(progress: &Progress<'_>, settings: &VerifySettings, has_steps: bool, why: String) -> Move {
    let takeover = progress.takeover.is_some();
    let rounds_left = progress.workers_rounds < settings.rounds;
    if rounds_left && (takeover || has_steps) {
        Move::SendBack(SentBack {
            round: progress.workers_rounds + 1,
            rounds: settings.rounds,
            takeover,
            why,
        })
    } else if settings.takeover && !takeover {
        Move::TakeOver
    } else if rounds_left {
        Move::Conclude(Some(format!("{why}, and the agent has used all its `steps`")))
    } else {
        Move::Conclude(Some(why))
    }
}

/// The result of the verification under way. `failure` is that of [`Move::Conclude`].
pub fn result(log: &Log, failure: Option<String>, changed_tests: Vec<String>) -> Verification {
    let progress = Progress::of(log);
    let mut objections = open_objections(log);
    objections.extend(progress.minor.iter().copied().cloned());
    Verification {
        failure: failure.map(|why| why.trim_end_matches('.').to_owned()),
        rounds: progress.rounds,
        takeover: progress.takeover.is_some(),
        check: progress.check.map(|(command, end)| (command.to_owned(), end.status)),
        reviewed: matches!(progress.current_review(log), Some(Reply::Review(_))),
        objections,
        changed_tests,
    }
}
