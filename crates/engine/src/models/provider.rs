//! One provider as catalogue and config describe it together, and its key.

use std::fmt;

use counsel_config::auth::{Auth, KeySource};
use counsel_config::{Config, ProviderConfig};
use counsel_provider::Credential;
use counsel_provider::catalogue::ProviderEntry;

use super::catalogue;

const TOKEN_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/// How counsel gets in at a provider. It displays as the place that the secret comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Key(KeySource),
    Token(KeySource),
    /// It asks for no key, or has one in its headers.
    Open,
    Missing,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Token(KeySource::Config) => f.write_str("options.authToken"),
            Self::Key(source) | Self::Token(source) => source.fmt(f),
            Self::Open => f.write_str("no key needed"),
            Self::Missing => f.write_str("no key"),
        }
    }
}

pub(super) struct Provider<'a> {
    pub config: &'a Config,
    pub id: &'a str,
    pub listed: ProviderEntry,
    pub configured: Option<&'a ProviderConfig>,
}

impl<'a> Provider<'a> {
    pub fn find(config: &'a Config, id: &'a str) -> Option<Self> {
        let listed = catalogue(config).provider(id);
        (listed.is_some() || config.providers.contains_key(id)).then(|| Self::new(config, id, listed))
    }

    pub fn new(config: &'a Config, id: &'a str, listed: Option<ProviderEntry>) -> Self {
        Self { config, id, listed: listed.unwrap_or_default(), configured: config.providers.get(id) }
    }

    pub fn npm(&self) -> &str {
        let configured = self.configured.and_then(|provider| provider.npm.as_deref());
        configured.or(self.listed.npm.as_deref()).unwrap_or("@ai-sdk/openai-compatible")
    }

    /// The variables that may hold its key.
    pub fn variables(&self) -> &[String] {
        self.configured.and_then(|provider| provider.env.as_deref()).unwrap_or(&self.listed.env)
    }

    /// Whether its whitelist and blacklist let a model be used.
    pub fn offers(&self, model: &str) -> bool {
        let lists = |list: &[String]| list.iter().any(|listed| listed == model);
        self.configured.is_none_or(|it| it.whitelist.as_deref().is_none_or(lists) && !lists(&it.blacklist))
    }

    /// Config comes first, then saved keys, then the environment. In each, a token beats a key.
    pub fn credential(&self, auth: &Auth) -> (Option<Credential>, Access) {
        if let Some(token) = self.configured.and_then(|provider| provider.options.auth_token.clone()) {
            return (Some(Credential::Bearer(token)), Access::Token(KeySource::Config));
        }
        let key = auth.key(self.config, self.id, self.variables());
        let token = self.config.environment.var(TOKEN_VARIABLE).filter(|_| self.id == "anthropic");
        match (key, token) {
            (Some(key), token) if token.is_none() || !matches!(key.source, KeySource::Variable(_)) => {
                (Some(Credential::Key(key.secret)), Access::Key(key.source))
            }
            (_, Some(token)) => {
                let source = KeySource::Variable(TOKEN_VARIABLE.into());
                (Some(Credential::Bearer(token.trim().into())), Access::Token(source))
            }
            _ if self.variables().is_empty() || self.has_key_header() => (None, Access::Open),
            _ => (None, Access::Missing),
        }
    }

    /// In OpenCode a login beats a variable, so its users may not expect that variable's key to be billed.
    pub fn login_passed_over(&self, auth: &Auth) -> Option<String> {
        let notice = auth.login_notice(self.id)?;
        let Access::Key(KeySource::Variable(name)) = self.credential(auth).1 else { return None };
        Some(format!("The key in {name} is billed, because {notice}."))
    }

    fn has_key_header(&self) -> bool {
        let mut names = self.configured.iter().flat_map(|provider| provider.options.headers.keys());
        names.any(|name| KEY_HEADERS.iter().any(|known| name.eq_ignore_ascii_case(known)))
    }
}

/// What explains a missing key for any of `providers`, to follow the error's first clause.
pub(super) fn remarks<'a>(auth: &Auth, providers: impl IntoIterator<Item = &'a str>) -> String {
    let logins = providers.into_iter().filter_map(|provider| auth.login_notice(provider));
    auth.notices.iter().cloned().chain(logins).map(|remark| format!("; {remark}")).collect()
}
