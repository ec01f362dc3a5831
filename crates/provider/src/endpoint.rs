//! One model's route: its host, the protocol spoken there, and what that server expects.

use std::time::Duration;

use counsel_session::Protocol;
use url::Url;

use crate::{Credential, Host, Memory, Quirks, Service, Vendor};

const ANTHROPIC_HOST: &str = "api.anthropic.com";
/// Far longer than a consultation or a hard problem keeps a model quiet.
const LONGEST_WITHOUT_CONTENT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub provider: String,
    pub protocol: Protocol,
    pub host: Host,
    pub timeouts: Timeouts,
    /// The user vouches that this gateway passes Anthropic's advisor through.
    pub native_advisor: bool,
    pub quirks: Quirks,
    /// What the route has refused before.
    pub memory: Memory,
}

/// `None` waits without end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// Until the response starts.
    pub header: Option<Duration>,
    /// Since the response's last byte.
    pub chunk: Option<Duration>,
    /// Since the response last brought anything but pings.
    pub content: Option<Duration>,
    /// For the whole exchange.
    pub total: Option<Duration>,
}

impl Timeouts {
    /// Only Messages sends pings. Elsewhere a model can think in silence for minutes, and a retry is billed.
    pub fn usual(protocol: Protocol) -> Self {
        let stall = Some(Duration::from_secs(if protocol == Protocol::Messages { 90 } else { 300 }));
        Self { header: stall, chunk: stall, content: Some(LONGEST_WITHOUT_CONTENT), total: None }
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
    #[error("provider \"{0}\" is a cloud that does not offer the native advisor")]
    Cloud(String),
}

impl Endpoint {
    /// With no credential and no memory, and the quirks that the provider's id or host suggests.
    pub fn new(provider: impl Into<String>, protocol: Protocol, base_url: Url) -> Self {
        let provider = provider.into();
        Self {
            quirks: Quirks::of(Vendor::recognise(&provider, &base_url)),
            provider,
            protocol,
            host: Host::new(base_url),
            timeouts: Timeouts::usual(protocol),
            native_advisor: false,
            memory: Memory::default(),
        }
    }

    /// Whether the route accepts the native advisor's tool and blocks.
    pub fn accepts_advice_blocks(&self) -> Result<(), NoNativeAdvisor> {
        let provider = self.provider.clone();
        if self.protocol != Protocol::Messages {
            return Err(NoNativeAdvisor::Protocol(provider));
        }
        if !matches!(self.host.service, Service::Plain | Service::Zen) {
            return Err(NoNativeAdvisor::Cloud(provider));
        }
        if matches!(self.host.credential, Some(Credential::Bearer(_))) {
            return Err(NoNativeAdvisor::Bearer(provider));
        }
        if !self.native_advisor && !self.is_anthropics_own() {
            return Err(NoNativeAdvisor::Gateway(provider));
        }
        Ok(())
    }

    pub fn is_anthropics_own(&self) -> bool {
        self.host.base_url.host_str() == Some(ANTHROPIC_HOST)
    }

    /// The most tools that one request may offer, if the route has a limit.
    pub fn most_tools(&self) -> Option<usize> {
        self.quirks.most_chat_tools.filter(|_| self.protocol == Protocol::Chat)
    }
}
