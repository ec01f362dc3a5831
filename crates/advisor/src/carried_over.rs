//! What a compaction must not leave to the summary's wording.

use counsel_session::record::{self, Consultation};
use counsel_session::{Body, Log, PendingChoice, Pos, Subject};

use crate::quoting::{clip, quote};
use crate::transcript::spoken;
use crate::{decision, verify};

/// The task in hand, the latest advice, the decisions and the open objections, in about `room` tokens. The
/// compaction keeps the log from `keep_from` on.
pub fn carried_over(log: &Log, keep_from: Pos, room: u64) -> String {
    let mut text = String::new();
    if let Some((pos, prompt)) = log.last_task()
        && log.entrance(pos) < keep_from
    {
        text.push_str(&quote("user's latest prompt", &clip(&spoken(prompt), room / 2)));
    }
    let mut advice = Vec::new();
    let mut settled = String::new();
    for consultation in record::consultations_from(log, 0) {
        if consultation.pos >= keep_from || log.is_undone(consultation.pos) {
            continue;
        }
        match consultation.subject {
            Subject::Decision(decision) => {
                if let Some(outcome) = decision::outcome(log, decision) {
                    settled.push_str(&format!("{} {outcome}\n", decision.question));
                }
            }
            Subject::Review { .. } | Subject::Takeover { .. } => {}
            _ if consultation.status() == Some("completed") => {
                advice.extend(with_subject(log, &consultation, room / 4))
            }
            _ => {}
        }
    }
    for advice in &advice[advice.len().saturating_sub(2)..] {
        text.push_str(&quote("advisor", advice));
    }
    if !settled.is_empty() {
        text.push_str(&quote("decisions", &clip(&settled, room / 4)));
    }
    let objections: Vec<String> =
        verify::open_objections(log).iter().map(|objection| objection.text()).collect();
    if !objections.is_empty() {
        text.push_str(&quote("open objections", &clip(&objections.join("\n"), room / 4)));
    }
    text
}

/// A verdict means nothing without what it judged, and without what the user then chose.
fn with_subject(log: &Log, consultation: &Consultation<'_>, room: u64) -> Option<String> {
    let advice = consultation.advice()?;
    let Subject::RedTeam { proposal } = consultation.subject else {
        return Some(clip(&advice, room).into_owned());
    };
    let mut text = format!("The red team reviewed: {}\n{}", clip(proposal, room / 2), clip(&advice, room));
    if let Some(answer) = users_answer(log, consultation.pos, proposal) {
        text.push_str(&format!("\nThe user then answered: {}", clip(answer, room / 2)));
    }
    Some(text)
}

fn users_answer<'a>(log: &'a Log, from: Pos, reviewed: &str) -> Option<&'a str> {
    for (_, body) in log.visible_from(from) {
        if let Body::Answer(answer) = body
            && let Some(Body::Ask(ask)) = log.body(answer.ask)
            && matches!(&ask.matter, PendingChoice::RedTeam { proposal, .. } if proposal == reviewed)
        {
            return Some(answer.text.as_deref().unwrap_or("stop"));
        }
    }
    None
}
