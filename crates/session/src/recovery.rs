//! Closes whatever a turn left open, after a cancel, an error or a crash alike.

use rust_decimal::Decimal;

use crate::{
    Body, Charge, CheckEnd, CheckStatus, ConsultEnd, ConsultStart, Ending, Log, Outcome, Pos, Reply, Role,
    Round, RoundEvent, Spend, Step, StepEnd, Subject, Tokens, ToolEnd, ToolStatus,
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
    for (pos, start) in open_consultations(log, from) {
        bodies.push(lost_advice(log, pos, start));
        bodies.push(Body::ConsultEnd(ConsultEnd::new(pos, Reply::Abandoned)));
    }
    if let Some(start) = open_check(log, from) {
        let status = CheckStatus::Interrupted;
        bodies.push(Body::CheckEnd(CheckEnd {
            start,
            status,
            output: String::new(),
            disturbed: false,
            tree: None,
        }));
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
    let mut executor =
        Charge { step: Some(step.pos), ..Charge::lost(step.start.purpose.role(), step.start.model.clone()) };
    if log.lineup().is_some_and(|lineup| lineup.takeover) {
        executor.role = Role::Advisor;
        executor.estimate = estimate_after(log, step.pos);
    }
    let advisors = unpaid_consultations(log, step).into_iter().map(|call| Charge {
        step: Some(step.pos),
        consultation: Some(call),
        estimate: estimate_after(log, step.pos),
        ..Charge::lost(Role::Advisor, crate::record::native_advisor(log, call))
    });
    std::iter::once(executor).chain(advisors).collect()
}

/// Stands for the usage of the open consultation at `pos`. That of a takeover is its own session's to account for.
fn lost_advice(log: &Log, pos: Pos, start: &ConsultStart) -> Body {
    if matches!(start.subject, Subject::Takeover { .. }) {
        return Body::TakeoverSpend { consultation: pos, spend: Spend { partial: true, ..Spend::default() } };
    }
    let lost = Charge::lost(Role::Advisor, start.model.clone());
    Body::Charge(Charge { consultation: Some(pos), estimate: estimate_after(log, pos), ..lost })
}

fn open_check(log: &Log, from: Pos) -> Option<Pos> {
    for (pos, body) in log.visible_from(from).rev() {
        match body {
            Body::CheckEnd(_) => return None,
            Body::Round(Round { event: RoundEvent::Check { .. }, .. }) => return Some(pos),
            _ => {}
        }
    }
    None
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

fn open_consultations(log: &Log, from: Pos) -> Vec<(Pos, &ConsultStart)> {
    let mut open = Vec::new();
    for (pos, body) in log.visible_from(from) {
        match body {
            Body::ConsultStart(start) => open.push((pos, start)),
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
