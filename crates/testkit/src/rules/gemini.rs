//! Gemini's own protocol.

use serde_json::Value;

use super::Refusals;
use crate::json::{list, text};

pub fn gemini(body: &Value) -> Vec<String> {
    let mut refusals = Refusals::default();
    let contents = list(&body["contents"]);
    refusals.when(
        contents.first().is_none_or(|first| first["role"] != "user"),
        "contents must start with the user",
    );
    refusals.check_tool_names(
        list(&body["tools"][0]["functionDeclarations"]).iter().map(|tool| text(&tool["name"])),
    );

    let mut waiting = Vec::new();
    let mut last_role = "";
    for content in contents {
        let (role, parts) = (text(&content["role"]), list(&content["parts"]));
        refusals.when(!matches!(role, "user" | "model"), "Please use a valid role: user, model.");
        refusals.when(role == "model" && last_role == "model", "a model's turn must follow the user's");
        refusals.when(parts.is_empty(), "contents.parts must not be empty");
        refusals.when(
            named(parts, "functionResponse") != waiting,
            "the function response parts must match the function call parts of the turn before",
        );
        for part in parts {
            refusals.when(
                part["text"] == "" && part["thoughtSignature"].is_null(),
                "a text part must not be empty",
            );
            let result = part.get("functionResponse");
            refusals
                .when(result.is_some_and(|it| !it["response"].is_object()), "a 'response' must be an object");
        }
        let first_call = parts.iter().find(|part| part.get("functionCall").is_some());
        refusals.when(
            first_call.is_some_and(|call| text(&call["thoughtSignature"]).is_empty()),
            "Function call is missing a thought_signature",
        );
        waiting = named(parts, "functionCall");
        last_role = role;
    }
    refusals.when(!waiting.is_empty(), "a function call must be followed by its response");
    refusals.0
}

/// The name and id of each call, or of each result.
fn named<'a>(parts: &'a [Value], kind: &str) -> Vec<(&'a str, &'a str)> {
    parts.iter().filter_map(|part| part.get(kind)).map(|it| (text(&it["name"]), text(&it["id"]))).collect()
}
