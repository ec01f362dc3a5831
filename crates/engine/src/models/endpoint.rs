//! The protocol, host and limits of one model's requests.

use std::time::Duration;

use counsel_config::auth::Auth;
use counsel_config::{ProviderOptions, Timeout};
use counsel_provider::catalogue::{Cloud, ModelEntry, Package, Route};
use counsel_provider::credential::chatgpt::State;
use counsel_provider::{Credential, Endpoint, Memory, Quirks, Service, Timeouts, Vendor};
use counsel_session::Protocol;
use secrecy::ExposeSecret;
use url::Url;

use super::access::{self, Access};
use super::address::base_url;
use super::clouds::{azure, bedrock};
use super::error::ModelError;
use super::provider::Provider;

/// A local server is silent while it loads the model and reads the prompt.
const LOCAL_STALL: Duration = Duration::from_secs(300);
/// How the token of a Claude subscription starts.
const SUBSCRIPTION_TOKEN: &str = "sk-ant-oat";

pub(super) fn of(
    provider: &Provider<'_>,
    model: &ModelEntry,
    wire_id: &str,
    auth: &Auth,
) -> Result<Endpoint, ModelError> {
    let (id, options) = (provider.id, provider.options());
    let npm = model.provider.npm.as_deref().unwrap_or(provider.npm());
    let package = Package::named(npm).ok_or_else(|| ModelError::protocol(id, npm))?;
    let (credential, access) = access::credential(provider, auth);
    if access == Access::Missing {
        return Err(access::missing(provider, auth));
    }
    let url = base_url(provider, &model.provider, &package)?;

    let mut endpoint = Endpoint::new(id, protocol(provider, &model.provider, &package, &url), url);
    endpoint.host.service = service(provider, &package, &endpoint.host.base_url)?;
    endpoint.host.credential = credential;
    let headers = options.headers.iter().chain(&model.headers);
    endpoint.host.headers =
        headers.map(|(name, value)| (name.to_ascii_lowercase(), value.as_str().into())).collect();
    check_login(&endpoint, &access)?;

    let vendor = match (&endpoint.host.service, endpoint.protocol) {
        _ if access == Access::Plan => Some(Vendor::ChatGpt),
        (Service::Vertex, Protocol::Messages) => Some(Vendor::VertexClaude),
        _ => package.vendor,
    };
    endpoint.quirks = vendor.map_or(endpoint.quirks, Quirks::of);
    switch(&mut endpoint.quirks, options);
    endpoint.timeouts = timeouts(options, endpoint.timeouts, provider.is_local());
    endpoint.native_advisor = options.native_advisor.unwrap_or(false);
    let refusals = provider.config.environment.cache_dir().join("refusals");
    endpoint.memory = Memory::new(&refusals, &endpoint.host.base_url, wire_id);
    Ok(endpoint)
}

fn protocol(provider: &Provider<'_>, route: &Route, package: &Package, url: &Url) -> Protocol {
    let azure_wants_chat = package.cloud == Some(Cloud::Azure)
        && (provider.options().use_completion_urls == Some(true) || azure::is_by_deployment(provider));
    match (package.protocol, route.shape.as_deref()) {
        (Protocol::Responses, Some("completions")) => Protocol::Chat,
        (Protocol::Responses, _) if azure_wants_chat => Protocol::Chat,
        (Protocol::Chat, Some("responses")) => Protocol::Responses,
        // Google's compatible API lies under its own.
        (Protocol::Gemini, _) if url.path().trim_end_matches('/').ends_with("/openai") => Protocol::Chat,
        (protocol, _) => protocol,
    }
}

fn service(provider: &Provider<'_>, package: &Package, url: &Url) -> Result<Service, ModelError> {
    Ok(match provider.cloud {
        Some(Cloud::Azure) => Service::Azure {
            by_deployment: package.cloud == Some(Cloud::Azure) && azure::is_by_deployment(provider),
        },
        Some(Cloud::Bedrock) => {
            let is_mantle = match url.domain() {
                Some(domain) if domain.contains("bedrock-") => domain.contains("bedrock-mantle"),
                _ => package.protocol == Protocol::Responses,
            };
            let signed_as = if is_mantle { "bedrock-mantle" } else { "bedrock" };
            Service::Bedrock { region: bedrock::region(provider)?, signed_as }
        }
        Some(Cloud::Vertex) => Service::Vertex,
        None if matches!(provider.id, "opencode" | "opencode-go") || url.domain() == Some("opencode.ai") => {
            Service::Zen
        }
        None => Service::Plain,
    })
}

/// Refuses a login that has lapsed, or that is not counsel's to use.
fn check_login(endpoint: &Endpoint, access: &Access) -> Result<(), ModelError> {
    match &endpoint.host.credential {
        Some(Credential::ChatGpt(login)) if login.state() == State::Lapsed => Err(ModelError::new(
            "the ChatGPT sign-in has lapsed",
            "run `counsel auth login chatgpt`, or `counsel auth logout chatgpt` to use an API key",
        )),
        Some(Credential::Key(secret) | Credential::Bearer(secret))
            if endpoint.is_anthropics_own() && secret.expose_secret().starts_with(SUBSCRIPTION_TOKEN) =>
        {
            Err(ModelError::new(
                format!(
                    "{access} holds the token of a Claude subscription, which Anthropic forbids other programs to use"
                ),
                "remove it, and use an API key",
            ))
        }
        _ => Ok(()),
    }
}

fn timeouts(options: &ProviderOptions, usual: Timeouts, local: bool) -> Timeouts {
    let stall = if local { Some(LOCAL_STALL) } else { usual.chunk };
    let chunk = options.chunk_timeout.map_or(stall, Timeout::duration);
    let header = options.header_timeout.map_or(chunk, Timeout::duration);
    // Silence that the user allows is not cut short as a want of content.
    let content = match (options.timeout, usual.content, chunk) {
        (None, Some(content), Some(chunk)) => Some(content.max(chunk.saturating_mul(2))),
        _ => None,
    };
    Timeouts { header, chunk, content, total: options.timeout.and_then(Timeout::duration) }
}

fn switch(quirks: &mut Quirks, options: &ProviderOptions) {
    for (quirk, chosen) in [
        (&mut quirks.cache_key, options.set_cache_key),
        (&mut quirks.include_usage, options.include_usage),
        (&mut quirks.max_completion_tokens, options.max_completion_tokens),
        (&mut quirks.developer_role, options.developer_role),
        (&mut quirks.reasoning_effort, options.send_reasoning_effort),
    ] {
        *quirk = chosen.unwrap_or(*quirk);
    }
}
