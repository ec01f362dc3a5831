//! Why a model cannot be used, and what to do about it.

use std::fmt;

use counsel_api::{Error, ErrorKind};
use counsel_config::ConfigError;
use counsel_provider::catalogue::RefreshError;
use counsel_session::ModelRef;
use url::Url;

#[derive(Clone, Debug)]
pub struct ModelError {
    /// `NoModel` if nothing is set up at all, and else `Invalid`.
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

impl ModelError {
    pub(super) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, message: message.into(), hint: Some(hint.into()) }
    }

    pub(super) fn name(name: &str) -> Self {
        Self::new(
            format!("{name:?} is not a model's full name"),
            "write provider/model, as `counsel models` lists them",
        )
    }

    pub(super) fn unknown_provider(provider: &str) -> Self {
        Self::new(
            format!("there is no provider {provider:?}"),
            "`counsel models` lists the known ones and `counsel models --refresh` fetches more; your own \
             goes under \"provider\" in opencode.json",
        )
    }

    pub(super) fn disabled(provider: &str) -> Self {
        Self::new(
            format!("provider {provider:?} is switched off"),
            "change enabled_providers or disabled_providers in config",
        )
    }

    pub(super) fn excluded(model: &ModelRef) -> Self {
        Self::new(
            format!("model {:?} is excluded", model.id),
            format!("change the whitelist or blacklist of provider {:?} in config", model.provider),
        )
    }

    pub(super) fn protocol(provider: &str, npm: &str) -> Self {
        Self::new(
            format!("provider {provider:?} needs the package {npm:?}, whose protocol counsel does not speak"),
            "if the service has a compatible API, set its \"npm\" to @ai-sdk/openai-compatible, \
             @ai-sdk/openai or @ai-sdk/anthropic",
        )
    }

    pub(super) fn no_url(provider: &str) -> Self {
        Self::new(format!("provider {provider:?} has no base URL"), "set its options.baseURL in config")
    }

    pub(super) fn unlisted(provider: &str, url: &Url, cause: &str) -> Self {
        Self::new(
            format!(
                "provider {provider:?} at {} did not list its models: {cause}",
                url.origin().ascii_serialization()
            ),
            format!("check that the server is running, and provider.{provider}.options.baseURL"),
        )
    }

    /// Each of the `remarks` starts with a semicolon, and says why a key was passed over.
    pub(super) fn no_key(provider: &str, variables: &[String], remarks: &str) -> Self {
        let plan =
            if provider == "openai" { "; `counsel auth login chatgpt` uses a ChatGPT plan" } else { "" };
        Self::new(
            format!("there is no API key for provider {provider:?}{remarks}"),
            format!("set {}, or run `counsel auth login {provider}`{plan}", variables.join(" or ")),
        )
    }

    pub(super) fn no_model(remarks: &str) -> Self {
        let error = Self::new(
            format!("no model is configured, and no provider has an API key{remarks}"),
            "set ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's variable, or run `counsel auth login`",
        );
        Self { kind: ErrorKind::NoModel, ..error }
    }
}

/// The error names the setting and not its value, which may hold a secret.
pub(super) fn http_url(text: &str, setting: &str) -> Result<Url, ModelError> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        ModelError::new(
            format!("{setting} is not a URL"),
            "write it in full, as in http://localhost:11434/v1",
        )
    })
}

impl From<ConfigError> for ModelError {
    fn from(error: ConfigError) -> Self {
        Self::new(format!("{}: {}", error.place, error.message), error.hint)
    }
}

impl From<RefreshError> for ModelError {
    fn from(error: RefreshError) -> Self {
        Self { kind: ErrorKind::Invalid, message: error.to_string(), hint: None }
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        Self { kind: error.kind, message: error.message, hint: error.hint }
    }
}

/// As a refused command displays.
impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(self.clone()).fmt(f)
    }
}

impl std::error::Error for ModelError {}
