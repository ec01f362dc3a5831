//! Amazon Bedrock's Converse.

use std::collections::HashSet;

use serde_json::Value;

use super::{Refusals, is_identifier};
use crate::json::{list, text};

const MOST_CACHE_POINTS: usize = 4;

pub fn converse(body: &Value) -> Vec<String> {
    let mut refusals = Refusals::default();
    let (tools, messages) = (list(&body["toolConfig"]["tools"]), list(&body["messages"]));
    refusals.when(messages.is_empty(), "A conversation must start with a user message.");
    refusals.check_tool_names(tools.iter().map(|tool| text(&tool["toolSpec"]["name"])));

    let mut seen = HashSet::new();
    let mut waiting = Vec::new();
    let mut cache_points = count(list(&body["system"]), "cachePoint");
    for (message, role) in messages.iter().zip(["user", "assistant"].into_iter().cycle()) {
        let blocks = list(&message["content"]);
        refusals
            .when(message["role"] != role, "A conversation must alternate between user and assistant roles.");
        refusals.when(blocks.is_empty(), "The content field in the Message object is empty.");
        refusals.when(
            blocks.iter().any(|block| block["text"].as_str().is_some_and(|text| text.trim().is_empty())),
            "The text field in the ContentBlock object is blank.",
        );
        refusals.when(
            ids(blocks, "toolResult") != waiting,
            "Expected toolResult blocks for the toolUse blocks before.",
        );
        refusals.when(
            blocks.iter().take(waiting.len()).any(|block| block.get("toolResult").is_none()),
            "toolResult blocks must come first.",
        );
        waiting = ids(blocks, "toolUse");
        refusals.when(!waiting.is_empty() && tools.is_empty(), "The toolConfig field must be defined.");
        for id in &waiting {
            refusals.when(
                !is_identifier(id) || id.len() > 64 || !seen.insert(*id),
                format_args!("bad toolUseId {id:?}"),
            );
        }
        cache_points += count(blocks, "cachePoint");
    }
    refusals.when(!waiting.is_empty(), "Expected toolResult blocks for the last toolUse blocks.");
    refusals
        .when(cache_points > MOST_CACHE_POINTS, "A maximum of 4 blocks with cache_control may be provided.");
    refusals.0
}

fn ids<'a>(blocks: &'a [Value], kind: &str) -> Vec<&'a str> {
    blocks.iter().filter_map(|block| block.get(kind)).map(|block| text(&block["toolUseId"])).collect()
}

fn count(blocks: &[Value], kind: &str) -> usize {
    blocks.iter().filter(|block| block.get(kind).is_some()).count()
}
