//! Effort, usage and the output cap, under the names that the server knows.

use serde_json::json;

use crate::settings::Settings;
use crate::{Options, Quirks, Request, Vendor};

/// Fewer than in most text, so that the estimate errs towards a long prompt.
const BYTES_PER_TOKEN: u64 = 3;

/// `written` is the size of the body so far.
pub(crate) fn parameters(request: &Request<'_>, quirks: Quirks, written: usize) -> (Options, Vec<String>) {
    let mut settings = Settings::new(request);
    if quirks.include_usage {
        settings.set("stream_options", json!({ "include_usage": true }));
    }
    let name = if quirks.max_completion_tokens { "max_completion_tokens" } else { "max_tokens" };
    settings.set(name, output_cap(request, written as u64));
    match (settings.effort().filter(|_| quirks.reasoning_effort), quirks.vendor) {
        (None, _) => {}
        (Some(effort), Vendor::OpenRouter) => settings.set("reasoning", json!({ "effort": effort })),
        (Some(effort), Vendor::DeepSeek) if effort == "none" => {
            settings.set("thinking", json!({ "type": "disabled" }))
        }
        (Some(effort), _) => settings.set("reasoning_effort", effort),
    }
    settings.sampling(true);
    settings.set("prompt_cache_key", request.cache_key.filter(|_| quirks.cache_key));
    settings.rename(&[
        ("textVerbosity", "verbosity"),
        ("serviceTier", "service_tier"),
        ("parallelToolCalls", "parallel_tool_calls"),
        ("promptCacheKey", "prompt_cache_key"),
    ]);
    // OpenAI and Gemini refuse a parameter that they do not know; other servers have many of their own.
    settings.finish(!matches!(quirks.vendor, Vendor::OpenAi | Vendor::Gemini))
}

/// vLLM and others refuse a cap that does not fit in the window beside the prompt. Without one, they give
/// what room there is.
fn output_cap(request: &Request<'_>, written: u64) -> Option<u64> {
    let limits = request.model.limits;
    let cap = request.model.output_cap(request.max_output);
    let fits =
        limits.context.is_none_or(|context| (written / BYTES_PER_TOKEN).saturating_add(cap) <= context);
    (request.max_output.is_some() || (limits.output.is_some() && fits)).then_some(cap)
}
