//! What services that share a protocol disagree on.

use url::Url;

/// The most tools that Groq and OpenAI's Chat Completions take.
const MOST_CHAT_TOOLS: usize = 128;

/// A service that speaks its protocol in a way of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    OpenAi,
    /// OpenAI, under a ChatGPT plan.
    ChatGpt,
    OpenRouter,
    DeepSeek,
    Gemini,
    Groq,
    Mistral,
    /// Claude on Google's cloud.
    VertexClaude,
    Xai,
    Other,
}

/// Each vendor's provider id and host.
const KNOWN: [(Vendor, &str, &str); 7] = [
    (Vendor::OpenAi, "openai", "api.openai.com"),
    (Vendor::OpenRouter, "openrouter", "openrouter.ai"),
    (Vendor::DeepSeek, "deepseek", "api.deepseek.com"),
    (Vendor::Gemini, "google", "generativelanguage.googleapis.com"),
    (Vendor::Groq, "groq", "api.groq.com"),
    (Vendor::Mistral, "mistral", "api.mistral.ai"),
    (Vendor::Xai, "xai", "api.x.ai"),
];

impl Vendor {
    pub(crate) fn recognise(provider: &str, url: &Url) -> Self {
        let by_host = KNOWN.iter().find(|(.., host)| url.host_str() == Some(host));
        let found = by_host.or_else(|| KNOWN.iter().find(|(_, id, _)| provider == *id));
        found.map_or(Self::Other, |(vendor, ..)| *vendor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quirks {
    pub vendor: Vendor,
    /// The output cap is called `max_completion_tokens`, not `max_tokens`.
    pub max_completion_tokens: bool,
    /// System text has the role `developer`.
    pub developer_role: bool,
    /// Usage is asked for with `stream_options`.
    pub include_usage: bool,
    /// An effort level is sent.
    pub reasoning_effort: bool,
    /// `prompt_cache_key` is sent.
    pub cache_key: bool,
    /// The most tools that one request may offer on Chat Completions.
    pub most_chat_tools: Option<usize>,
}

impl Quirks {
    pub fn of(vendor: Vendor) -> Self {
        Self {
            vendor,
            max_completion_tokens: vendor == Vendor::OpenAi,
            developer_role: false,
            include_usage: vendor != Vendor::Mistral,
            reasoning_effort: true,
            cache_key: matches!(vendor, Vendor::OpenAi | Vendor::ChatGpt | Vendor::OpenRouter),
            most_chat_tools: matches!(vendor, Vendor::OpenAi | Vendor::Groq).then_some(MOST_CHAT_TOOLS),
        }
    }
}
