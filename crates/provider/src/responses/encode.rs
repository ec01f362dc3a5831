//! Writes a Responses request.

use counsel_session::conversation::{Input, Message, Output};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::content::{Part, call_name, data_url, pdf_name};
use crate::json::Json;
use crate::settings::Settings;
use crate::{Model, Options, Quirks, Request, Vendor};

/// The API refuses a smaller cap.
const LEAST_OUTPUT: u64 = 16;
/// A ChatGPT plan takes functions only in a group.
const NAMESPACE: &str = "counsel";
const NOT_ON_CHATGPT: [&str; 9] = [
    "max_output_tokens",
    "temperature",
    "top_p",
    "metadata",
    "prompt_cache_retention",
    "safety_identifier",
    "truncation",
    "user",
    "previous_response_id",
];

pub(crate) fn encode(request: &Request<'_>, quirks: Quirks) -> (Json, (Options, Vec<String>)) {
    let mut json = Json::object(request.capacity());
    json.member("model", &request.model.wire_id).member("stream", &true);
    let is_grouped = quirks.vendor == Vendor::ChatGpt;
    if !request.offered_tools().is_empty() {
        json.next(r#""tools":["#);
        if is_grouped {
            json.next(r#"{"type":"namespace""#).member("name", NAMESPACE);
            json.member("description", "Tools for working on the user's project.").next(r#""tools":["#);
        }
        for tool in request.offered_tools() {
            json.next(r#"{"type":"function""#)
                .member("name", &tool.name)
                .member("description", &tool.description);
            json.member("parameters", &tool.parameters).member("strict", &false).raw("}");
        }
        json.raw(if is_grouped { "]}]" } else { "]" });
    }
    if !request.system.trim().is_empty() {
        json.member("instructions", request.system);
    }
    json.next(r#""input":["#);
    for message in request.messages {
        match message {
            Message::User(inputs) => user(&mut json, inputs, request.model),
            Message::Assistant(outputs) => assistant(&mut json, outputs, is_grouped),
        }
    }
    json.raw("]");
    (json, parameters(request, quirks))
}

fn user(json: &mut Json, inputs: &[Input<'_>], model: &Model) {
    for input in inputs {
        if let Input::Result { id, text, .. } = input {
            json.next(r#"{"type":"function_call_output","call_id":"#)
                .value(id)
                .member("output", text)
                .raw("}");
        }
    }
    let mut parts = inputs.iter().flat_map(|input| Part::beside_results(input, model)).peekable();
    if parts.peek().is_none() {
        return;
    }
    json.next(r#"{"role":"user","content":["#);
    for part in parts {
        match part {
            Part::Text(text) => json.next(r#"{"type":"input_text","text":"#).value(&text),
            Part::Image(file) => json.next(r#"{"type":"input_image","image_url":"#).value(&data_url(file)),
            Part::Pdf(file) => {
                json.next(r#"{"type":"input_file""#).member("filename", pdf_name(file));
                json.member("file_data", &data_url(file))
            }
        };
        json.raw("}");
    }
    json.raw("]}");
}

/// The server checks that a response's items come back together, so they go either all as they came, or
/// all without their ids and reasoning.
fn assistant(json: &mut Json, outputs: &[Output<'_>], is_grouped: bool) {
    let intact = outputs.iter().all(|output| native(output).is_some());
    for output in outputs {
        match (native(output).filter(|_| intact), output) {
            (Some(item), _) => json.next(item.get()),
            (None, Output::Text { text, .. }) => {
                json.next(r#"{"type":"message","role":"assistant","content":[{"type":"output_text","text":"#);
                json.value(text).raw("}]}")
            }
            (None, Output::Call { id, call, .. }) => {
                json.next(r#"{"type":"function_call""#)
                    .member("call_id", id)
                    .member("name", &call_name(call));
                if is_grouped {
                    json.member("namespace", NAMESPACE);
                }
                json.member("arguments", &call.input.to_string()).raw("}")
            }
            (None, _) => continue,
        };
    }
}

fn native<'a>(output: &Output<'a>) -> Option<&'a RawValue> {
    match *output {
        Output::Text { native, .. } | Output::Call { native, .. } => native,
        Output::Reasoning { native, .. } | Output::Advisor(native) | Output::Opaque(native) => Some(native),
    }
}

fn parameters(request: &Request<'_>, quirks: Quirks) -> (Options, Vec<String>) {
    let model = request.model;
    let mut settings = Settings::new(request);
    if settings.take("store") == Some(Value::Bool(true)) {
        settings.notice("is always asked with store: false, since the session is kept here");
    }
    settings.set("store", false);
    if request.max_output.or(model.limits.output).is_some() {
        settings.set("max_output_tokens", model.output_cap(request.max_output).max(LEAST_OUTPUT));
    }
    let effort = settings.effort().filter(|_| quirks.reasoning_effort);
    let summary = settings.take("reasoningSummary").unwrap_or_else(|| "auto".into());
    let mut include = settings.take("include").and_then(|list| list.as_array().cloned()).unwrap_or_default();
    if let Some(effort) = &effort {
        settings.set("reasoning", json!({ "effort": effort }));
    }
    if (model.capabilities.reasoning || effort.is_some())
        && effort.as_deref() != Some("none")
        && summary != false
    {
        settings.set("reasoning", json!({ "summary": summary }));
    }
    // A model that the catalogue does not know may reason too.
    let encrypted = Value::from("reasoning.encrypted_content");
    if (model.capabilities.reasoning || model.family.is_none()) && !include.contains(&encrypted) {
        include.push(encrypted);
    }
    settings.set("include", Some(include).filter(|include| !include.is_empty()));
    let verbosity = settings.take("textVerbosity");
    settings.set("text", verbosity.map(|verbosity| json!({ "verbosity": verbosity })));
    settings.sampling(true);
    settings.set("prompt_cache_key", request.cache_key.filter(|_| quirks.cache_key));
    settings.rename(&[
        ("serviceTier", "service_tier"),
        ("parallelToolCalls", "parallel_tool_calls"),
        ("promptCacheKey", "prompt_cache_key"),
        ("promptCacheRetention", "prompt_cache_retention"),
        ("safetyIdentifier", "safety_identifier"),
        ("metadata", "metadata"),
    ]);
    let (mut parameters, notices) = settings.finish(false);
    if quirks.vendor == Vendor::ChatGpt {
        parameters.retain(|name, _| !NOT_ON_CHATGPT.contains(&name.as_str()));
    }
    (parameters, notices)
}
