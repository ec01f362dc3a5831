//! How counsel gets in at a provider: with which credential, and where that comes from.

use std::fmt;

use counsel_config::Environment;
use counsel_config::auth::{Auth, KeySource};
use counsel_provider::Credential;
use counsel_provider::catalogue::Cloud;
use counsel_provider::credential::chatgpt::{Login, State};

use super::address;
use super::clouds::{bedrock, vertex};
use super::error::ModelError;
use super::provider::Provider;

const TOKEN_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/// It displays as the place that the secret comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Key(KeySource),
    Token(KeySource),
    /// A ChatGPT sign-in.
    Plan,
    /// The user's login at AWS or Google, by its name.
    Cloud(String),
    /// It asks for no key, or has one in its headers.
    Open,
    Missing,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Token(KeySource::Config) => f.write_str("options.authToken"),
            Self::Key(source) | Self::Token(source) => source.fmt(f),
            Self::Plan => f.write_str("ChatGPT sign-in"),
            Self::Cloud(name) => f.write_str(name),
            Self::Open => f.write_str("no key needed"),
            Self::Missing => f.write_str("no key"),
        }
    }
}

pub fn chatgpt_login(environment: &Environment) -> Login {
    Login { file: counsel_config::auth::path(environment).with_file_name("chatgpt-auth.json") }
}

/// A key or a sign-in, and else the user's login at the provider's cloud.
pub(super) fn credential(provider: &Provider<'_>, auth: &Auth) -> (Option<Credential>, Access) {
    let own = own_credential(provider, auth);
    if own.1 != Access::Missing {
        return own;
    }
    let login = match provider.cloud {
        Some(Cloud::Bedrock) => {
            bedrock::login(provider).map(|source| (source.to_string(), Credential::Aws(source)))
        }
        Some(Cloud::Vertex) => {
            vertex::login(provider).map(|source| (source.to_string(), Credential::Google(source)))
        }
        Some(Cloud::Azure) | None => None,
    };
    match login {
        Some((name, credential)) => (Some(credential), Access::Cloud(name)),
        None => own,
    }
}

/// As [`credential`], but a login at a cloud counts only for a provider that the user has chosen. Most such logins
/// are there for other work.
pub(super) fn of_listed(provider: &Provider<'_>, auth: &Auth) -> Access {
    if provider.is_chosen() { credential(provider, auth).1 } else { own_credential(provider, auth).1 }
}

/// Config comes first, then a sign-in, then saved keys, then the environment. In each, a token beats a key.
fn own_credential(provider: &Provider<'_>, auth: &Auth) -> (Option<Credential>, Access) {
    let (config, options) = (provider.config, provider.options());
    if let Some(token) = options.auth_token.clone() {
        return (Some(Credential::Bearer(token)), Access::Token(KeySource::Config));
    }
    if provider.id == "openai" && options.api_key.is_none() && address::is_openai_or_local(provider) {
        let login = chatgpt_login(&config.environment);
        if login.state() != State::SignedOut {
            return (Some(Credential::ChatGpt(login)), Access::Plan);
        }
    }
    let variables = provider.variables();
    let key = auth.key(config, provider.id, &variables);
    if provider.id == "anthropic"
        && let Some(token) = provider.variable(&[TOKEN_VARIABLE])
        && key.as_ref().is_none_or(|key| matches!(key.source, KeySource::Variable(_) | KeySource::OpenCode2))
    {
        let source = KeySource::Variable(TOKEN_VARIABLE.into());
        return (Some(Credential::Bearer(token.into())), Access::Token(source));
    }
    if let Some(key) = key {
        return (Some(Credential::Key(key.secret)), Access::Key(key.source));
    }
    let has_key_header =
        options.headers.keys().any(|name| KEY_HEADERS.contains(&name.to_lowercase().as_str()));
    let key_is_optional = provider.listed.local && provider.configured.is_none_or(|it| it.env.is_none());
    let needs_none = key_is_optional || (variables.is_empty() && provider.cloud.is_none());
    (None, if has_key_header || needs_none { Access::Open } else { Access::Missing })
}

pub(super) fn missing(provider: &Provider<'_>, auth: &Auth) -> ModelError {
    match provider.cloud {
        Some(Cloud::Bedrock) => bedrock::no_login(provider),
        Some(Cloud::Vertex) => vertex::no_login(provider),
        Some(Cloud::Azure) | None => {
            ModelError::no_key(provider.id, &provider.variables(), &remarks(auth, [provider.id]))
        }
    }
}

/// In OpenCode a login beats a variable, so its users may not expect that variable's key to be billed.
pub(super) fn login_passed_over(provider: &Provider<'_>, auth: &Auth) -> Option<String> {
    let notice = auth.login_notice(provider.id)?;
    let Access::Key(KeySource::Variable(name)) = own_credential(provider, auth).1 else { return None };
    Some(format!("The key in {name} is billed, because {notice}."))
}

/// What explains a missing key for any of `providers`, to follow the error's first clause.
pub(super) fn remarks<'a>(auth: &Auth, providers: impl IntoIterator<Item = &'a str>) -> String {
    let logins = providers.into_iter().filter_map(|provider| auth.login_notice(provider));
    auth.notices.iter().cloned().chain(logins).map(|remark| format!("; {remark}")).collect()
}
