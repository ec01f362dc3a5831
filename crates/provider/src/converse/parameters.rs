//! The output cap and sampling in `inferenceConfig`, and thinking in each model's own fields.

use serde_json::json;

use crate::claude::Claude;
use crate::messages::set_thinking_and_cap;
use crate::settings::Settings;
use crate::{Options, Request};

const MODEL_FIELDS: &str = "additionalModelRequestFields";

pub(crate) fn parameters(request: &Request<'_>) -> (Options, Vec<String>) {
    let model = request.model;
    let mut settings = Settings::new(request);
    let is_claude = Claude::parse(&model.wire_id).is_some();
    // OpenCode's option for this provider.
    if let Some(stated) = settings.take("reasoningConfig") {
        if let Some(effort) = stated.get("maxReasoningEffort") {
            settings.give("reasoningEffort", effort.clone());
        }
        if is_claude {
            settings.give("thinking", stated);
        }
    }
    if is_claude {
        set_thinking_and_cap(&mut settings, request);
    } else {
        if request.max_output.or(model.limits.output).is_some() {
            settings.set("max_tokens", model.output_cap(request.max_output));
        }
        set_effort(&mut settings, request);
        settings.sampling(true);
    }
    settings.nest(
        "inferenceConfig",
        &[("max_tokens", "maxTokens"), ("temperature", "temperature"), ("top_p", "topP")],
    );
    settings.nest(MODEL_FIELDS, &[("thinking", "thinking"), ("output_config", "output_config")]);
    settings.rename(&[(MODEL_FIELDS, MODEL_FIELDS), ("guardrailConfig", "guardrailConfig")]);
    settings.finish(false)
}

fn set_effort(settings: &mut Settings<'_>, request: &Request<'_>) {
    let Some(effort) = settings.effort() else { return };
    if !request.model.wire_id.contains("amazon.nova") {
        settings.set(MODEL_FIELDS, json!({ "reasoning_effort": effort }));
    } else if !request.thinking_off && effort != "none" {
        settings.set(
            MODEL_FIELDS,
            json!({ "reasoningConfig": { "type": "enabled", "maxReasoningEffort": effort } }),
        );
    }
}
