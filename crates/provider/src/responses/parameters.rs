//! The members of a Responses request besides its tools and its input.

use serde_json::{Value, json};

use crate::settings::Settings;
use crate::{Options, Quirks, Request, Vendor};

/// The API refuses a smaller cap.
const LEAST_OUTPUT: u64 = 16;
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

pub(crate) fn parameters(request: &Request<'_>, quirks: Quirks) -> (Options, Vec<String>) {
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
