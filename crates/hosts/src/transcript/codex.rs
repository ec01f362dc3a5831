//! The lines of Codex's transcript.

use serde_json::Value;

use super::row::{Line, Ran, Row, string, text_of};

pub fn row(line: &Line) -> Option<Row> {
    // Other messages in the user's role are context that Codex adds.
    if let Some(item) = completed(line, "UserMessage") {
        return Some(Row::Prompt(text_of(&item["content"])));
    }
    if line.kind != "response_item" {
        return None;
    }
    let item = &line.payload;
    let id = string(&item["call_id"]);
    match item["type"].as_str()? {
        "message" if item["role"] == "assistant" => Some(Row::Said(text_of(&item["content"]))),
        "function_call" => {
            Some(Row::Call { id, name: string(&item["name"]), input: string(&item["arguments"]) })
        }
        "custom_tool_call" => {
            Some(Row::Call { id, name: string(&item["name"]), input: string(&item["input"]) })
        }
        "function_call_output" | "custom_tool_call_output" => {
            Some(Row::Result { id, text: text_of(&item["output"]), is_error: false })
        }
        _ => None,
    }
}

pub fn is_prompt(line: &Line) -> bool {
    completed(line, "UserMessage").is_some()
}

/// It is recorded in code mode too, where the call itself is a script.
pub fn command(line: &Line) -> Option<Ran> {
    let item = completed(line, "CommandExecution")?;
    Some(Ran {
        id: string(&item["id"]),
        command: string(item["command"].as_array()?.last()?),
        output: string(&item["aggregated_output"]),
        exit: item["exit_code"].as_i64(),
    })
}

fn completed<'a>(line: &'a Line, kind: &str) -> Option<&'a Value> {
    let item = &line.payload["item"];
    if line.payload["type"] == "item_completed" && item["type"] == kind { Some(item) } else { None }
}
