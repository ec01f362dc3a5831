//! What fills the executor's context.

use counsel_session::compaction::{fixed_tokens, used_tokens};
use counsel_session::conversation::{Input, Message, Output, Route, conversation};
use counsel_session::{Body, Log, Protocol, estimate_tokens};
use indexmap::IndexMap;

/// Each kind of content with its tokens, the largest first. The sum is what the provider last counted, and the
/// shares are estimated.
pub fn context(log: &Log) -> Vec<(String, u64)> {
    let Some(context) = log.context() else { return Vec::new() };
    let system = estimate_tokens(&context.system);
    let mut kinds = IndexMap::from([
        ("System text and instructions".to_owned(), system),
        (format!("Definitions of {} tools", context.tools.len()), fixed_tokens(context) - system),
    ]);
    let mut add =
        |kind: &str, text: &str| *kinds.entry(kind.to_owned()).or_default() += estimate_tokens(text);
    for message in conversation(log, route(log, context.advice_blocks)) {
        match message {
            Message::User(inputs) => {
                for input in inputs {
                    match input {
                        Input::Text(text) => add("Prompts, attached text and summaries", &text),
                        Input::Result { name, text, .. } => add(&format!("Results of {name}"), &text),
                        Input::Media(_) => {}
                    }
                }
            }
            Message::Assistant(outputs) => {
                for output in outputs {
                    match output {
                        Output::Text { text, .. } => add("Answers", &text),
                        Output::Reasoning { text, .. } => add("Thinking", text),
                        Output::Call { call, .. } => add("Calls and edits", &call.input.to_string()),
                        Output::Advisor(block) | Output::Opaque(block) => add("Advice", block.get()),
                    }
                }
            }
        }
    }
    let scale = used_tokens(log) as f64 / kinds.values().sum::<u64>().max(1) as f64;
    let mut shares: Vec<_> =
        kinds.into_iter().map(|(kind, size)| (kind, (size as f64 * scale) as u64)).collect();
    shares.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    shares
}

/// That of the latest request.
fn route(log: &Log, advice_blocks: bool) -> Route<'_> {
    let last = log.visible().rev().find_map(|(_, body)| match body {
        Body::StepStart(step) => Some((step.model.provider.as_str(), step.model.id.as_str(), step.protocol?)),
        _ => None,
    });
    let (provider, model, protocol) = last.unwrap_or(("", "", Protocol::Chat));
    Route { provider, model, protocol, advice_blocks, resumes: false }
}
