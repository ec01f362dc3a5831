//! All that a request to one model needs.

use counsel_config::Config;
use counsel_provider::{Endpoint, Model};
use counsel_session::{ModelRef, Protocol};

use super::error::ModelError;
use super::provider::Provider;
use super::saved::saved_keys;
use super::{access, description, endpoint, served};

#[derive(Clone, Debug)]
pub struct Target {
    pub endpoint: Endpoint,
    pub model: Model,
    /// What the user should know before relying on it, such as that a key is billed in place of a subscription.
    pub notice: Option<String>,
}

impl Target {
    /// Where its requests go, with nothing that could be a secret.
    pub fn route(&self) -> String {
        let protocol = match self.endpoint.protocol {
            Protocol::Messages => "Messages",
            Protocol::Chat => "Chat Completions",
            Protocol::Responses => "Responses",
            Protocol::Gemini => "Gemini",
            Protocol::Converse => "Converse",
        };
        format!("{protocol} at {}", self.endpoint.host.base_url.origin().ascii_serialization())
    }
}

/// Reads `provider/model`.
pub fn parse(name: &str) -> Result<ModelRef, ModelError> {
    ModelRef::parse(name).ok_or_else(|| ModelError::name(name))
}

/// Reads the files of keys anew, so a key that was just saved counts. An unknown model id is allowed. A local
/// server is asked for the model's window.
pub fn resolve(config: &Config, reference: &ModelRef) -> Result<Target, ModelError> {
    let id = reference.provider.as_str();
    config.untrusted.check_provider(id)?;
    if !config.allows_provider(id) {
        return Err(ModelError::disabled(id));
    }
    let provider = Provider::find(config, id).ok_or_else(|| ModelError::unknown_provider(id))?;
    let provider = provider.for_model(&reference.id);
    if !provider.offers(&reference.id) {
        return Err(ModelError::excluded(reference));
    }
    let entry = description::entry(&provider, &reference.id);
    let mut model = entry.model(reference.clone());
    let auth = saved_keys(&config.environment);
    let endpoint = endpoint::of(&provider, &entry, &model.wire_id, &auth)?;
    let warning = served::complete(&mut model, &endpoint);
    Ok(Target { endpoint, model, notice: warning.or_else(|| access::login_passed_over(&provider, &auth)) })
}
