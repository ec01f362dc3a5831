//! What happens next in a turn, decided from the log alone.

use crate::{Body, Ending, Failure, FailureKind, Log, Pos, Purpose, Reminder, Step, StepEnd, Stop};

/// How often a turn resumes a paused response.
pub const MOST_RESUMPTIONS: usize = 3;
/// How often a turn asks the model to go on after the output limit cut it off.
const MOST_CONTINUATIONS: usize = 2;

pub const NOT_IN_A_REBUTTAL: &str =
    "Not run: a rebuttal cannot use tools. The user decides what happens next.";
const CUT_OFF: &str = "Your response was cut off. Go on from where it stopped, in smaller pieces.";
const GO_ON: &str = "Go on.";
const LAST_STEP: &str = "This is your last step in this turn, and no more tool calls will be run. \
                         Say what you did, what is left, and what you would do next.";

#[derive(Debug, PartialEq)]
pub enum Next {
    /// Send a request; anything about it may have changed since the last one.
    Request,
    /// Send a request with the same model, system text and tools, since the provider owes a result.
    Resume,
    RunCalls(Vec<Pos>),
    /// Answer these calls with the text, and do not run them.
    SkipCalls(Vec<Pos>, &'static str),
    /// The provider will never give the result of this call of its own.
    Abandon(Pos),
    /// The queued prompts enter the conversation.
    Deliver,
    Remind(Reminder),
    /// The model has had its say.
    Finish,
    /// The agent has used its `steps`.
    OutOfSteps,
    Fail(Failure),
}

/// Decides the next move. `most_steps` is the agent's limit on model requests in one turn.
pub fn next(log: &Log, most_steps: Option<usize>) -> Next {
    let pending = log.turn_pending_calls();
    let count = |stops: &[Stop]| unusual_stops(log).filter(|stop| stops.contains(stop)).count();
    let steps_left = most_steps.map(|most| most.saturating_sub(requests(&log.turn_steps())));
    let last = log.last_step();
    let last = last.as_ref();
    let truncated = last.is_some_and(|step| matches!(step.stop(), Some(Stop::Length | Stop::ContextFull)));

    if let Some(step) = last
        && let open = step.open_calls()
        && !open.is_empty()
    {
        return if truncated {
            Next::SkipCalls(
                open,
                "Not run: the response was cut off. Make the call again, in smaller pieces.",
            )
        } else if step.start.purpose == Purpose::Rebuttal {
            Next::SkipCalls(open, NOT_IN_A_REBUTTAL)
        } else if steps_left == Some(0) {
            Next::SkipCalls(open, "Not run: this agent has used all the steps of its turn.")
        } else {
            Next::RunCalls(open)
        };
    }
    if let Some(&stale) =
        pending.iter().find(|&&call| !last.is_some_and(|step| leaves_pending(step, call, log)))
    {
        return Next::Abandon(stale);
    }
    if count(&[Stop::Pause]) > MOST_RESUMPTIONS {
        let message =
            format!("The provider paused again after {MOST_RESUMPTIONS} resumptions, so the turn ends.");
        return Next::Fail(Failure::new(FailureKind::Api, message));
    }
    if !pending.is_empty() && steps_left != Some(0) {
        return Next::Resume;
    }
    if let Some(&call) = pending.first() {
        return Next::Abandon(call);
    }
    if !log.queued().is_empty() {
        return Next::Deliver;
    }
    if truncated && count(&[Stop::Length, Stop::ContextFull]) > MOST_CONTINUATIONS {
        let message =
            "The model keeps running into its output limit. Raise `limit.output` for it, or ask for less.";
        return Next::Fail(Failure::new(FailureKind::OutputLength, message));
    }

    let is_reminder = |(_, body): (Pos, &Body)| matches!(body, Body::Reminder(_));
    let answered = last
        .is_some_and(|step| step.calls().next().is_none() && !log.visible_from(step.pos).any(is_reminder));
    let unfinished = truncated || last.is_some_and(|step| step.stop() == Some(&Stop::Pause));
    match (answered, unfinished, steps_left) {
        (true, false, _) => Next::Finish,
        (_, _, Some(0)) => Next::OutOfSteps,
        (true, true, _) => Next::Remind(remind(log, if truncated { CUT_OFF } else { GO_ON })),
        (false, _, Some(1)) if !was_reminded(log, LAST_STEP) => Next::Remind(remind(log, LAST_STEP)),
        (false, ..) => Next::Request,
    }
}

/// How the turn's responses stopped, where that was neither their end nor a call.
fn unusual_stops(log: &Log) -> impl Iterator<Item = &Stop> {
    log.turn_landmarks().filter_map(|(_, body)| match body {
        Body::StepEnd(StepEnd { step, ending: Ending::Finished(stop), .. })
            if log.step_start(*step)?.purpose != Purpose::Compaction =>
        {
            Some(stop)
        }
        _ => None,
    })
}

/// How many of a turn's steps count against an agent's limit.
pub fn requests(steps: &[Step<'_>]) -> usize {
    let counts = |step: &&Step<'_>| {
        step.replays() && step.start.protocol.is_some() && step.stop() != Some(&Stop::Pause)
    };
    steps.iter().filter(counts).count()
}

/// Whether the provider still owes the result of `call` after `last`.
fn leaves_pending(last: &Step<'_>, call: Pos, log: &Log) -> bool {
    let Some(made_in) = log.block(call).map(|block| block.step) else { return false };
    let user_spoke = log.visible_from(call).any(|(_, body)| match body {
        Body::Reminder(reminder) => reminder.inside.is_none(),
        Body::Repair(_) | Body::Compaction(_) => true,
        _ => false,
    });
    match last.stop() {
        _ if user_spoke || made_in > last.pos => false,
        Some(Stop::Pause) => true,
        Some(Stop::ToolCalls) => made_in == last.pos && last.calls().next().is_some(),
        _ => false,
    }
}

fn was_reminded(log: &Log, text: &str) -> bool {
    log.turn_landmarks().any(|(_, body)| matches!(body, Body::Reminder(reminder) if reminder.text == text))
}

/// A reminder for the next request: inside the latest result if that request is the first to carry it, and
/// otherwise as user text.
pub fn remind(log: &Log, text: impl Into<String>) -> Reminder {
    let inside = log.last_step().and_then(|step| step.calls().last()).map(|(pos, _)| pos);
    Reminder { text: text.into(), inside }
}
