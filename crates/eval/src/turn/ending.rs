//! Why a turn ended, and so whether it counts.

use counsel_api::{Cap, ErrorName, MessageError, Outcome};
use counsel_session::{Body, FailureKind, Log, Reply, Trigger};

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Finished,
    /// The model could not go on, such as for want of context or of a user.
    GaveUp(String),
    CostCap,
    TimeCap,
    Cancelled,
    Fault(String),
    RefusedKey(String),
}

impl Ending {
    /// `logs` are the session's and its subagents'.
    pub fn of(outcome: Outcome, logs: &[Log]) -> Self {
        if let Some(ending) = logs.iter().find_map(advisors_fault) {
            return ending;
        }
        match outcome {
            Outcome::Finished => Self::Finished,
            Outcome::Stopped(why) => Self::GaveUp(why),
            Outcome::Capped(Cap::Cost(_)) => Self::CostCap,
            Outcome::Capped(Cap::Time(_)) => Self::TimeCap,
            Outcome::Cancelled => Self::Cancelled,
            Outcome::Failed(error) => Self::of_error(error),
        }
    }

    fn of_error(error: MessageError) -> Self {
        let message = error.data.message;
        match error.name {
            ErrorName::Auth => Self::RefusedKey(message),
            ErrorName::Api | ErrorName::Unknown => Self::Fault(message),
            ErrorName::Aborted => Self::Cancelled,
            ErrorName::OutputLength | ErrorName::ContextOverflow | ErrorName::ContentFilter => {
                Self::GaveUp(message)
            }
        }
    }

    /// There are none for a model that simply finished.
    pub fn words(&self) -> Option<String> {
        match self {
            Self::Finished => None,
            Self::CostCap => Some("it reached its cap on cost".to_owned()),
            Self::TimeCap => Some("it reached its cap on time".to_owned()),
            Self::Cancelled => Some("it was stopped".to_owned()),
            Self::GaveUp(why) | Self::Fault(why) | Self::RefusedKey(why) => Some(why.clone()),
        }
    }
}

/// The engine carries on past an advisor that fails. But a refused key never mends itself, and a turn whose review
/// or takeover was lost, or whose advisor never answered, is no trial of its set-up.
fn advisors_fault(log: &Log) -> Option<Ending> {
    let mut verifying = Vec::new();
    let mut faults = Vec::new();
    for (pos, body) in log.own() {
        match body {
            Body::ConsultStart(start) if start.trigger == Trigger::Verify => verifying.push(pos),
            Body::ConsultEnd(end) => {
                let cause = if let Reply::Failed(cause) = &end.reply { cause } else { "no reply came" };
                faults.push(end.fault);
                match end.fault {
                    Some(FailureKind::Auth) => return Some(Ending::RefusedKey(cause.to_owned())),
                    Some(FailureKind::Api | FailureKind::Unavailable) if verifying.contains(&end.start) => {
                        return Some(Ending::Fault(format!("the advisor failed: {cause}")));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    let never_answered = !faults.is_empty()
        && faults.iter().all(|fault| matches!(fault, Some(FailureKind::Api | FailureKind::Unavailable)));
    never_answered.then(|| Ending::Fault("the advisor failed every consultation".to_owned()))
}
