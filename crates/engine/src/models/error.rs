//! Why a model cannot be used.

use counsel_config::ConfigError;
use counsel_provider::catalogue::RefreshError;
use counsel_session::ModelRef;

/// Each displays as the cause, and then a `hint:` line with the next step.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("{0:?} is not a model's full name\nhint: write provider/model, as `counsel models` lists them")]
    Name(String),
    #[error(
        "there is no provider {0:?}\nhint: `counsel models` lists the known ones and `counsel models --refresh` \
         fetches more; your own goes under \"provider\" in opencode.json"
    )]
    UnknownProvider(String),
    #[error("provider {0:?} is switched off\nhint: change enabled_providers or disabled_providers in config")]
    Disabled(String),
    #[error(
        "model {:?} is excluded\nhint: change the whitelist or blacklist of provider {:?} in config",
        .0.id,
        .0.provider
    )]
    Excluded(ModelRef),
    #[error(transparent)]
    Untrusted(#[from] ConfigError),
    #[error(
        "provider {provider:?} needs the package {npm:?}, whose protocol counsel does not speak\nhint: if the \
         service has a compatible API, set its \"npm\" to @ai-sdk/openai-compatible, @ai-sdk/openai or \
         @ai-sdk/anthropic"
    )]
    Protocol { provider: String, npm: String },
    #[error("provider {0:?} has no base URL\nhint: set its options.baseURL in config")]
    NoUrl(String),
    #[error("{0} is not a URL\nhint: write it in full, as in http://localhost:11434/v1")]
    Url(String),
    #[error(
        "there is no API key for provider {provider:?}{remarks}\nhint: set {variable}, or run `counsel auth login \
         {provider}`"
    )]
    NoKey {
        provider: String,
        variable: String,
        /// Why a key that the user may expect was not found; each starts with a semicolon.
        remarks: String,
    },
    #[error(
        "no model is configured, and no provider has an API key{remarks}\nhint: set ANTHROPIC_API_KEY, \
         OPENAI_API_KEY or another provider's variable, or run `counsel auth login`"
    )]
    NoModel { remarks: String },
    #[error(transparent)]
    Refresh(#[from] RefreshError),
}
