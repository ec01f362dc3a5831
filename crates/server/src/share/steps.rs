//! What the page shows of one request, in the order in which it shows it.

use counsel_api::{
    AssistantMessage, Consultation, FilePart, Message, MessageError, MessageWithParts, Millis, PartKind,
    Round, Subject, TextPart, ToolPart, Trigger,
};

pub enum Step<'a> {
    Answer(&'a str),
    /// counsel's own reply.
    Note(&'a str),
    Summary(&'a str),
    Thinking(&'a str),
    Retry,
    File(&'a FilePart),
    Call(&'a ToolPart),
    /// With the executor's rebuttal, if it gave one.
    Advice(Box<Consultation>, String),
    Round(Box<Round>, &'a ToolPart),
    Failure(&'a MessageError),
}

/// Each step of the responses, with the time at which it began.
pub fn steps(messages: &[MessageWithParts]) -> Vec<(Millis, Step<'_>)> {
    let mut steps = Vec::new();
    let mut follows_rebuttal = false;
    // The last message of a model that took over comes as a note.
    let mut was_taken_over = false;
    for message in messages {
        let info = match &message.info {
            Message::Assistant(info) => info,
            Message::User(user) => {
                if message.is_retry() && !steps.is_empty() {
                    steps.push((user.time.created, Step::Retry));
                }
                continue;
            }
        };
        // counsel's note after a consultation repeats it, for clients that draw no card.
        let has_card = follows_rebuttal || message.calls().any(|call| call.consultation().is_some());
        follows_rebuttal = info.rebuttal;
        for part in &message.parts {
            let Some(mut step) = step(&part.kind, info, has_card) else { continue };
            match step {
                Step::Call(call) if call.consultation().is_some() => was_taken_over = true,
                Step::Note(text) if was_taken_over => step = Step::Answer(text),
                Step::Answer(text)
                    if info.rebuttal
                        && let Some(rebuttal) = latest_rebuttal(&mut steps) =>
                {
                    *rebuttal += &format!("\n\n{text}");
                    continue;
                }
                _ => {}
            }
            let span = match &part.kind {
                PartKind::Tool(call) => call.state.time(),
                PartKind::Text(text) | PartKind::Reasoning(text) => text.time,
                _ => None,
            };
            let time = span.map(|span| span.start).unwrap_or(info.time.created);
            let place = held_command(&step, &steps).unwrap_or(steps.len());
            steps.insert(place, (time, step));
        }
        if let Some(error) = &info.error {
            steps.push((info.time.completed.unwrap_or(info.time.created), Step::Failure(error)));
        }
    }
    steps
}

fn step<'a>(part: &'a PartKind, info: &AssistantMessage, has_card: bool) -> Option<Step<'a>> {
    if let PartKind::Tool(call) = part
        && let Some(consultation) = call.consultation()
        && call.subagent().is_none()
    {
        return Some(Step::Advice(Box::new(consultation), String::new()));
    }
    Some(match part {
        _ if info.is_discarded() => return None,
        PartKind::Text(text) | PartKind::Reasoning(text) if text.text.trim().is_empty() => return None,
        PartKind::Text(TextPart { ignored: true, .. }) if has_card => return None,
        PartKind::Text(TextPart { ignored: true, text, .. }) => Step::Note(text),
        PartKind::Text(text) if info.summary => Step::Summary(&text.text),
        PartKind::Text(text) => Step::Answer(&text.text),
        PartKind::Reasoning(text) => Step::Thinking(&text.text),
        PartKind::File(file) => Step::File(file),
        PartKind::Tool(call) => match call.round() {
            Some(round) => Step::Round(Box::new(round), call),
            None => Step::Call(call),
        },
        _ => return None,
    })
}

/// That of the latest red team.
fn latest_rebuttal<'a>(steps: &'a mut [(Millis, Step)]) -> Option<&'a mut String> {
    steps.iter_mut().rev().find_map(|(_, step)| match step {
        Step::Advice(review, rebuttal) if matches!(review.subject, Subject::RedTeam { .. }) => Some(rebuttal),
        _ => None,
    })
}

/// If `step` is a review by the gate, the place of its command. The model wrote that first, but it ran after.
fn held_command(step: &Step, earlier: &[(Millis, Step)]) -> Option<usize> {
    let Step::Advice(review, _) = step else { return None };
    let (Trigger::Gate, Subject::RedTeam { proposal }) = (review.trigger, &review.subject) else {
        return None;
    };
    earlier.iter().rposition(|(_, step)| {
        let Step::Call(call) = step else { return false };
        let command = call.state.input().get("command").and_then(|command| command.as_str());
        command.is_some_and(|command| proposal.contains(&format!("\n{}", command.trim())))
    })
}
