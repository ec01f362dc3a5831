//! A session's messages, with each subagent inside the call that started it.

use std::collections::HashMap;

use counsel_api::format::{between, counted, duration};
use counsel_api::{AssistantMessage, Export, Message, MessageWithParts, Part, PartKind, ToolPart, pasted};

use super::html::Html;
use super::{advice, cost, tool};

struct Conversation<'a> {
    /// Those that no call has shown yet.
    children: HashMap<&'a str, &'a Export>,
    follows_rebuttal: bool,
}

/// The messages that no undo hides.
pub fn standing(export: &Export) -> &[MessageWithParts] {
    export.info.standing(&export.messages)
}

pub fn write(html: &mut Html, export: &Export) {
    let messages = standing(export);
    let children = export.children.iter().map(|child| (child.info.id.as_str(), child)).collect();
    let mut conversation = Conversation { children, follows_rebuttal: false };
    for turn in messages.chunk_by(|_, next| next.info.assistant().is_some()) {
        html.element("article", "turn", |html| conversation.turn(html, turn));
    }
    if let undone @ 1.. = export.messages.len() - messages.len() {
        html.leaf("p", "divider", &format!("{} left out", counted(undone, "undone message")));
    }
}

impl Conversation<'_> {
    fn turn(&mut self, html: &mut Html, messages: &[MessageWithParts]) {
        for message in messages {
            match &message.info {
                Message::User(_) => prompt(html, &message.parts),
                Message::Assistant(info) => self.response(html, info, message),
            }
        }
        receipt(html, messages);
    }

    fn response(&mut self, html: &mut Html, info: &AssistantMessage, message: &MessageWithParts) {
        // counsel's note after a consultation repeats it, for clients that draw no card.
        let repeats = std::mem::replace(&mut self.follows_rebuttal, info.rebuttal)
            || message.calls().any(|call| call.consultation().is_some());
        for part in &message.parts {
            match &part.kind {
                PartKind::Tool(call) if call.consultation().is_some() => self.call(html, call),
                _ if info.is_discarded() => {}
                PartKind::Text(text) | PartKind::Reasoning(text) if text.text.trim().is_empty() => {}
                PartKind::Text(text) if text.ignored && repeats => {}
                PartKind::Text(text) if text.ignored => _ = html.leaf("p", "note", &text.text),
                PartKind::Text(text) if info.summary => aside(html, "Summary", &text.text),
                PartKind::Text(text) if info.rebuttal => {
                    html.element("section", "rebuttal", |html| {
                        html.leaf("h4", "", "The executor's rebuttal").markdown(&text.text);
                    });
                }
                PartKind::Text(text) => _ = html.markdown(&text.text),
                PartKind::Reasoning(text) => aside(html, "Thinking", &text.text),
                PartKind::File(file) => tool::attachment(html, file),
                PartKind::Tool(call) => self.call(html, call),
                _ => {}
            }
        }
        match &info.error {
            Some(error) if error.is_abort() => _ = html.leaf("p", "divider", "Interrupted"),
            Some(error) => _ = html.leaf("p", "error", &format!("Error: {error}")),
            None => {}
        }
    }

    fn call(&mut self, html: &mut Html, call: &ToolPart) {
        if let Some(consultation) = call.consultation() {
            advice::write(html, &consultation);
        } else if let Some(child) = call.subagent().and_then(|id| self.children.remove(id)) {
            let summary = |html: &mut Html| {
                tool::ending(tool::name(html, call), call);
                let agent = child.info.agent.as_ref().map(|agent| format!("@{agent}"));
                html.facts(agent.into_iter().chain([cost(child.info.cost, child.info.partial)]));
            };
            html.fold("tool subagent", false, summary, |html| write(html, child));
        } else {
            tool::write(html, call);
        }
    }
}

/// What the user typed and attached. Text that counsel added, such as a file's content, is left out.
fn prompt(html: &mut Html, parts: &[Part]) {
    if parts.iter().any(|part| matches!(part.kind, PartKind::Compaction { .. })) {
        html.leaf("p", "divider", "The conversation was compacted");
        return;
    }
    html.element("div", "prompt", |html| {
        for part in parts {
            match &part.kind {
                PartKind::Text(text) if !text.synthetic => {
                    _ = html.leaf("p", "", pasted::unmarked(&text.text).trim())
                }
                PartKind::Subtask { agent, prompt, .. } => {
                    _ = html.leaf("p", "", &format!("@{agent} {prompt}"))
                }
                PartKind::File(file) => tool::attachment(html, file),
                _ => {}
            }
        }
    });
}

fn aside(html: &mut Html, name: &str, text: &str) {
    html.fold("aside", false, |html| _ = html.text(name), |html| _ = html.markdown(text));
}

/// Who answered a prompt, how long it took and what it cost. Subagents state their own cost.
fn receipt(html: &mut Html, turn: &[MessageWithParts]) {
    let responses = || turn.iter().filter_map(|message| message.info.assistant());
    let total: f64 = responses().map(|response| response.cost).sum();
    let partial = responses().any(|response| response.partial);
    let (Some(first), Some(last)) = (responses().next(), responses().next_back()) else { return };
    if total == 0.0 && !partial && responses().all(|response| response.tokens.output == 0) {
        return;
    }
    let elapsed = last.time.completed.map(|end| duration(between(first.time.created, end)));
    let model = format!("{}/{}", first.provider_id, first.model_id);
    html.element("p", "receipt", |html| {
        html.facts([first.agent.clone(), model, elapsed.unwrap_or_default(), cost(total, partial)]);
    });
}
