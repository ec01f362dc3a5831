//! The session as quoted text for the advisor, fitted to its window.
//!
//! Entries are rendered in log order and never change, and the text is split where earlier consultations
//! took place. Each consultation therefore starts with the blocks of the one before it, and hits its cache.

use counsel_session::conversation::advice_as_text;
use counsel_session::{
    Body, Decision, Log, Meaning, PendingChoice, Pos, Prompt, PromptContent, ToolStatus, estimate_tokens,
};

pub use crate::quoting::{clip, quote};

/// The most that `@advisor` reads before it starts to use its tools.
pub const SUBAGENT_TOKENS: u64 = 30_000;
/// The most that one entry takes up when not all of them fit.
const LONGEST_ENTRY: u64 = 12_000;
const GAP: &str = "[Entries are left out here to fit your context window.]\n";

struct Item {
    from: &'static str,
    text: String,
    /// It states the task, so it stays when the middle is left out.
    pinned: bool,
    /// A consultation began right after it.
    ends_block: bool,
}

#[derive(Default)]
struct Items(Vec<Item>);

impl Items {
    fn add(&mut self, from: &'static str, text: &str, pinned: bool) {
        if !text.trim().is_empty() {
            self.0.push(Item { from, text: text.to_owned(), pinned, ends_block: false });
        }
    }

    /// Cuts nothing if all of it fits. Otherwise one entry takes up at most a `share`th of the room, and the oldest
    /// are left out a quarter of the room at a time, so that the start rarely moves.
    fn fit(self, room: u64, share: u64) -> Vec<String> {
        let quoted = |longest: u64| -> Vec<String> {
            self.0.iter().map(|item| quote(item.from, &clip(&item.text, longest))).collect()
        };
        let size = |texts: &[String]| texts.iter().map(|text| estimate_tokens(text)).sum::<u64>();
        let mut texts = quoted(u64::MAX);
        if size(&texts) > room {
            texts = quoted(LONGEST_ENTRY.min(room / share));
        }
        let mut to_drop = size(&texts).saturating_sub(room).next_multiple_of((room / 4).max(1));
        let mut blocks = Vec::new();
        let mut block = String::new();
        for (index, (item, text)) in self.0.iter().zip(&texts).enumerate() {
            if to_drop > 0 && !item.pinned && index + 1 < texts.len() {
                to_drop = to_drop.saturating_sub(estimate_tokens(text));
                if !block.ends_with(GAP) {
                    block.push_str(GAP);
                }
                continue;
            }
            block.push_str(text);
            if item.ends_block {
                blocks.push(std::mem::take(&mut block));
            }
        }
        blocks.push(block);
        blocks.retain(|block| !block.is_empty());
        blocks
    }
}

/// What a transcript starts with that is not in its log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preface<'a> {
    /// The project's.
    pub instructions: &'a str,
    /// For a subagent, whose prompts another model wrote: the [`users_task`] of the root session.
    pub users_task: Option<&'a str>,
}

/// What the executor has seen and done, in about `room` tokens.
pub fn transcript(log: &Log, preface: Preface<'_>, room: u64) -> Vec<String> {
    let mut items = Items::default();
    items.add("project instructions", preface.instructions, true);
    items.add("user", preface.users_task.unwrap_or_default(), true);
    let prompter = if preface.users_task.is_some() { "delegating agent" } else { "user" };
    let compaction = log.compaction().map(|(_, compaction)| compaction);
    let from = compaction.map_or(0, |compaction| compaction.keep_from);
    let tasks = tasks(log);
    for prompt in tasks.iter().filter(|&&pos| log.entrance(pos) < from).filter_map(|&pos| log.prompt(pos)) {
        items.add(prompter, &spoken(prompt), true);
    }
    items.add("summary of earlier work", compaction.map_or("", |compaction| &compaction.summary), true);

    let hidden: Vec<Pos> =
        log.steps_from(from).iter().filter(|step| !step.replays()).map(|step| step.pos).collect();
    for (pos, body) in log.visible_from(from) {
        if let Some((pos, prompt)) = log.entering(pos, body) {
            items.add(prompter, &spoken(prompt), tasks.contains(&pos));
        }
        match body {
            Body::Block(logged) if !hidden.contains(&logged.step) => match &logged.block.meaning {
                Meaning::Text(text) => items.add("executor", text, false),
                Meaning::ToolCall(call) => {
                    let from =
                        if is_the_users(log, logged.step) { "user's own call" } else { "executor's call" };
                    items.add(from, &format!("{} {}", call.name, call.input), false)
                }
                Meaning::Advice { advice, .. } => items.add("advisor", &advice_as_text(advice), false),
                _ => {}
            },
            Body::ToolEnd(end) => {
                let name = log.call(end.call).map_or("tool", |call| &call.name);
                let from = if end.status == ToolStatus::Completed { "tool result" } else { "tool error" };
                items.add(from, &format!("{name}: {}", end.output), false);
            }
            Body::Reminder(reminder) => items.add("counsel", &reminder.text, false),
            Body::ConsultStart(_) => {
                if let Some(item) = items.0.last_mut() {
                    item.ends_block = true;
                }
            }
            _ => {}
        }
    }
    items.fit(room, 8)
}

