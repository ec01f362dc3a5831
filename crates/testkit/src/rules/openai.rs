//! Chat Completions, with the demands of DeepSeek and Gemini, and Responses.

use std::collections::HashSet;

use serde_json::Value;

use super::Refusals;
use crate::json::{list, text};

pub fn chat(body: &Value) -> Vec<String> {
    let mut refusals = Refusals::default();
    let (tools, messages) = (list(&body["tools"]), list(&body["messages"]));
    refusals.when(messages.is_empty(), "'messages' must not be empty");
    refusals.when(body["tools"].is_array() && tools.is_empty(), "'tools' must not be an empty array");
    refusals.when(tools.iter().any(|tool| tool["type"] != "function"), "every tool must be a 'function'");
    refusals.check_tool_names(tools.iter().map(|tool| text(&tool["function"]["name"])));

    let mut waiting: Vec<&str> = Vec::new();
    for message in messages.iter().chain([&Value::Null]) {
        if message["role"] == "tool" {
            let id = text(&message["tool_call_id"]);
            refusals.when(
                !waiting.contains(&id),
                "a 'tool' message must respond to a preceding 'tool_calls' entry",
            );
            waiting.retain(|call| *call != id);
            continue;
        }
        refusals.when(
            !waiting.is_empty(),
            "An assistant message with 'tool_calls' must be followed by tool messages responding to each \
             'tool_call_id'",
        );
        waiting = list(&message["tool_calls"]).iter().map(|call| text(&call["id"])).collect();
        if message["role"] == "assistant" {
            chat_assistant(body, message, &mut refusals);
        }
    }
    refusals.0
}

fn chat_assistant(body: &Value, message: &Value, refusals: &mut Refusals) {
    let (model, calls) = (text(&body["model"]), list(&message["tool_calls"]));
    refusals.when(message["tool_calls"].is_array() && calls.is_empty(), "'tool_calls' must not be empty");
    refusals.when(
        message["content"].is_null() && calls.is_empty(),
        "an assistant message needs content or calls",
    );
    for call in calls {
        refusals
            .when(!(1..=40).contains(&text(&call["id"]).len()), "a call's 'id' must have 1 to 40 characters");
        refusals.when(!call["function"]["arguments"].is_string(), "a call's 'arguments' must be a string");
    }
    let thinks = model.contains("deepseek") && body["thinking"]["type"] != "disabled";
    refusals.when(
        thinks && body["tools"].is_array() && !message["reasoning_content"].is_string(),
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
    );
    let unsigned = |call: &Value| text(&call["extra_content"]["google"]["thought_signature"]).is_empty();
    refusals.when(
        model.starts_with("gemini") && calls.first().is_some_and(unsigned),
        "Function call is missing a thought_signature",
    );
}

pub fn responses(body: &Value) -> Vec<String> {
    let mut refusals = Refusals::default();
    let (tools, items) = (list(&body["tools"]), list(&body["input"]));
    refusals.when(items.is_empty(), "'input' must not be empty");
    refusals.check_tool_names(tools.iter().map(|tool| text(&tool["name"])));

    let (mut ids, mut waiting) = (HashSet::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        let (kind, id, call) = (text(&item["type"]), text(&item["id"]), text(&item["call_id"]));
        refusals.when(!id.is_empty() && !ids.insert(id), format_args!("Duplicate item found with id {id}"));
        let stored =
            kind == "item_reference" || (kind == "reasoning" && !item["encrypted_content"].is_string());
        refusals
            .when(stored && body["store"] == false, "Items are not persisted when `store` is set to false.");
        match kind {
            "reasoning" => refusals.when(
                !items.get(index + 1).is_some_and(is_output),
                format_args!(
                    "Item '{id}' of type 'reasoning' was provided without its required following item."
                ),
            ),
            "function_call" => {
                refusals.when(!item["arguments"].is_string(), "a call's 'arguments' must be a string");
                refusals.when(!(1..=64).contains(&call.len()), "'call_id' must have 1 to 64 characters");
                waiting.push(call);
            }
            "function_call_output" => {
                refusals.when(!waiting.contains(&call), format_args!("No tool call found for output {call}"));
                waiting.retain(|open| *open != call);
            }
            _ => {}
        }
    }
    for call in waiting {
        refusals.when(true, format_args!("No tool output found for function call {call}"));
    }
    refusals.0
}

fn is_output(item: &Value) -> bool {
    item["role"] == "assistant" || matches!(text(&item["type"]), "function_call" | "reasoning")
}
