//! The protocol, address, key and limits of one model's requests.

use std::time::Duration;

use counsel_config::auth::Auth;
use counsel_config::{ProviderOptions, Timeout};
use counsel_provider::catalogue::{ModelEntry, protocol_of};
use counsel_provider::{Endpoint, Quirks, Timeouts, Vendor};
use url::Url;

use super::provider::{Access, Provider, remarks};
use super::{ModelError, http_url};

/// A local server is silent while it loads the model and reads the prompt.
const LOCAL_STALL: Duration = Duration::from_secs(300);

pub(super) fn of(provider: &Provider<'_>, model: &ModelEntry, auth: &Auth) -> Result<Endpoint, ModelError> {
    let id = provider.id;
    let npm = model.provider.npm.as_deref().unwrap_or(provider.npm());
    let (protocol, vendor) = protocol_of(npm).ok_or_else(|| ModelError::protocol(id, npm))?;
    let mut endpoint = Endpoint::new(id, protocol, base_url(provider, model, vendor)?);
    endpoint.quirks = vendor.map_or(endpoint.quirks, Quirks::of);

    let (credential, access) = provider.credential(auth);
    if access == Access::Missing {
        return Err(ModelError::no_key(id, provider.variables(), &remarks(auth, [id])));
    }
    endpoint.credential = credential;

    let defaults = ProviderOptions::default();
    let options = provider.configured.map_or(&defaults, |configured| &configured.options);
    let headers = options.headers.iter().chain(&model.headers);
    endpoint.headers =
        headers.map(|(name, value)| (name.to_ascii_lowercase(), value.as_str().into())).collect();
    endpoint.timeouts = timeouts(options, endpoint.timeouts, provider.listed.local);
    endpoint.native_advisor = options.native_advisor.unwrap_or(false);
    switch(&mut endpoint.quirks, options);
    Ok(endpoint)
}

fn base_url(provider: &Provider<'_>, model: &ModelEntry, vendor: Option<Vendor>) -> Result<Url, ModelError> {
    let id = provider.id;
    let variable = match id {
        "anthropic" => "ANTHROPIC_BASE_URL",
        "openai" => "OPENAI_BASE_URL",
        _ => "",
    };
    let (option, api) = (format!("provider.{id}.options.baseURL"), format!("the \"api\" of provider {id}"));
    let sources = [
        (provider.configured.and_then(|it| it.options.base_url.as_deref()), option.as_str()),
        (model.provider.api.as_deref(), &api),
        (provider.configured.and_then(|it| it.api.as_deref()), &api),
        (provider.config.environment.var(variable), variable),
        (provider.listed.api.as_deref().or_else(|| usual_url(provider.npm())), &api),
    ];
    let found = sources.into_iter().find_map(|(text, setting)| Some((text?, setting)));
    let (text, setting) = found.ok_or_else(|| ModelError::no_url(id))?;
    let mut url = http_url(text, setting)?;
    let path = url.path().trim_end_matches('/');
    if setting == "ANTHROPIC_BASE_URL" && !path.ends_with("/v1") {
        // Anthropic's own tools share the variable, and expect it without the version.
        url.set_path(&format!("{path}/v1"));
    } else if vendor == Some(Vendor::Gemini) && path.ends_with("/v1beta") {
        // The address is that of Gemini's own protocol, which the compatible one lies under.
        url.set_path(&format!("{path}/openai"));
    }
    Ok(url)
}

/// A vendor's package knows its address, so config for a second account there need not give it.
fn usual_url(npm: &str) -> Option<&'static str> {
    Some(match npm {
        "@ai-sdk/anthropic" => "https://api.anthropic.com/v1",
        "@ai-sdk/openai" => "https://api.openai.com/v1",
        "@ai-sdk/cerebras" => "https://api.cerebras.ai/v1",
        "@ai-sdk/togetherai" => "https://api.together.xyz/v1",
        "@ai-sdk/deepinfra" => "https://api.deepinfra.com/v1/openai",
        _ => return None,
    })
}

fn timeouts(options: &ProviderOptions, usual: Timeouts, local: bool) -> Timeouts {
    let usual = if local { Some(LOCAL_STALL) } else { usual.chunk };
    let chunk = options.chunk_timeout.map_or(usual, Timeout::duration);
    let header = options.header_timeout.map_or(chunk, Timeout::duration);
    Timeouts { header, chunk, total: options.timeout.and_then(Timeout::duration) }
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
