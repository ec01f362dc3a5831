//! Turns a request into the bytes of its route's protocol.

use counsel_session::Protocol;
use counsel_session::conversation::{Message, Output};
use serde_json::Value;

use crate::rewrite::OUTPUT_CAPS;
use crate::{
    Encoded, Endpoint, Model, Options, Quirks, Request, Vendor, chat, converse, gemini, messages, responses,
};

/// The most that any model is taken to write, where nothing says.
const UNKNOWN_LIMIT: u64 = 128_000;

impl Request<'_> {
    /// Writes the request in the endpoint's protocol. `messages` must have been made for that route.
    pub fn encode(&self, endpoint: &Endpoint) -> Encoded {
        let quirks = endpoint.quirks;
        let (json, (parameters, notices)) = match endpoint.protocol {
            Protocol::Messages => messages::encode(self, quirks),
            Protocol::Chat => chat::encode(self, quirks),
            Protocol::Responses => responses::encode(self, quirks),
            Protocol::Gemini => gemini::encode(self),
            Protocol::Converse => converse::encode(self),
        };
        let mut betas = Vec::new();
        if endpoint.protocol == Protocol::Messages && self.involves_advisor() {
            betas.push(messages::ADVISOR_BETA);
        }
        let tier = parameters.get("speed").or(parameters.get("service_tier")).and_then(Value::as_str);
        Encoded {
            body: json.finish(&parameters).into(),
            model: self.model.wire_id.clone(),
            betas,
            cache: self.cache,
            notices,
            most_output: most_output(self.model, quirks, &parameters),
            tier: tier.map(str::to_owned),
        }
    }

    fn involves_advisor(&self) -> bool {
        let has_advice = |message: &Message<'_>| match message {
            Message::Assistant(outputs) => outputs.iter().any(|output| matches!(output, Output::Advisor(_))),
            Message::User(_) => false,
        };
        self.native_advisor.is_some() || (self.advice_blocks && self.messages.iter().any(has_advice))
    }
}

/// The cap that is really sent. Where there is none, or thinking is outside it, only the model stops itself.
fn most_output(model: &Model, quirks: Quirks, parameters: &Options) -> u64 {
    let nested = [("generationConfig", "maxOutputTokens"), ("inferenceConfig", "maxTokens")];
    let nested = nested.into_iter().filter_map(|(section, name)| parameters.get(section)?.get(name));
    let caps = OUTPUT_CAPS.into_iter().filter_map(|name| parameters.get(name)).chain(nested);
    let limit = model.limits.output.or(model.limits.context).unwrap_or(UNKNOWN_LIMIT);
    let thinks_past_cap = quirks.vendor == Vendor::Xai || model.wire_id.contains("grok-");
    match caps.filter_map(Value::as_u64).max() {
        Some(cap) if thinks_past_cap => cap.max(limit),
        Some(cap) => cap,
        None => limit,
    }
}
