//! One request to a model, before and after it is encoded.

use bytes::Bytes;
use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{NativeAdvisor, ToolSpec};

use crate::{Cache, Model, Options};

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

/// A request that no longer borrows the log. A clone shares the bytes.
#[derive(Clone)]
pub struct Encoded {
    pub body: Bytes,
    /// The model's id on the wire, which some hosts want in the address.
    pub model: String,
    /// Values for the `anthropic-beta` header.
    pub betas: Vec<&'static str>,
    pub cache: Cache,
    /// One sentence for each option or variant that was left out, for the user to see once.
    pub notices: Vec<String>,
    /// The most output tokens, thinking included, that the request can be billed for.
    pub most_output: u64,
    /// The tier of service that it asks for, such as `priority`.
    pub tier: Option<String>,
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
