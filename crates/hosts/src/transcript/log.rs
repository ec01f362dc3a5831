//! Rows as the entries of a log, which is what the advisor is shown a session from.

use std::collections::HashMap;

use counsel_session::{
    Block, Body, Delivery, Ending, Entry, Log, LoggedBlock, Meaning, ModelRef, Pos, Prompt, PromptContent,
    PromptPart, Purpose, StepEnd, StepStart, Stop, Tokens, ToolCall, ToolEnd, ToolStatus,
};
use serde_json::Value;

use super::row::Row;

pub fn write(rows: impl IntoIterator<Item = Row>) -> Log {
    let mut log = Log::default();
    let mut prompt = 0;
    let mut calls = HashMap::new();
    for row in rows {
        match row {
            Row::Prompt(text) => prompt = push(&mut log, Body::Prompt(prompt_of(text))),
            Row::Said(text) => {
                add_step(&mut log, prompt, Meaning::Text(text), Stop::Done);
            }
            Row::Call { id, name, input } => {
                let input = serde_json::from_str(&input).unwrap_or(Value::String(input));
                let call = ToolCall { id: id.clone(), name, input, malformed: None };
                calls.insert(id, add_step(&mut log, prompt, Meaning::ToolCall(call), Stop::ToolCalls));
            }
            Row::Result { id, text, is_error } => {
                let Some(call) = calls.remove(&id) else { continue };
                let status = if is_error { ToolStatus::Failed } else { ToolStatus::Completed };
                push(&mut log, Body::ToolEnd(ToolEnd::new(call, status, text)));
            }
        }
    }
    log
}

fn push(log: &mut Log, body: Body) -> Pos {
    log.push(Entry { time: 0, body })
}

fn prompt_of(text: String) -> Prompt {
    Prompt {
        message_id: String::new(),
        parts: vec![PromptPart { id: String::new(), content: PromptContent::Text(text) }],
        agent: String::new(),
        model: ModelRef::default(),
        variant: None,
        system: None,
        tools: Vec::new(),
        delivery: Delivery::Now,
    }
}

/// A step of one block, whose place is returned.
fn add_step(log: &mut Log, prompt: Pos, meaning: Meaning, stop: Stop) -> Pos {
    let start = StepStart {
        id: String::new(),
        message_id: String::new(),
        prompt,
        agent: String::new(),
        model: ModelRef::default(),
        variant: None,
        protocol: None,
        purpose: Purpose::Work,
    };
    let step = push(log, Body::StepStart(start));
    let block = push(
        log,
        Body::Block(LoggedBlock { id: String::new(), step, started: 0, block: Block::plain(meaning) }),
    );
    let ending = Ending::Finished(stop);
    push(log, Body::StepEnd(StepEnd { id: String::new(), step, ending, tokens: Tokens::default() }));
    block
}