/// Whether the user made the step's calls, as with `!command`. An imported step has no protocol either, but its
/// prompt was typed.
fn is_the_users(log: &Log, step: Pos) -> bool {
    let Some(start) = log.step_start(step) else { return false };
    start.protocol.is_none() && log.prompt(start.prompt).is_some_and(|prompt| prompt.typed().is_empty())
}

/// The project's instructions and what the user said, in prompts and in answers, and nothing that the executor did.
pub fn users_words(log: &Log, instructions: &str, room: u64) -> Vec<String> {
    let mut items = Items::default();
    items.add("project instructions", instructions, true);
    let tasks = tasks(log);
    for (pos, body) in log.visible() {
        if let Some((pos, prompt)) = log.entering(pos, body) {
            items.add("user", &spoken(prompt), tasks.contains(&pos));
        } else if let Some(answer) = users_answer(log, body) {
            items.add("question that the user answered", &answer, false);
        }
    }
    items.fit(room, 3)
}

/// Whether [`users_words`] has grown since `from`.
pub(crate) fn user_has_spoken(log: &Log, from: Pos) -> bool {
    log.visible_from(from)
        .any(|(pos, body)| log.entering(pos, body).is_some() || users_answer(log, body).is_some())
}

/// The user's answer to a decision or to the `question` tool, after what they were asked.
fn users_answer(log: &Log, body: &Body) -> Option<String> {
    match body {
        Body::Answer(answer) => {
            let Body::Ask(ask) = log.body(answer.ask)? else { return None };
            let PendingChoice::Decision { decision, .. } = &ask.matter else { return None };
            Some(format!("{}\nThe user's answer: {}", decision.question, answer.text.as_ref()?))
        }
        Body::ToolEnd(end) if end.status == ToolStatus::Completed => {
            (log.call(end.call)?.name == "question").then(|| end.output.clone())
        }
        _ => None,
    }
}

/// The session's first prompt and its latest, as one text.
pub fn users_task(log: &Log) -> String {
    tasks(log).into_iter().filter_map(|pos| log.prompt(pos)).map(spoken).collect::<Vec<_>>().join("\n\n")
}

/// The question and its options, with nothing that shows which one the executor prefers.
pub fn blind(decision: &Decision) -> String {
    let mut options: Vec<_> = decision.options.iter().collect();
    options.sort_by_key(|option| option.label.to_lowercase());
    let mut text = format!("Question: {}\n", decision.question);
    if let Some(context) = &decision.context {
        text.push_str(&format!("Context: {context}\n"));
    }
    text.push_str("Options:\n");
    for option in options {
        let description = option.description.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
        text.push_str(&format!("- {}{description}\n", option.label));
    }
    text
}

/// The session's first prompt and its latest.
fn tasks(log: &Log) -> Vec<Pos> {
    let first = log.visible().find_map(|(pos, body)| log.entering(pos, body));
    let mut tasks: Vec<Pos> = first.into_iter().chain(log.last_task()).map(|(pos, _)| pos).collect();
    tasks.dedup();
    tasks
}

pub(crate) fn spoken(prompt: &Prompt) -> String {
    let parts = prompt.parts.iter().filter_map(|part| match &part.content {
        PromptContent::Text(text) | PromptContent::Synthetic(text) => Some(text.as_str()),
        PromptContent::Subtask { prompt, .. } => Some(prompt),
        PromptContent::Media(_) => Some("[An image or a PDF, which you cannot see.]"),
        PromptContent::Ignored(_) | PromptContent::File { .. } | PromptContent::Compaction { .. } => None,
    });
    parts.collect::<Vec<_>>().join("\n")
}
