//! Closes whatever a turn left open, after a cancel, an error or a crash alike.

use crate::{
    Body, Charge, ConsultEnd, Delivery, Ending, Failure, FailureKind, Log, Meaning, ModelRef, Outcome, Pos,
    Purpose, Reply, Role, Step, StepEnd, Tokens, ToolEnd, ToolStatus,
};

/// Whether a turn began and has no end.
pub fn is_open(log: &Log) -> bool {
    let latest = log.entries().iter().rev().find_map(|entry| match &entry.body {
        Body::TurnEnd(_) => Some(false),
        Body::Prompt(prompt) if prompt.delivery != Delivery::Never => Some(true),
        Body::StepStart(_) | Body::ConsultStart(_) => Some(true),
        _ => None,
    });
    latest.unwrap_or(false)
}

/// The entries that end the turn with `outcome`. Nothing is run or sent again: what was under way counts as
/// abandoned, and its usage as lost. A question to the user stays open.
pub fn close(log: &Log, outcome: Outcome, mut new_part_id: impl FnMut() -> String) -> Vec<Body> {
    let ended = log.entries().iter().rposition(|entry| matches!(entry.body, Body::TurnEnd(_)));
    let from = ended.map_or(0, |pos| pos + 1);
    let steps = log.steps_from(from);
    let pending = log.pending_calls(&steps);
    let mut bodies = Vec::new();

    for step in steps.iter().filter(|step| step.end.is_none()) {
        bodies.extend(lost_usage(log, step, &pending).into_iter().map(Body::Charge));
        let ending = Ending::Interrupted(Failure::new(FailureKind::Aborted, "The response was interrupted."));
        bodies.push(Body::StepEnd(StepEnd {
            id: new_part_id(),
            step: step.pos,
            ending,
            tokens: Tokens::default(),
        }));
    }
    for (start, model) in open_consultations(log, from) {
        bodies.push(Body::Charge(Charge {
            consultation: Some(start),
            ..Charge::lost(Role::Advisor, model.clone())
        }));
        bodies.push(Body::ConsultEnd(ConsultEnd { start, reply: Reply::Abandoned }));
    }
    bodies.extend(steps.iter().flat_map(Step::open_calls).map(|call| Body::ToolEnd(unfinished(log, call))));
    bodies.extend(pending.into_iter().map(|call| Body::Abandon { call }));
    bodies.extend(log.queued().into_iter().map(|prompt| Body::Deliver { prompt }));
    bodies.push(Body::TurnEnd(outcome));
    bodies
}

/// The charges for a response whose usage never came: the executor's, and one for each consultation that it
/// held or resumed.
fn lost_usage(log: &Log, step: &Step<'_>, pending: &[Pos]) -> Vec<Charge> {
    if step.start.protocol.is_none() {
        return Vec::new();
    }
    let role = if step.start.purpose == Purpose::Compaction { Role::Compaction } else { Role::Executor };
    let executor = Charge { step: Some(step.pos), ..Charge::lost(role, step.start.model.clone()) };
    let advisors = unpaid_consultations(log, step, pending).into_iter().map(|call| Charge {
        step: Some(step.pos),
        consultation: Some(call),
        ..Charge::lost(Role::Advisor, crate::record::native_advisor(log, call))
    });
    std::iter::once(executor).chain(advisors).collect()
}

/// The native advisor calls that may have run during `step`: those that it answered, and those still pending.
pub fn unpaid_consultations(log: &Log, step: &Step<'_>, pending: &[Pos]) -> Vec<Pos> {
    let is_advisor =
        |call: &Pos| log.block(*call).is_some_and(|b| matches!(b.block.meaning, Meaning::AdvisorCall { .. }));
    let mut calls = crate::record::answered_calls(log, step);
    calls.extend(pending.iter().copied().filter(is_advisor));
    calls
}

fn open_consultations(log: &Log, from: Pos) -> Vec<(Pos, &ModelRef)> {
    let mut open = Vec::new();
    for (pos, body) in log.visible_from(from) {
        match body {
            Body::ConsultStart(start) => open.push((pos, &start.model)),
            Body::ConsultEnd(end) => open.retain(|(start, _)| *start != end.start),
            _ => {}
        }
    }
    open
}

fn unfinished(log: &Log, call: Pos) -> ToolEnd {
    let mut waiting = log.open_asks().into_iter().filter_map(|(_, ask)| ask.call.as_ref());
    if let Some((_, told)) = waiting.find(|(asking, _)| *asking == call) {
        return ToolEnd::new(call, ToolStatus::Completed, told);
    }
    let started = log.visible_from(call).find_map(|(_, body)| match body {
        Body::ToolStart(start) if start.call == call => Some(start),
        _ => None,
    });
    let Some(start) = started else {
        return ToolEnd::new(call, ToolStatus::NotRun, "Not run: the turn ended before this call.");
    };
    let told = "Interrupted while it ran. It may have done part of its work, so check before you repeat it.";
    ToolEnd {
        title: start.title.clone(),
        metadata: start.metadata.clone(),
        ..ToolEnd::new(call, ToolStatus::Interrupted, told)
    }
}
