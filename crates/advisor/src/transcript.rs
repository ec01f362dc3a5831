//! The session as quoted text for the advisor, fitted to its window.
//!
//! Entries are rendered in log order and never change, and the text is split where earlier consultations
//! took place. Each consultation therefore starts with the blocks of the one before it, and hits its cache.

use std::borrow::Cow;

use counsel_session::conversation::advice_as_text;
use counsel_session::{
    Body, Decision, Log, Meaning, PendingChoice, Pos, Prompt, PromptContent, Subject, ToolStatus,
    estimate_tokens, record,
};

/// The most that `@advisor` reads before it starts to use its tools.
pub const SUBAGENT_TOKENS: u64 = 30_000;
/// The most that one entry takes up in a large window.
const LONGEST_ENTRY: u64 = 12_000;
const GAP: &str = "[Entries are left out here to fit your context window.]\n";

/// Wraps text from elsewhere, which cannot close the wrapper or open another.
pub fn quote(from: &str, text: &str) -> String {
    let mut quoted = format!("<entry from=\"{from}\">\n");
    let mut follows_bracket = false;
    for piece in text.trim_end().split_inclusive('<') {
        let name = piece.trim_start_matches(['/', ' ']).get(.."entry".len());
        if follows_bracket && name.is_some_and(|name| name.eq_ignore_ascii_case("entry")) {
            quoted.push('\\');
        }
        quoted.push_str(piece);
        follows_bracket = true;
    }
    quoted + "\n</entry>\n"
}

/// Keeps the start and the end of a text that is longer than about `tokens`.
pub fn clip(text: &str, tokens: u64) -> Cow<'_, str> {
    let size = estimate_tokens(text);
    if size <= tokens {
        return text.into();
    }
    let half = usize::try_from(text.len() as u64 * tokens / size / 2).unwrap_or(0);
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}\n[{} bytes are left out here.]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

struct Item {
    text: String,
    tokens: u64,
    /// It states the task, so it stays when the middle is left out.
    pinned: bool,
    /// A consultation began right after it.
    ends_block: bool,
}

struct Items {
    items: Vec<Item>,
    room: u64,
    /// The most that one entry takes up.
    longest: u64,
}

impl Items {
    /// One entry takes up at most a `share`th of the room.
    fn new(room: u64, share: u64) -> Self {
        Self { items: Vec::new(), room, longest: LONGEST_ENTRY.min(room / share) }
    }

    fn add(&mut self, from: &str, text: &str, pinned: bool) {
        if !text.trim().is_empty() {
            let text = quote(from, &clip(text, self.longest));
            self.items.push(Item { tokens: estimate_tokens(&text), text, pinned, ends_block: false });
        }
    }

    /// Leaves out the oldest entries a quarter of the room at a time, so that the start rarely moves.
    fn fit(self) -> Vec<String> {
        let total: u64 = self.items.iter().map(|item| item.tokens).sum();
        let mut to_drop = total.saturating_sub(self.room).next_multiple_of((self.room / 4).max(1));
        let mut blocks = vec![String::new()];
        let count = self.items.len();
        for (index, item) in self.items.into_iter().enumerate() {
            let Some(block) = blocks.last_mut() else { break };
            if to_drop > 0 && !item.pinned && index + 1 < count {
                to_drop = to_drop.saturating_sub(item.tokens);
                if !block.ends_with(GAP) {
                    block.push_str(GAP);
                }
                continue;
            }
            block.push_str(&item.text);
            if item.ends_block {
                blocks.push(String::new());
            }
        }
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
    let mut items = Items::new(room, 8);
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
                    items.add("executor's call", &format!("{} {}", call.name, call.input), false)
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
                if let Some(item) = items.items.last_mut() {
                    item.ends_block = true;
                }
            }
            _ => {}
        }
    }
    items.fit()
}

/// What the user said, in prompts and in answers, and nothing that the executor did.
pub fn users_words(log: &Log, room: u64) -> Vec<String> {
    let mut items = Items::new(room, 3);
    let tasks = tasks(log);
    for (pos, body) in log.visible() {
        if let Some((pos, prompt)) = log.entering(pos, body) {
            items.add("user", &spoken(prompt), tasks.contains(&pos));
        } else if let Some(answer) = users_answer(log, body) {
            items.add("question that the user answered", &answer, false);
        }
    }
    items.fit()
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

/// What a compaction that keeps the log from `keep_from` on must not leave to the summary's wording: the
/// task in hand, the latest advice, and the decisions. It takes about `room` tokens.
pub fn carried_over(log: &Log, keep_from: Pos, room: u64) -> String {
    let task = log.last_prompt().filter(|(pos, _)| log.entrance(*pos) < keep_from);
    let mut text = task
        .map(|(_, prompt)| quote("user's latest prompt", &clip(&spoken(prompt), room / 2)))
        .unwrap_or_default();
    let (mut advice, mut settled) = (Vec::new(), String::new());
    for consultation in
        record::consultations_from(log, 0).iter().filter(|it| it.pos < keep_from && !log.is_undone(it.pos))
    {
        match consultation.subject {
            Subject::Decision(decision) => {
                let outcome = crate::decision::outcome(log, decision);
                settled.extend(outcome.map(|outcome| format!("{} {outcome}\n", decision.question)));
            }
            _ if consultation.status() == Some("completed") => advice.extend(consultation.advice()),
            _ => {}
        }
    }
    for advice in &advice[advice.len().saturating_sub(2)..] {
        text.push_str(&quote("advisor", &clip(advice, room / 4)));
    }
    if !settled.is_empty() {
        text.push_str(&quote("decisions", &clip(&settled, room / 4)));
    }
    text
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
    let mut tasks: Vec<Pos> = first.into_iter().chain(log.last_prompt()).map(|(pos, _)| pos).collect();
    tasks.dedup();
    tasks
}

fn spoken(prompt: &Prompt) -> String {
    let parts = prompt.parts.iter().filter_map(|part| match &part.content {
        PromptContent::Text(text) | PromptContent::Synthetic(text) => Some(text.as_str()),
        PromptContent::Subtask { prompt, .. } => Some(prompt),
        PromptContent::Media(_) => Some("[An image or a PDF, which you cannot see.]"),
        PromptContent::Ignored(_) | PromptContent::File { .. } | PromptContent::Compaction { .. } => None,
    });
    parts.collect::<Vec<_>>().join("\n")
}
