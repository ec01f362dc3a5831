//! Closes whatever a turn left open, after a cancel, an error or a crash alike.

use rust_decimal::Decimal;

use crate::{
    Body, Charge, ConsultEnd, Ending, Log, ModelRef, Outcome, Pos, Reply, Role, Step, StepEnd, Tokens,
    ToolEnd, ToolStatus,
};

/// Whether a turn began and has no end.
pub fn is_open(log: &Log) -> bool {
    let latest = log.entries().iter().rev().find_map(|entry| match &entry.body {
        Body::TurnEnd(_) => Some(false),
        Body::Prompt(prompt) if prompt.delivery.reaches_the_model() => Some(true),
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
        bodies.extend(lost_usage(log, step).into_iter().map(Body::Charge));
        bodies.push(Body::StepEnd(StepEnd {
            id: new_part_id(),
            step: step.pos,
            ending: Ending::aborted(),
            tokens: Tokens::default(),
        }));
    }
    for (start, model) in open_consultations(log, from) {
        bodies.push(Body::Charge(Charge {
            consultation: Some(start),
            estimate: estimate_after(log, start),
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
fn lost_usage(log: &Log, step: &Step<'_>) -> Vec<Charge> {
    if step.start.protocol.is_none() {
        return Vec::new();
    }
    let executor =
        Charge { step: Some(step.pos), ..Charge::lost(step.start.purpose.role(), step.start.model.clone()) };
    let advisors = unpaid_consultations(log, step).into_iter().map(|call| Charge {
        step: Some(step.pos),
        consultation: Some(call),
        estimate: estimate_after(log, step.pos),
        ..Charge::lost(Role::Advisor, crate::record::native_advisor(log, call))
    });
    std::iter::once(executor).chain(advisors).collect()
}

/// What the latest request for advice since `pos` could cost at most.
fn estimate_after(log: &Log, pos: Pos) -> Option<Decimal> {
    log.visible_from(pos).rev().find_map(|(_, body)| match body {
        Body::Estimate(estimate) => Some(*estimate),
        _ => None,
    })
}

/// The native advisor calls that may have run during `step`: those that it answered, and those still pending.
pub fn unpaid_consultations(log: &Log, step: &Step<'_>) -> Vec<Pos> {
    let mut calls = crate::record::answered_calls(log, step);
    calls.extend(log.pending_consultations());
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
    if let Some((_, for_model)) = waiting.find(|(asking, _)| *asking == call) {
        return ToolEnd::new(call, ToolStatus::Completed, for_model);
    }
    if log.tool_start(call).is_none() {
        return ToolEnd::new(call, ToolStatus::NotRun, "Not run: the turn ended before this call.");
    }
    let output =
        "Interrupted while it ran. It may have done part of its work, so check before you repeat it.";
    cut_short(log, call, ToolStatus::Interrupted, output)
}

/// The result of a call that has no output of its own. It keeps the title and metadata of its start.
pub fn cut_short(log: &Log, call: Pos, status: ToolStatus, output: &str) -> ToolEnd {
    let mut end = ToolEnd::new(call, status, output);
    if let Some(start) = log.tool_start(call) {
        end.title.clone_from(&start.title);
        end.metadata.clone_from(&start.metadata);
    }
    end
}
