//! One request to a model, before and after it is encoded.

use bytes::Bytes;
use counsel_session::conversation::Message;
use counsel_session::{NativeAdvisor, ToolSpec};

use crate::{Endpoint, Model, Options};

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

/// A request that no longer borrows the log. A clone shares the bytes.
#[derive(Clone)]
pub struct Encoded {
    pub body: Bytes,
    /// Values for the `anthropic-beta` header.
    pub betas: Vec<&'static str>,
    pub cache: Cache,
    /// One sentence for each option or variant that was left out, for the user to see once.
    pub notices: Vec<String>,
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

    pub fn encode(&self, _endpoint: &Endpoint) -> Encoded {
        Encoded { body: Bytes::new(), betas: Vec::new(), cache: self.cache, notices: Vec::new() }
    }
}
