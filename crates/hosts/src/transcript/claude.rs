//! The lines of Claude Code's transcript.

use serde_json::Value;

use super::row::{Line, Row, is_notice, string, text_of};

pub fn rows(line: &Line) -> Vec<Row> {
    let content = &line.message["content"];
    let blocks = content.as_array().map(Vec::as_slice).unwrap_or_default();
    match line.kind.as_str() {
        "user" if line.is_compact_summary == true => vec![Row::Said(text_of(content))],
        "user" if line.is_meta == true => Vec::new(),
        "user" => blocks.iter().filter_map(result).chain(prompt(content)).collect(),
        "assistant" => blocks.iter().filter_map(response).collect(),
        "attachment" if line.attachment["type"] == "queued_command" => {
            Vec::from_iter(prompt(&line.attachment["prompt"]))
        }
        _ => Vec::new(),
    }
}

fn prompt(content: &Value) -> Option<Row> {
    let mut texts: Vec<&str> = match content {
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        other => Vec::from_iter(other.as_str()),
    };
    texts.retain(|text| !is_notice(text));
    if texts.is_empty() { None } else { Some(Row::Prompt(texts.join("\n"))) }
}

fn result(block: &Value) -> Option<Row> {
    if block["type"] != "tool_result" {
        return None;
    }
    Some(Row::Result {
        id: string(&block["tool_use_id"]),
        text: text_of(&block["content"]),
        is_error: block["is_error"] == true,
    })
}

fn response(block: &Value) -> Option<Row> {
    match block["type"].as_str()? {
        "text" => Some(Row::Said(string(&block["text"]))),
        "tool_use" => Some(Row::Call {
            id: string(&block["id"]),
            name: string(&block["name"]),
            input: block["input"].to_string(),
        }),
        _ => None,
    }
}
