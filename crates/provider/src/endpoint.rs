//! Where a request goes, and what that server expects.

use std::time::Duration;

use counsel_session::Protocol;
use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};

const ANTHROPIC_HOST: &str = "api.anthropic.com";
/// Shorter secrets are placeholders such as `none`, and masking them would garble ordinary words.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub provider: String,
    pub protocol: Protocol,
    /// Includes the version, as in `https://api.anthropic.com/v1`.
    pub base_url: Url,
    /// A local server needs none.
    pub credential: Option<Credential>,
    /// They replace counsel's own, except `anthropic-beta`, which is added to.
    pub headers: Vec<(String, SecretString)>,
    pub timeouts: Timeouts,
    /// The user vouches that this gateway passes Anthropic's advisor through.
    pub native_advisor: bool,
    pub quirks: Quirks,
}

#[derive(Clone, Debug)]
pub enum Credential {
    Key(SecretString),
    /// Differs from a key on Anthropic Messages only.
    Bearer(SecretString),
}

/// `None` waits without end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// Until the response starts.
    pub header: Option<Duration>,
    /// Since the response's last byte.
    pub chunk: Option<Duration>,
    /// For the whole exchange.
    pub total: Option<Duration>,
}

impl Timeouts {
    /// Only Messages sends pings. Elsewhere a model can think in silence for minutes, and a retry is billed.
    pub fn usual(protocol: Protocol) -> Self {
        let stall = Some(Duration::from_secs(if protocol == Protocol::Messages { 90 } else { 300 }));
        Self { header: stall, chunk: stall, total: None }
    }
}

/// Why a route cannot carry Anthropic's advisor. The text completes a sentence such as "... because".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoNativeAdvisor {
    #[error("provider \"{0}\" does not speak Anthropic Messages")]
    Protocol(String),
    #[error("provider \"{0}\" uses a bearer token, and the native advisor needs an API key")]
    Bearer(String),
    #[error(
        "the base URL of provider \"{0}\" is not Anthropic's own (if it passes the advisor through, set \
         provider.{0}.options.nativeAdvisor to true)"
    )]
    Gateway(String),
}

impl Endpoint {
    /// With no credential, and the quirks that the provider's id or host suggests.
    pub fn new(provider: impl Into<String>, protocol: Protocol, base_url: Url) -> Self {
        let provider = provider.into();
        let quirks = Quirks::of(Vendor::recognise(&provider, &base_url));
        let (credential, headers, timeouts) = (None, Vec::new(), Timeouts::usual(protocol));
        Self { provider, protocol, base_url, credential, headers, timeouts, native_advisor: false, quirks }
    }

    /// Whether the route accepts the native advisor's tool and blocks.
    pub fn accepts_advice_blocks(&self) -> Result<(), NoNativeAdvisor> {
        let reason = if self.protocol != Protocol::Messages {
            NoNativeAdvisor::Protocol
        } else if matches!(self.credential, Some(Credential::Bearer(_))) {
            NoNativeAdvisor::Bearer
        } else if !self.native_advisor && self.base_url.host_str() != Some(ANTHROPIC_HOST) {
            NoNativeAdvisor::Gateway
        } else {
            return Ok(());
        };
        Err(reason(self.provider.clone()))
    }

    /// Keeps the base URL's query, which some gateways need.
    pub(crate) fn url(&self) -> Url {
        let path = match self.protocol {
            Protocol::Messages => "messages",
            Protocol::Chat => "chat/completions",
            Protocol::Responses => "responses",
        };
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        url
    }

    /// Hides whatever a server may echo of the credential, the headers and the URL's own secrets.
    pub(crate) fn mask(&self, text: &str) -> String {
        let credential = self.credential.iter().map(|(Credential::Key(it) | Credential::Bearer(it))| it);
        let headers = self.headers.iter().filter(|(name, _)| !name.starts_with("anthropic-"));
        let query = self.base_url.query().into_iter().flat_map(|query| query.split(['&', '=']));
        credential
            .chain(headers.map(|(_, value)| value))
            .filter_map(|secret| secret.expose_secret().split_whitespace().last())
            .chain(self.base_url.password())
            .chain(query)
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A service whose Chat Completions differ from the common form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    OpenAi,
    OpenRouter,
    DeepSeek,
    Gemini,
    Mistral,
    Xai,
    Other,
}

impl Vendor {
    fn recognise(provider: &str, url: &Url) -> Self {
        let known = [
            (Self::OpenAi, "openai", "api.openai.com"),
            (Self::OpenRouter, "openrouter", "openrouter.ai"),
            (Self::DeepSeek, "deepseek", "api.deepseek.com"),
            (Self::Gemini, "google", "generativelanguage.googleapis.com"),
            (Self::Mistral, "mistral", "api.mistral.ai"),
            (Self::Xai, "xai", "api.x.ai"),
        ];
        let by_host = known.iter().find(|(.., host)| url.host_str() == Some(host));
        let found = by_host.or_else(|| known.iter().find(|(_, id, _)| provider == *id));
        found.map_or(Self::Other, |(vendor, ..)| *vendor)
    }
}

/// The parts of a request that OpenAI-compatible servers disagree on.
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
}

impl Quirks {
    pub fn of(vendor: Vendor) -> Self {
        Self {
            vendor,
            max_completion_tokens: vendor == Vendor::OpenAi,
            developer_role: false,
            include_usage: vendor != Vendor::Mistral,
            reasoning_effort: true,
            cache_key: matches!(vendor, Vendor::OpenAi | Vendor::OpenRouter),
        }
    }
}
