//! Anthropic Messages.

use std::collections::HashSet;

use serde_json::Value;

use super::claude::Claude;
use super::{Refusals, blocks, content, is_identifier, signature};
use crate::json::{list, text};

pub const ADVISOR_BETA: &str = "advisor-tool-2026-03-01";
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";
const ADVISOR_TOOL: &str = "advisor_20260301";
const VERSION_WITHOUT_SAMPLING: &str = "2026-10-21";

/// What decides about a Messages request besides its body.
#[derive(Clone, Copy, Debug)]
pub struct Endpoint<'a> {
    /// The `anthropic-version` header.
    pub version: &'a str,
    /// The `anthropic-beta` header.
    pub betas: &'a str,
    /// False for a gateway that does not know the tool, and for a bearer token.
    pub knows_advisor: bool,
}

impl Endpoint<'_> {
    fn has(&self, beta: &str) -> bool {
        self.betas.split(',').any(|sent| sent.trim() == beta)
    }
}

type History<'a> = [(&'a str, Value)];

pub fn messages(body: &Value, endpoint: Endpoint<'_>) -> Vec<String> {
    let mut refusals = Refusals::default();
    let history = blocks(body);
    let model = Claude::parse(text(&body["model"]));
    shape(body, &history, &mut refusals);
    tools(body, &mut refusals);
    client_calls(&history, &mut refusals);
    server_calls(body, &history, model, &mut refusals);
    advisor(body, &history, model, endpoint, &mut refusals);
    parameters(body, model, endpoint, &mut refusals);
    cache_marks(body, &mut refusals);
    let drops_stale = body["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block";
    signature::check(
        body,
        &history,
        model.is_some_and(Claude::binds_thinking) && !drops_stale,
        &mut refusals,
    );
    refusals.0
}

pub(crate) fn advisor_tool(body: &Value) -> Option<&Value> {
    list(&body["tools"]).iter().find(|tool| tool["type"] == ADVISOR_TOOL)
}

pub(crate) fn pending_calls(body: &Value) -> Vec<String> {
    let mut pending = Vec::new();
    for block in list(&body["messages"]).iter().flat_map(|message| list(&message["content"])) {
        if block["type"] == "server_tool_use" {
            pending.push(text(&block["id"]).to_owned());
        }
        pending.retain(|id| block["tool_use_id"] != *id);
    }
    pending
}

fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

fn shape(body: &Value, history: &History<'_>, refusals: &mut Refusals) {
    let messages = list(&body["messages"]);
    refusals.when(text(&body["model"]).is_empty(), "model: Field required");
    refusals.when(body["max_tokens"].as_u64().is_none_or(|cap| cap == 0), "max_tokens: Field required");
    refusals.when(
        history.first().is_none_or(|(role, _)| *role != "user"),
        "the first message must be the user's",
    );
    for (index, message) in messages.iter().enumerate() {
        let is_assistant = message["role"] == "assistant";
        let empty = list(&message["content"]).is_empty() && text(&message["content"]).is_empty();
        refusals.when(
            empty && !(is_assistant && index + 1 == messages.len()),
            format_args!("messages.{index}: all messages must have non-empty content"),
        );
        refusals.when(
            is_assistant && list(&message["content"]).last().is_some_and(is_thinking),
            format_args!("messages.{index}: The final block in an assistant message cannot be `thinking`"),
        );
    }
    let system = content(&body["system"]);
    for block in system.iter().chain(history.iter().map(|(_, block)| block)) {
        let mut with_inner = std::iter::once(block).chain(list(&block["content"]));
        refusals.when(
            with_inner.any(|block| block["type"] == "text" && text(&block["text"]).trim().is_empty()),
            "text content blocks must contain non-whitespace text",
        );
        if block["type"] == "tool_result" && block["is_error"] == true {
            let inner = content(&block["content"]);
            let (empty, only_text) = (
                inner.iter().all(|part| part["text"] == ""),
                inner.iter().all(|part| part["type"] == "text"),
            );
            refusals.when(empty, "content cannot be empty if `is_error` is true");
            refusals.when(!only_text, "all content must be type `text` if `is_error` is true");
        }
    }
    if let Some(("assistant", block)) = history.last() {
        refusals.when(
            text(&block["text"]).ends_with(char::is_whitespace),
            "final assistant content cannot end with trailing whitespace",
        );
    }
}

fn tools(body: &Value, refusals: &mut Refusals) {
    let tools = list(&body["tools"]);
    refusals.check_tool_names(tools.iter().map(|tool| text(&tool["name"])));
    for tool in tools.iter().filter(|tool| matches!(text(&tool["type"]), "" | "custom")) {
        let schema = &tool["input_schema"];
        refusals.when(schema["type"] != "object", "input_schema.type: Input should be 'object'");
        refusals.when(
            ["oneOf", "allOf", "anyOf"].iter().any(|key| schema.get(key).is_some()),
            "input_schema does not support oneOf, allOf, or anyOf at the top level",
        );
    }
}

fn client_calls(history: &History<'_>, refusals: &mut Refusals) {
    fn unanswered(waiting: &mut Vec<&str>, refusals: &mut Refusals) {
        for id in waiting.drain(..) {
            let message = "`tool_use` ids were found without `tool_result` blocks immediately after";
            refusals.when(true, format_args!("{message}: {id}"));
        }
    }
    let (mut seen, mut waiting) = (HashSet::new(), Vec::new());
    let mut previous_role = "user";
    for (role, block) in history {
        let kind = text(&block["type"]);
        if *role == "user" && kind == "tool_result" {
            let id = text(&block["tool_use_id"]);
            refusals.when(
                !waiting.contains(&id),
                format_args!("unexpected `tool_use_id` found in `tool_result` blocks: {id}"),
            );
            waiting.retain(|call| *call != id);
        } else if *role == "user" || previous_role == "user" {
            unanswered(&mut waiting, refusals);
        }
        if kind == "tool_use" {
            let id = text(&block["id"]);
            refusals.when(!seen.insert(id), format_args!("`tool_use` ids must be unique: {id}"));
            refusals.when(!is_identifier(id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
            refusals.when(!block["input"].is_object(), "tool_use.input: Input should be a valid dictionary");
            waiting.push(id);
        }
        previous_role = role;
    }
    unanswered(&mut waiting, refusals);
}

fn server_calls(body: &Value, history: &History<'_>, model: Option<Claude>, refusals: &mut Refusals) {
    let mut pending: Vec<(&str, &str)> = Vec::new();
    for (role, block) in history {
        let kind = text(&block["type"]);
        if kind == "server_tool_use" {
            let id = text(&block["id"]);
            refusals.when(
                !id.strip_prefix("srvtoolu_").is_some_and(|rest| is_identifier(rest) && !rest.contains('-')),
                "server_tool_use.id: String should match pattern '^srvtoolu_[a-zA-Z0-9_]+$'",
            );
            pending.push((id, text(&block["name"])));
        } else if kind.ends_with("_tool_result") {
            let id = text(&block["tool_use_id"]);
            refusals.when(
                pending.iter().all(|(call, _)| *call != id),
                format_args!("unexpected `tool_use_id` found in `{kind}` blocks: {id}"),
            );
            pending.retain(|(call, _)| *call != id);
        } else if *role == "user" && kind != "tool_result" {
            for (id, name) in pending.drain(..) {
                let missing = format!("a corresponding `{name}_tool_result` block");
                refusals
                    .when(true, format_args!("`{name}` tool use with id `{id}` was found without {missing}"));
            }
        }
    }
    for (id, name) in &pending {
        refusals.when(
            list(&body["tools"]).iter().all(|tool| tool["name"] != *name || tool["type"].is_null()),
            format_args!("`{name}` tool use with id `{id}` is pending, but no `{name}` tool was provided"),
        );
    }
    let prefilled = pending.is_empty() && history.last().is_some_and(|(role, _)| *role == "assistant");
    refusals.when(
        prefilled && model.is_none_or(|model| model.is_at_least(46)),
        "This model does not support assistant message prefill. The conversation must end with a user message.",
    );
}

fn advisor(
    body: &Value,
    history: &History<'_>,
    model: Option<Claude>,
    endpoint: Endpoint<'_>,
    refusals: &mut Refusals,
) {
    let tool = advisor_tool(body);
    let is_call = |block: &Value| block["type"] == "server_tool_use" && block["name"] == "advisor";
    if tool.is_none() && !history.iter().any(|(_, block)| is_call(block)) {
        return;
    }
    refusals.when(
        !endpoint.knows_advisor,
        format_args!("Input tag '{ADVISOR_TOOL}' found using 'type' does not match any of the expected tags"),
    );
    refusals.when(!endpoint.has(ADVISOR_BETA), "the advisor tool and its blocks need the beta header");
    let Some(tool) = tool else { return };
    let (id, executor) = (text(&tool["model"]), text(&body["model"]));
    let advisor = Claude::parse(id);
    refusals.when(tool["name"] != "advisor" || id.is_empty(), "the advisor tool needs its name and a model");
    refusals.when(
        model.zip(advisor).is_some_and(|(model, advisor)| model.refuses_advisor(advisor)),
        format_args!("'{id}' cannot be used as an advisor when the request model is '{executor}'"),
    );
    let most = advisor.map_or(u64::MAX, Claude::output_limit);
    refusals.when(
        tool["max_tokens"].as_u64().is_some_and(|cap| !(1024..=most).contains(&cap)),
        "the advisor's max_tokens is out of range",
    );
    let caching = &tool["caching"];
    refusals.when(
        !caching.is_null()
            && (caching["type"] != "ephemeral" || !matches!(text(&caching["ttl"]), "5m" | "1h")),
        "the advisor's caching must be ephemeral, for 5m or 1h",
    );
}

fn parameters(body: &Value, model: Option<Claude>, endpoint: Endpoint<'_>, refusals: &mut Refusals) {
    let thinking = &body["thinking"];
    let (mode, effort) = (text(&thinking["type"]), text(&body["output_config"]["effort"]));
    let no_sampling =
        endpoint.version >= VERSION_WITHOUT_SAMPLING || model.is_some_and(|m| m.is_at_least(47));
    for name in ["temperature", "top_p", "top_k"] {
        refusals.when(
            no_sampling && body.get(name).is_some(),
            format_args!("`{name}` is deprecated for this model"),
        );
    }
    refusals.when(
        thinking.get("block_binding").is_some() && !endpoint.has(BINDING_BETA),
        "block_binding: Extra inputs are not permitted",
    );
    let budgets = 1024..body["max_tokens"].as_u64().unwrap_or(0);
    refusals.when(
        mode == "enabled"
            && !thinking["budget_tokens"].as_u64().is_some_and(|budget| budgets.contains(&budget)),
        "thinking.budget_tokens must be at least 1024 and below max_tokens",
    );
    refusals.when(
        matches!(text(&body["tool_choice"]["type"]), "tool" | "any")
            && (mode == "enabled" || model.is_some_and(Claude::refuses_forced_tools)),
        "tool_choice: type \"tool\" and \"any\" are not supported for this model.",
    );
    let Some(model) = model else { return };
    refusals.when(budgets.end > model.output_limit(), "max_tokens is above the model's output limit");
    refusals.when(
        !mode.is_empty() && !model.accepts_thinking(mode, effort),
        format_args!("\"thinking.type.{mode}\" is not supported for this model"),
    );
    refusals.when(
        !effort.is_empty() && !model.accepts_effort(effort),
        format_args!("This model does not support effort level '{effort}'."),
    );
}

fn cache_marks(body: &Value, refusals: &mut Refusals) {
    let in_messages = list(&body["messages"]).iter().flat_map(|message| list(&message["content"]));
    let in_messages = in_messages.flat_map(|block| list(&block["content"]).iter().chain([block]));
    let in_order = list(&body["tools"]).iter().chain(list(&body["system"])).chain(in_messages).chain([body]);
    let marked: Vec<&Value> = in_order.filter(|block| !block["cache_control"].is_null()).collect();
    refusals.when(
        marked.len() > 4,
        format_args!("A maximum of 4 blocks with cache_control may be provided. Found {}.", marked.len()),
    );
    refusals.when(marked.iter().copied().any(is_thinking), "a `thinking` block cannot carry cache_control");
    refusals.when(
        !marked.is_sorted_by_key(|block| block["cache_control"]["ttl"] != "1h"),
        "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
    );
}
