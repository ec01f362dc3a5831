//! Thinking, sampling and the output cap, in `generationConfig`.

use serde_json::{Value, json};

use crate::settings::Settings;
use crate::{Options, Request};

pub(crate) fn parameters(request: &Request<'_>) -> (Options, Vec<String>) {
    let model = request.model;
    let mut settings = Settings::new(request);
    if request.max_output.or(model.limits.output).is_some() {
        settings.set("maxOutputTokens", model.output_cap(request.max_output));
    }
    let stated = settings.take("thinkingConfig").filter(|_| !request.thinking_off);
    let mut thinking = stated.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    if let Some(effort) = settings.effort() {
        thinking.retain(|name, _| name == "includeThoughts");
        let (name, value) = depth(&model.wire_id, &effort);
        thinking.insert(name.into(), value);
    }
    if model.capabilities.reasoning
        && !request.thinking_off
        && thinking.get("thinkingBudget") != Some(&json!(0))
    {
        thinking.entry("includeThoughts").or_insert(true.into());
    }
    if !thinking.is_empty() {
        settings.set("thinkingConfig", thinking);
    }
    settings.sampling(true);
    settings.rename(&[("topK", "topK"), ("safetySettings", "safetySettings"), ("labels", "labels")]);
    settings.nest(
        "generationConfig",
        &[
            ("maxOutputTokens", "maxOutputTokens"),
            ("temperature", "temperature"),
            ("top_p", "topP"),
            ("topK", "topK"),
            ("thinkingConfig", "thinkingConfig"),
        ],
    );
    settings.finish(false)
}

/// Gemini 2 takes a budget of tokens, and later models a level.
fn depth(model: &str, effort: &str) -> (&'static str, Value) {
    let (budget, level) = match effort {
        "none" => (0, "minimal"),
        "minimal" => (512, "minimal"),
        "low" => (1024, "low"),
        "medium" => (8192, "medium"),
        _ => (24_576, "high"),
    };
    if model.contains("gemini-2") {
        ("thinkingBudget", budget.into())
    } else {
        ("thinkingLevel", level.into())
    }
}
