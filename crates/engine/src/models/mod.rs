//! From the name of a model to where it lives and what it can do: the catalogue, config and keys together.

mod description;
mod endpoint;
mod error;
mod listing;
mod provider;
mod secrets;
#[cfg(test)]
mod tests;

use counsel_config::auth::Auth;
use counsel_config::{Config, Environment};
use counsel_provider::catalogue::{self, Catalogue};
use counsel_provider::{Client, Endpoint, Model};
use counsel_session::ModelRef;
use url::Url;

pub use error::ModelError;
pub use listing::{Listing, default_model, list};
pub use provider::Access;
pub use secrets::key_variables;

use self::provider::Provider;

/// All that a request to one model needs.
#[derive(Clone, Debug)]
pub struct Target {
    pub endpoint: Endpoint,
    pub model: Model,
    /// Says that a key is billed where OpenCode would use a subscription.
    pub notice: Option<String>,
}

/// Reads `provider/model`.
pub fn parse(name: &str) -> Result<ModelRef, ModelError> {
    ModelRef::parse(name).ok_or_else(|| ModelError::name(name))
}

/// Reads the files of keys anew, so a key that was just saved counts. An unknown model id is allowed.
pub fn resolve(config: &Config, reference: &ModelRef) -> Result<Target, ModelError> {
    let id = reference.provider.as_str();
    config.untrusted.check_provider(id)?;
    if !config.allows_provider(id) {
        return Err(ModelError::disabled(id));
    }
    let provider = Provider::find(config, id).ok_or_else(|| ModelError::unknown_provider(id))?;
    if !provider.offers(&reference.id) {
        return Err(ModelError::excluded(reference));
    }
    let entry = description::entry(config, reference);
    let auth = Auth::load(&config.environment);
    let endpoint = endpoint::of(&provider, &entry, &auth)?;
    Ok(Target { endpoint, model: entry.model(reference.clone()), notice: provider.login_passed_over(&auth) })
}

/// A model's prices, limits and capabilities, whether or not it can be used.
pub fn describe(config: &Config, reference: &ModelRef) -> Model {
    description::entry(config, reference).model(reference.clone())
}

/// Downloads the catalogue, and gives the number of its models.
pub async fn refresh(config: &Config) -> Result<usize, ModelError> {
    let given = config.environment.var("OPENCODE_MODELS_URL").unwrap_or(catalogue::DEFAULT_URL);
    let mut url = http_url(given, "OPENCODE_MODELS_URL")?;
    // OpenCode's variable names the site, not the document.
    if !url.path().ends_with(".json") {
        url.set_path(&format!("{}/api.json", url.path().trim_end_matches('/')));
    }
    Ok(catalogue::refresh(&Client::new(), &url, &refreshed_file(&config.environment)).await?)
}

fn refreshed_file(environment: &Environment) -> std::path::PathBuf {
    environment.cache_dir().join("models.json")
}

fn catalogue(config: &Config) -> Catalogue {
    Catalogue { refreshed: Some(refreshed_file(&config.environment)) }
}

/// The error names the setting and not its value, which may hold a secret.
fn http_url(text: &str, setting: &str) -> Result<Url, ModelError> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| ModelError::url(setting))
}
