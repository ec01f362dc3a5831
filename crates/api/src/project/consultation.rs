//! A recorded consultation in the form that clients get.

use counsel_session::record::{self, Heard};
use counsel_session::{Advice, ConsultCall, Reply, Subject, Trigger};
use serde_json::{Value, json};

use crate::{Consultation, ConsultationKind, ConsultationStatus, Transport, dollars};

pub fn describe(session: &str, recorded: &record::Consultation<'_>) -> Consultation {
    let reply = match recorded.reply {
        Some(Heard::Portable(reply)) => Some(reply),
        _ => None,
    };
    let (status, error) = match recorded.reply {
        None => (ConsultationStatus::Running, None),
        Some(Heard::Native(Advice::Error(why)) | Heard::Portable(Reply::Failed(why))) => {
            (ConsultationStatus::Failed, Some(why.clone()))
        }
        Some(Heard::Portable(Reply::Malformed { why, .. })) => {
            (ConsultationStatus::Malformed, Some(why.clone()))
        }
        Some(Heard::Portable(Reply::Abandoned)) => (ConsultationStatus::Abandoned, None),
        Some(_) => (ConsultationStatus::Completed, None),
    };
    Consultation {
        id: recorded.id.to_owned(),
        session_id: session.to_owned(),
        time: recorded.time,
        model: recorded.model.to_string(),
        kind: match recorded.subject {
            Subject::Guidance { .. } => ConsultationKind::Guidance,
            Subject::Decision(_) => ConsultationKind::Decision,
            Subject::Manual { .. } => ConsultationKind::Manual,
            Subject::RedTeam { .. } => ConsultationKind::RedTeam,
            Subject::Review { .. } => ConsultationKind::Review,
            Subject::Takeover { .. } => ConsultationKind::Takeover,
        },
        transport: if recorded.native { Transport::Native } else { Transport::Portable },
        trigger: recorded.trigger,
        status,
        advice: recorded.advice(),
        cost: if recorded.ended.is_some() { recorded.cost().map(dollars) } else { None },
        outcome: recorded.outcome().map(str::to_owned),
        subject: recorded.subject.clone(),
        opinion: match reply {
            Some(Reply::Opinion(opinion)) => Some(opinion.clone()),
            _ => None,
        },
        verdict: match reply {
            Some(Reply::Verdict(verdict)) => Some(verdict.clone()),
            _ => None,
        },
        review: match reply {
            Some(Reply::Review(review)) => Some(review.clone()),
            _ => None,
        },
        error,
        encrypted: matches!(recorded.reply, Some(Heard::Native(Advice::Encrypted))),
        auto_execution: recorded.auto_executed,
        answer: recorded.answer.map(str::to_owned),
        looked_up: if recorded.reply.is_none() {
            recorded.steps.iter().flat_map(|step| &step.calls).map(lookup).collect()
        } else {
            Vec::new()
        },
        duration: recorded.ended.map(|ended| ended.saturating_sub(recorded.time)),
    }
}

fn lookup(call: &ConsultCall) -> String {
    let subject = ["filePath", "pattern", "url"].iter().find_map(|key| call.input[key].as_str());
    format!("{} {}", call.name, subject.unwrap_or_default())
}

/// The arguments to show for a consultation that no call of the executor's asked for.
pub fn input(consultation: &Consultation) -> Value {
    match (&consultation.subject, consultation.trigger) {
        (_, trigger @ (Trigger::Plan | Trigger::Stuck | Trigger::Done)) => json!({ "checkpoint": trigger }),
        (Subject::Guidance { question: None } | Subject::Review { .. } | Subject::Takeover { .. }, _) => {
            json!({})
        }
        (Subject::Guidance { question: Some(question) } | Subject::Manual { question }, _) => {
            json!({ "question": question })
        }
        (Subject::Decision(decision), _) => json!(decision),
        (Subject::RedTeam { proposal }, _) => json!({ "proposal": proposal }),
    }
}
