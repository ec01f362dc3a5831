//! Replaces the older part of a conversation with a summary.

use counsel_advisor::carried_over;
use counsel_advisor::transcript::{Preface, quote, transcript};
use counsel_api::format::tokens;
use counsel_api::{Notice, ids, project};
use counsel_provider::{Cache, Request};
use counsel_session::compaction::{
    cut, fixed_tokens, overflowed, ran_out, tokens_after_compaction, tokens_from, used_tokens,
};
use counsel_session::conversation::{Input, Message};
use counsel_session::{
    Body, Compaction, Delivery, Failure, FailureKind, Log, Pos, Prompt, PromptContent, PromptPart, Purpose,
    Role, Stop, estimate_tokens,
};

use super::step::Steps;
use crate::error::{Abort, Error};
use crate::exchange::Order;
use crate::models::{self, Target};

const INSTRUCTION: &str = include_str!("compaction.md");
const SHORTER: &str = "Your last summary ran into the output limit. Write one of at most 400 words.";
const USUAL_TAIL: u64 = 20_000;

/// What came of asking for a summary.
enum Written {
    Summary(String),
    /// It ran into the output limit.
    Cut,
    Nothing,
}

/// Compacts before a request that would not fit.
pub async fn make_room(steps: &Steps<'_>) -> Result<(), Abort> {
    let is_full = |log: &Log| ran_out(log) || threshold(steps).is_some_and(|most| used_tokens(log) >= most);
    if steps.lineup.config.compaction.auto
        && steps.journal.read(|log| is_full(log) && cut(log, 0, None).is_some())
    {
        compact_if_it_helps(steps).await?;
    }
    Ok(())
}

/// Compacts after a provider has refused a request for its size.
pub async fn recover(steps: &Steps<'_>, failure: Failure) -> Result<(), Abort> {
    let journal = steps.journal;
    let pending = journal.read(Log::turn_pending_calls);
    journal.append_all(pending.into_iter().map(|call| Body::Abandon { call }).collect())?;
    if !steps.lineup.config.compaction.auto {
        let message = format!("{} `compaction.auto` is off; use /compact.", failure.message);
        return Err(Abort::Failed(Failure { message, ..failure }));
    }
    if journal.read(|log| cut(log, 0, None).is_none()) {
        return Err(too_full(steps, &failure.message));
    }
    compact_if_it_helps(steps).await
}

/// `auto` means that the user did not ask for it.
pub async fn compact(steps: &Steps<'_>, auto: bool) -> Result<(), Abort> {
    let journal = steps.journal;
    let settings = &steps.lineup.config.compaction;
    let used = journal.read(used_tokens);
    let most = threshold(steps).unwrap_or(used);
    let messages = used.min(most).saturating_sub(fixed_tokens(steps.context));
    let tail = settings.preserve_recent_tokens.unwrap_or(USUAL_TAIL).min(messages / 4);
    let Some(keep_from) = journal.read(|log| cut(log, tail, settings.tail_turns)) else {
        journal.notify(Notice::info("There is nothing to compact yet."));
        return Ok(());
    };
    let prompt = if auto { announce(steps)? } else { steps.prompt };
    let summary = summarise(&Steps { prompt, ..*steps }, used).await?;
    let carried = journal.read(|log| carried_over(log, keep_from, most / 10) + &open_todos(log));
    let summary =
        format!("[The conversation so far was replaced by this summary.]\n\n{summary}\n\n{carried}");
    journal.append(Body::Compaction(Compaction { summary, keep_from }))?;
    if !auto {
        let (before, after) = (tokens(used), tokens(journal.read(used_tokens)));
        journal
            .notify(Notice::info(format!("The context held {before} tokens, and now holds about {after}.")));
    }
    Ok(())
}

/// The size at which the context counts as full, if the window is known.
fn threshold(steps: &Steps<'_>) -> Option<u64> {
    let model = &steps.target.model;
    let window = model.limits.context.filter(|&window| window > 0)?;
    let reserved =
        steps.lineup.config.compaction.reserved_in(window).unwrap_or(model.output_cap(None).min(window / 4));
    let input = model.limits.input.map_or(u64::MAX, |input| input - reserved.min(input / 10));
    Some(window.saturating_sub(reserved).min(input))
}

async fn compact_if_it_helps(steps: &Steps<'_>) -> Result<(), Abort> {
    let journal = steps.journal;
    let most = threshold(steps).unwrap_or(u64::MAX);
    let crowded = most - most / 10;
    let fixed = fixed_tokens(steps.context);
    let unanswered = journal.read(|log| cut(log, 0, None).map_or(0, |from| tokens_from(log, from)));
    let after_the_last = journal.read(tokens_after_compaction).unwrap_or(0);
    if fixed >= crowded || fixed + unanswered >= most || after_the_last >= crowded {
        return Err(too_full(steps, "The context is full, and compaction frees too little."));
    }
    compact(steps, true).await?;
    if journal.read(used_tokens) >= most {
        return Err(too_full(steps, "The context is still full: compaction freed too little."));
    }
    Ok(())
}

fn too_full(steps: &Steps<'_>, opening: &str) -> Abort {
    let fixed = fixed_tokens(steps.context);
    let system = estimate_tokens(&steps.context.system);
    let window = steps.target.model.limits.context;
    let message = format!(
        "{opening} It holds about {system} tokens of system text and instructions, {} of tool definitions ({} \
         tools) and {} of messages{}. Shorten the instructions or the prompt, switch off MCP servers, or choose \
         a model with a larger window.",
        fixed - system,
        steps.context.tools.len(),
        steps.journal.read(used_tokens).saturating_sub(fixed),
        window.map(|window| format!(", in a window of {window}")).unwrap_or_default(),
    );
    Abort::Failed(Failure::new(FailureKind::ContextOverflow, message))
}

