//! A session's messages, with each subagent inside the call that started it.

use std::collections::HashMap;

use counsel_api::conversation::{asked, requests};
use counsel_api::format::{between, counted, duration};
use counsel_api::{Export, Message, MessageWithParts, Millis, Part, PartKind, ToolPart, pasted};
use jiff::Timestamp;

use super::html::Html;
use super::steps::{Step, steps};
use super::{advice, cost, round, tool};

/// The subagents that no call has shown yet.
type Children<'a> = HashMap<&'a str, &'a Export>;

/// The messages that no undo hides.
pub fn standing(export: &Export) -> &[MessageWithParts] {
    export.info.standing(&export.messages)
}

/// `prefix` starts the number of each step: for a subagent, it is that of the call which ran it.
pub fn write(html: &mut Html, export: &Export, prefix: &str) {
    let mut children = export.children.iter().map(|child| (child.info.id.as_str(), child)).collect();
    for (number, messages) in (1..).zip(requests(standing(export))) {
        html.element("article", "turn", |html| {
            request(html, &format!("{prefix}{number}"), messages, &mut children)
        });
    }
    if let undone @ 1.. = export.messages.len() - standing(export).len() {
        html.leaf("p", "divider", &format!("{} left out", counted(undone, "undone message")));
    }
}

fn request(html: &mut Html, number: &str, messages: &[MessageWithParts], children: &mut Children) {
    if let Some(MessageWithParts { info: Message::User(info), parts }) = messages.first() {
        numbered(html, number, info.time.created, |html| prompt(html, parts, asked(messages)));
    }
    for (index, (time, step)) in (1..).zip(steps(messages)) {
        let number = format!("{number}.{index}");
        numbered(html, &number, time, |html| match step {
            Step::Answer(text) => _ = html.markdown(text),
            Step::Note(text) => _ = html.leaf("p", "note", text),
            Step::Summary(text) => aside(html, "The conversation was compacted to this summary", text),
            Step::Thinking(text) => aside(html, "Thinking", text),
            Step::Retry => _ = html.leaf("p", "divider", "The user had it try again"),
            Step::File(file) => tool::attachment(html, file),
            Step::Call(part) => call(html, &number, part, children),
            Step::Advice(consultation, rebuttal) => advice::write(html, &consultation, &rebuttal),
            Step::Round(moment, part) => round::write(html, &moment, part),
            Step::Failure(error) if error.data.cap.is_some() => {
                _ = html.leaf("p", "divider", &error.to_string())
            }
            Step::Failure(error) if error.is_abort() => _ = html.leaf("p", "divider", "Interrupted"),
            Step::Failure(error) => _ = html.leaf("p", "error", &format!("Error: {error}")),
        });
    }
    receipt(html, messages);
}

/// Puts a number, which links to itself, and a time beside the content.
fn numbered(html: &mut Html, number: &str, time: Millis, content: impl FnOnce(&mut Html)) {
    let time = Timestamp::from_millisecond(time).map(|time| time.strftime("%H:%M:%S").to_string());
    html.markup("<div class=\"step\" id=\"").text(number).markup("\">");
    html.element("div", "margin", |html| {
        html.link("number", number, number).leaf("time", "", &time.unwrap_or_default());
    });
    html.element("div", "", content).markup("</div>\n");
}

fn call(html: &mut Html, number: &str, call: &ToolPart, children: &mut Children) {
    let Some(child) = call.subagent().and_then(|id| children.remove(id)) else {
        return tool::write(html, call);
    };
    let summary = |html: &mut Html| {
        tool::ending(tool::name(html, call), call);
        let agent = child.info.agent.as_ref().map(|agent| format!("@{agent}"));
        html.facts([agent.unwrap_or_default(), cost(child.info.cost, child.info.partial)]);
    };
    let is_takeover = call.consultation().is_some();
    html.fold("tool whole subagent", is_takeover, summary, |html| write(html, child, &format!("{number}.")));
}

/// What the user typed and attached. Text that counsel added, such as a file's content, is left out.
fn prompt(html: &mut Html, parts: &[Part], asked: Option<String>) {
    let mut texts = Vec::new();
    for part in parts {
        match &part.kind {
            PartKind::Text(text) if !text.synthetic => texts.push(pasted::unmarked(&text.text)),
            PartKind::Subtask { agent, prompt, .. } => texts.push(format!("@{agent} {prompt}")),
            _ => {}
        }
    }
    // A command is not in the prompt as it was typed.
    if texts.len() <= 1 {
        texts = vec![pasted::unmarked(&asked.unwrap_or_default())];
    }
    html.element("div", "prompt", |html| {
        for text in texts {
            html.leaf("p", "", text.trim());
        }
        for part in parts {
            if let PartKind::File(file) = &part.kind {
                tool::attachment(html, file);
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
