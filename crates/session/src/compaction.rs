//! How full the context is, and where a compaction may cut it.

use crate::{
    Attachment, Body, Context, Ending, FailureKind, Log, Meaning, Pos, PromptContent, Purpose, Step, Stop,
    estimate_tokens,
};

/// About what a provider counts for one image or a short PDF.
const ATTACHMENT_TOKENS: u64 = 1600;

/// The tokens of the system text and the tools, which no compaction frees.
pub fn fixed_tokens(context: &Context) -> u64 {
    let tools = context
        .tools
        .iter()
        .map(|tool| estimate_tokens(&tool.description) + estimate_tokens(&tool.parameters.to_string()));
    estimate_tokens(&context.system) + tools.sum::<u64>()
}

/// The size of the next request: what the provider last measured, and an estimate of what came since.
pub fn used_tokens(log: &Log) -> u64 {
    let compaction = log.compaction();
    let since = compaction.map_or(0, |(pos, _)| pos);
    let measured = log.visible_from(since).rev().find_map(|(pos, body)| match body {
        Body::StepEnd(end) if end.tokens.prompt() > 0 && is_work(log, end.step) => {
            Some((pos, end.tokens.total()))
        }
        _ => None,
    });
    let (from, known) = measured.unwrap_or_else(|| {
        let summary = compaction.map_or(0, |(_, compaction)| estimate_tokens(&compaction.summary));
        (kept_from(log), summary + log.context().map_or(0, fixed_tokens))
    });
    known.saturating_add(tokens_from(log, from))
}

/// An estimate of the messages from `from` on.
pub fn tokens_from(log: &Log, from: Pos) -> u64 {
    log.visible_from(from).map(|(pos, body)| entry_tokens(log, pos, body)).sum()
}

fn is_work(log: &Log, step: Pos) -> bool {
    log.step_start(step).is_some_and(|start| start.purpose != Purpose::Compaction)
}

fn kept_from(log: &Log) -> Pos {
    log.compaction().map_or(0, |(_, compaction)| compaction.keep_from)
}

fn entry_tokens(log: &Log, pos: Pos, body: &Body) -> u64 {
    let attached = |attachments: &[Attachment]| attachments.len() as u64 * ATTACHMENT_TOKENS;
    if let Some((_, prompt)) = log.entering(pos, body) {
        let parts = prompt.parts.iter().map(|part| match &part.content {
            PromptContent::Text(text) | PromptContent::Synthetic(text) => estimate_tokens(text),
            PromptContent::Media(_) => ATTACHMENT_TOKENS,
            _ => 0,
        });
        return parts.sum();
    }
    match body {
        Body::Reminder(reminder) => estimate_tokens(&reminder.text),
        Body::ToolEnd(end) => estimate_tokens(&end.output) + attached(&end.attachments),
        Body::Block(logged) if is_work(log, logged.step) => match &logged.block.meaning {
            Meaning::Text(text) => estimate_tokens(text),
            Meaning::ToolCall(call) => estimate_tokens(&call.input.to_string()),
            Meaning::Advice { advice, .. } => estimate_tokens(&crate::conversation::advice_as_text(advice)),
            _ => 0,
        },
        _ => 0,
    }
}

/// Where the kept tail starts, if there is anything to summarise. The tail holds at most `tokens` and `turns`,
/// but always what the model has yet to answer in this turn. It never starts between a call and its result.
pub fn cut(log: &Log, tokens: u64, turns: Option<u32>) -> Option<Pos> {
    let mut steps = log.steps_from(kept_from(log));
    steps.retain(|step| step.replays() && !step.blocks.is_empty());
    // A prompt that was too long for its own turn must not stay in every later one.
    let mut kept = log.visible_from(kept_from(log));
    let ended = kept.clone().rfind(|(_, body)| matches!(body, Body::TurnEnd(_))).map(|(pos, _)| pos);
    let last = steps.last().map(|step| step.pos).max(ended)?;
    let first = match steps.first() {
        Some(step) => step.pos,
        None => kept.find(|&(pos, body)| pos < last && log.entering(pos, body).is_some())?.0,
    };
    let mut pending = 0usize;
    let mut starts = Vec::new();
    for step in &steps {
        if pending == 0 || !brings_result(step) {
            starts.push(step.pos);
        }
        pending = step.blocks.iter().fold(pending, |pending, (_, block)| match block.meaning {
            Meaning::AdvisorCall { .. } | Meaning::ServerCall { .. } => pending + 1,
            Meaning::Advice { .. } | Meaning::ServerResult { .. } => pending.saturating_sub(1),
            _ => pending,
        });
    }
    let (mut cut, mut size, mut prompts) = (log.len(), 0, 0);
    for (pos, body) in log.visible_from(first + 1).rev() {
        size += entry_tokens(log, pos, body);
        let is_prompt = log.entering(pos, body).is_some();
        if pos < last && (size > tokens || turns.is_some_and(|turns| prompts >= turns)) {
            break;
        }
        prompts += u32::from(is_prompt);
        let is_unanswered =
            pos > last && matches!(body, Body::Reminder(reminder) if reminder.inside.is_none());
        if is_prompt || is_unanswered || size <= tokens && starts.binary_search(&pos).is_ok() {
            cut = pos;
        }
    }
    Some(cut)
}

fn brings_result(step: &Step<'_>) -> bool {
    let is_result =
        |meaning: &Meaning| matches!(meaning, Meaning::Advice { .. } | Meaning::ServerResult { .. });
    step.stop() == Some(&Stop::Pause) || step.blocks.iter().any(|(_, block)| is_result(&block.meaning))
}

/// Whether the latest response since the latest compaction stopped because the window was full.
pub fn ran_out(log: &Log) -> bool {
    let latest = log.visible().rev().find_map(|(_, body)| match body {
        Body::StepEnd(end) => Some(end.ending == Ending::Finished(Stop::ContextFull)),
        Body::Compaction(_) => Some(false),
        _ => None,
    });
    latest.unwrap_or(false)
}

/// If this turn has compacted: the size of the first request after that, as the provider measured it, or
/// `u64::MAX` if none has been answered.
pub fn tokens_after_compaction(log: &Log) -> Option<u64> {
    let (pos, _) = log.turn().rfind(|(_, body)| matches!(body, Body::Compaction(_)))?;
    let answered = log.steps_from(pos).into_iter().find(|step| step.stop().is_some() && step.replays());
    Some(answered.and_then(|step| step.end).map_or(u64::MAX, |end| end.tokens.prompt()))
}

/// Whether the provider refused the latest request as too long.
pub fn overflowed(log: &Log) -> bool {
    let latest = log.visible().rev().find_map(|(_, body)| match body {
        Body::StepEnd(end) => Some(&end.ending),
        _ => None,
    });
    matches!(latest, Some(Ending::Discarded(failure)) if failure.kind == FailureKind::ContextOverflow)
}