/// Logs the prompt under which clients show a compaction that the user did not ask for.
fn announce(steps: &Steps<'_>) -> Result<Pos, Abort> {
    let Some(asked) = steps.journal.read(|log| log.prompt(steps.prompt).cloned()) else {
        return Err(Abort::failed("The log has no prompt."));
    };
    let message_id = ids::message();
    let parts = vec![PromptPart { id: ids::part(), content: PromptContent::Compaction { auto: true } }];
    Ok(steps.journal.append(Body::Prompt(Prompt {
        message_id,
        parts,
        delivery: Delivery::Never,
        ..asked
    }))?)
}

/// First as one more message, which reuses the cached prefix. A conversation that no longer fits, another
/// model, or one that will not stop working or writing gets a fitted transcript and no tools.
async fn summarise(steps: &Steps<'_>, used: u64) -> Result<String, Abort> {
    let other = other_summariser(steps)?;
    let writer = Steps { target: other.as_ref().unwrap_or(steps.target), ..*steps };
    let window = writer.target.model.limits.context.unwrap_or(u64::MAX);
    let instruction = instruction(steps);
    let mut was_cut = false;
    if other.is_none() && used < window && !steps.journal.read(overflowed) {
        match write(steps, |log| steps.order_with(log, Purpose::Compaction, &instruction)).await {
            Ok(Written::Summary(summary)) => return Ok(summary),
            Ok(Written::Cut) => was_cut = true,
            Ok(Written::Nothing) => {}
            Err(Abort::Failed(failure)) if failure.is_overflow() => {}
            Err(abort) => return Err(abort),
        }
    }
    let room = (used.min(window) / 10 * 6).max(4000);
    loop {
        match write(&writer, |log| order_from_transcript(log, writer.target, room, &instruction, was_cut))
            .await?
        {
            Written::Summary(summary) => return Ok(summary),
            Written::Nothing => {
                return Err(Abort::failed("The model wrote no summary, so nothing was compacted."));
            }
            Written::Cut if !was_cut => was_cut = true,
            Written::Cut => {
                let message = "The summary ran into the output limit twice, so nothing was compacted. Raise \
                               `limit.output` for the model, or set `agent.compaction.model` to another.";
                return Err(Abort::Failed(Failure::new(FailureKind::OutputLength, message)));
            }
        }
    }
}

/// With what the user typed after `/compact`.
fn instruction(steps: &Steps<'_>) -> String {
    match steps.journal.read(|log| log.prompt(steps.prompt).map(Prompt::typed)) {
        Some(focus) if !focus.is_empty() => {
            format!("{INSTRUCTION}\nThe user wants this kept above all: {focus}")
        }
        _ => INSTRUCTION.to_owned(),
    }
}

async fn write<'a>(steps: &Steps<'a>, make_order: impl Fn(&Log) -> Order<'a>) -> Result<Written, Abort> {
    let pos = steps.take_with(Purpose::Compaction, make_order).await?;
    Ok(steps.journal.read(|log| {
        let Some(step) = log.steps_from(pos).into_iter().next() else { return Written::Nothing };
        let text = step.text();
        match step.stop() {
            Some(Stop::Length | Stop::ContextFull) => Written::Cut,
            // Prose before a call announces the call, and is no summary.
            Some(Stop::ToolCalls | Stop::Pause) => Written::Nothing,
            _ if text.is_empty() => Written::Nothing,
            _ => Written::Summary(text),
        }
    }))
}

/// The model of the `compaction` agent, if that names one of its own.
fn other_summariser(steps: &Steps<'_>) -> Result<Option<Target>, Error> {
    let config = &steps.lineup.config;
    let Some(name) = config.agent("compaction").and_then(|agent| agent.model.as_ref()) else {
        return Ok(None);
    };
    let model = models::parse(name)?;
    if model == *steps.lineup.model() {
        return Ok(None);
    }
    Ok(Some(models::resolve(config, &model)?))
}

fn order_from_transcript<'a>(
    log: &Log,
    target: &'a Target,
    room: u64,
    instruction: &str,
    must_be_shorter: bool,
) -> Order<'a> {
    let mut blocks = transcript(log, Preface::default(), room);
    blocks.push(instruction.to_owned());
    if must_be_shorter {
        blocks.push(SHORTER.to_owned());
    }
    let size = blocks.iter().map(|text| estimate_tokens(text)).sum();
    let messages = [Message::User(blocks.into_iter().map(|text| Input::Text(text.into())).collect())];
    let system = "You are a coding agent, the executor. The quoted entries are your own conversation so far.";
    let request = Request { cache: Cache::Off, ..Request::new(&target.model, system, &messages) };
    Order::new(target, &request, Role::Compaction, size)
}

/// The to-do list, unless all of it is done. The model has no tool that reads it.
fn open_todos(log: &Log) -> String {
    let todos = project::todos(log);
    if todos.iter().all(|todo| matches!(todo.status.as_str(), "completed" | "cancelled")) {
        return String::new();
    }
    let lines: Vec<String> =
        todos.iter().map(|todo| format!("- [{}] {}", todo.status, todo.content)).collect();
    quote("your to-do list", &lines.join("\n"))
}
