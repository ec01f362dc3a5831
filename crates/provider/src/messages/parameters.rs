//! Thinking, effort and the output cap, each in the form that the model accepts.

use serde_json::{Value, json};

use crate::claude::Claude;
use crate::settings::Settings;
use crate::{Options, Request};

const LEAST_BUDGET: u64 = 1024;
/// Room for the answer after a thinking budget.
const ANSWER: u64 = 4096;

enum Thinking {
    /// Whatever the model does when nothing is said.
    Usual,
    Off,
    Adaptive,
    Budget(u64),
}

pub(crate) fn parameters(request: &Request<'_>) -> (Options, Vec<String>) {
    let mut settings = Settings::new(request);
    set_thinking_and_cap(&mut settings, request);
    settings.rename(&[
        ("inferenceGeo", "inference_geo"),
        ("serviceTier", "service_tier"),
        ("speed", "speed"),
    ]);
    settings.finish(false)
}

/// Sets `max_tokens`, `thinking`, `output_config` and what sampling they allow.
pub(crate) fn set_thinking_and_cap(settings: &mut Settings<'_>, request: &Request<'_>) {
    let claude = Claude::parse(&request.model.wire_id);
    let adaptive = claude.is_some_and(Claude::thinks_adaptively);
    let level = settings.effort();
    let level = if request.thinking_off { Some("none") } else { level.as_deref() };
    let stated = settings.take("thinking").unwrap_or_default();
    let mut effort = settings.take("effort");
    let mut thinking = asked(level, &stated, claude);
    match (&thinking, level) {
        (Thinking::Off, _) if claude.is_some_and(|model| !model.can_stop_thinking()) => {
            (thinking, effort) = (Thinking::Usual, Some("low".into()));
        }
        (Thinking::Off, Some(_)) => effort = None,
        (_, Some(level)) if adaptive => effort = Some(level.replace("minimal", "low").into()),
        _ => {}
    }

    let mut cap = request.model.output_cap(request.max_output);
    if let (Thinking::Budget(budget), None) = (&thinking, request.max_output) {
        cap = request.model.output_cap(Some(cap.max(budget.saturating_add(ANSWER))));
    }
    let thinking = written(&thinking, &stated, claude, cap);
    settings.set("max_tokens", cap);
    settings.sampling(thinking.as_ref().is_none_or(|thinking| thinking["type"] == "disabled"));
    settings.set("thinking", thinking);
    settings.set("output_config", effort.map(|effort| json!({ "effort": effort })));
}

/// An effort level beats the `thinking` option, since that is how a variant says it.
fn asked(level: Option<&str>, stated: &Value, claude: Option<Claude>) -> Thinking {
    let budget = ["budgetTokens", "budget_tokens"].into_iter().find_map(|key| stated[key].as_u64());
    let adaptive = claude.is_some_and(Claude::thinks_adaptively);
    match (level, stated["type"].as_str()) {
        (Some("none"), _) | (None, Some("disabled")) => Thinking::Off,
        (None, None) => Thinking::Usual,
        (None, Some("enabled")) if !claude.is_some_and(Claude::is_strict) => {
            Thinking::Budget(budget.unwrap_or(16_000))
        }
        _ if adaptive => Thinking::Adaptive,
        (None, _) if claude.is_none() => Thinking::Adaptive,
        (Some("minimal" | "low"), _) => Thinking::Budget(4_000),
        (Some("medium"), _) => Thinking::Budget(8_000),
        (Some("xhigh" | "max"), _) => Thinking::Budget(32_000),
        _ => Thinking::Budget(16_000),
    }
}

fn written(thinking: &Thinking, stated: &Value, claude: Option<Claude>, cap: u64) -> Option<Value> {
    let by_default = claude.is_some_and(Claude::thinks_by_default);
    match *thinking {
        Thinking::Off => (by_default || stated["type"] == "disabled").then(|| json!({ "type": "disabled" })),
        Thinking::Usual if !by_default => None,
        Thinking::Usual | Thinking::Adaptive if claude.is_some_and(Claude::is_strict) => {
            Some(json!({ "type": "adaptive", "display": stated["display"].as_str().unwrap_or("summarized") }))
        }
        Thinking::Usual | Thinking::Adaptive => Some(json!({ "type": "adaptive" })),
        Thinking::Budget(budget) => {
            let budget = if budget < cap { budget } else { cap / 2 }.max(LEAST_BUDGET);
            (budget < cap).then(|| json!({ "type": "enabled", "budget_tokens": budget }))
        }
    }
}
