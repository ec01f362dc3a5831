//! One request to a model, before and after it is encoded.

use bytes::Bytes;
use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{NativeAdvisor, Protocol, Tokens, ToolSpec};

use crate::{Endpoint, Model, Options, Quirks, Vendor, chat, messages, responses};

/// Start from [`Request::new`], and set the rest with struct update syntax.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub model: &'a Model,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub native_advisor: Option<&'a NativeAdvisor>,
    /// The route accepts native advice. Its beta is asked for only if a tool or block needs it.
    pub advice_blocks: bool,
    pub messages: &'a [Message<'a>],
    pub variant: Option<&'a str>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    /// The agent's options, which beat the model's and yield to the variant's.
    pub options: Option<&'a Options>,
    /// Thinking counts towards it. See [`Model::output_cap`].
    pub max_output: Option<u64>,
    pub cache: Cache,
    /// The same for all requests that share a prefix, such as the session's id.
    pub cache_key: Option<&'a str>,
    /// Think as little as the model allows, whatever the options say.
    pub thinking_off: bool,
}

/// How long the provider should keep the prompt, where that has to be asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cache {
    Off,
    #[default]
    FiveMinutes,
    OneHour,
}

impl Cache {
    /// The member that marks the end of a cached prefix.
    pub(crate) fn control(self) -> Option<&'static str> {
        match self {
            Self::Off => None,
            Self::FiveMinutes => Some(r#""cache_control":{"type":"ephemeral"}"#),
            Self::OneHour => Some(r#""cache_control":{"type":"ephemeral","ttl":"1h"}"#),
        }
    }

    /// `count` tokens written to a cache of this length.
    pub(crate) fn written(self, count: u64) -> Tokens {
        match self {
            Self::OneHour => Tokens { cache_write_1h: count, ..Tokens::default() },
            _ => Tokens { cache_write: count, ..Tokens::default() },
        }
    }
}

/// A request that no longer borrows the log. A clone shares the bytes.
#[derive(Clone)]
pub struct Encoded {
    pub body: Bytes,
    /// Values for the `anthropic-beta` header.
    pub betas: Vec<&'static str>,
    pub cache: Cache,
    /// One sentence for each option or variant that was left out, for the user to see once.
    pub notices: Vec<String>,
    /// The most output tokens, thinking included, that the request can be billed for.
    pub most_output: u64,
}

impl<'a> Request<'a> {
    /// With no tools, the model's own settings and the five-minute cache.
    pub fn new(model: &'a Model, system: &'a str, messages: &'a [Message<'a>]) -> Self {
        Self {
            model,
            system,
            tools: &[],
            native_advisor: None,
            advice_blocks: false,
            messages,
            variant: None,
            temperature: None,
            top_p: None,
            options: None,
            max_output: None,
            cache: Cache::default(),
            cache_key: None,
            thinking_off: false,
        }
    }

    /// Writes the request in the endpoint's protocol. `messages` must have been made for that route.
    pub fn encode(&self, endpoint: &Endpoint) -> Encoded {
        let mut betas = Vec::new();
        let (json, (parameters, notices)) = match endpoint.protocol {
            Protocol::Messages => {
                betas.extend(self.involves_advisor().then_some(messages::ADVISOR_BETA));
                messages::encode(self)
            }
            Protocol::Chat => chat::encode(self, endpoint.quirks),
            Protocol::Responses => responses::encode(self, endpoint.quirks),
        };
        let most_output = most_output(self.model, endpoint.quirks, &parameters);
        Encoded { body: json.finish(&parameters).into(), betas, cache: self.cache, notices, most_output }
    }

    fn involves_advisor(&self) -> bool {
        let has_advice = |message: &Message<'_>| matches!(message, Message::Assistant(outputs) if outputs.iter().any(|it| matches!(it, Output::Advisor(_))));
        self.native_advisor.is_some() || (self.advice_blocks && self.messages.iter().any(has_advice))
    }

    pub(crate) fn offered_tools(&self) -> &'a [ToolSpec] {
        if self.model.capabilities.tools { self.tools } else { &[] }
    }

    /// Enough room for most bodies, so that a long history is not copied as it grows.
    pub(crate) fn capacity(&self) -> usize {
        const ENVELOPE: usize = 200;
        let input = |input: &Input<'_>| match input {
            Input::Text(text) | Input::Result { text, .. } => ENVELOPE + text.len(),
            Input::Media(attachment) => ENVELOPE + attachment.data.len(),
        };
        let output = |output: &Output<'_>| match output {
            Output::Text { text, .. } => ENVELOPE + text.len(),
            Output::Call { native, .. } => ENVELOPE + native.map_or(0, |native| native.get().len()),
            Output::Reasoning { native, .. } | Output::Advisor(native) | Output::Opaque(native) => {
                native.get().len()
            }
        };
        let sizes = self.messages.iter().map(|message| match message {
            Message::User(inputs) => inputs.iter().map(input).sum::<usize>(),
            Message::Assistant(outputs) => outputs.iter().map(output).sum(),
        });
        (self.system.len() + self.tools.len() * 2048 + sizes.sum::<usize>()) / 8 * 9 + 1024
    }
}

/// The cap that is really sent. Where there is none, or thinking is outside it, only the model stops itself.
fn most_output(model: &Model, quirks: Quirks, parameters: &Options) -> u64 {
    const UNKNOWN_LIMIT: u64 = 128_000;
    let names = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
    let cap = names.into_iter().filter_map(|name| parameters.get(name)?.as_u64()).max();
    let limit = model.limits.output.or(model.limits.context).unwrap_or(UNKNOWN_LIMIT);
    match cap {
        Some(cap) if quirks.vendor != Vendor::Xai => cap,
        Some(cap) => cap.max(limit),
        None => limit,
    }
}
