//! One provider as catalogue and config describe it together.

use std::sync::LazyLock;

use counsel_config::{Config, ProviderConfig, ProviderOptions};
use counsel_provider::catalogue::{Cloud, Package, ProviderEntry};
use counsel_provider::served::Server;

use super::catalogue::catalogue;

static NO_OPTIONS: LazyLock<ProviderOptions> = LazyLock::new(ProviderOptions::default);

pub(super) struct Provider<'a> {
    pub config: &'a Config,
    pub id: &'a str,
    pub listed: ProviderEntry,
    pub configured: Option<&'a ProviderConfig>,
    /// Whose credentials it is sent. A downloaded catalogue has no say in this.
    pub cloud: Option<Cloud>,
}

impl<'a> Provider<'a> {
    pub fn find(config: &'a Config, id: &'a str) -> Option<Self> {
        let listed = catalogue(config).provider(id);
        (listed.is_some() || config.providers.contains_key(id)).then(|| Self::new(config, id, listed))
    }

    pub fn new(config: &'a Config, id: &'a str, listed: Option<ProviderEntry>) -> Self {
        let configured = config.providers.get(id);
        let mut provider = Self { config, id, listed: listed.unwrap_or_default(), configured, cloud: None };
        provider.cloud = cloud_of(provider.npm());
        provider
    }

    /// Config can put one model of a provider on a cloud.
    pub fn for_model(self, model: &str) -> Self {
        let route = self.configured.and_then(|provider| provider.models.get(model)?.provider.as_ref());
        let cloud = route.and_then(|route| cloud_of(route.npm.as_deref()?));
        Self { cloud: cloud.or(self.cloud), ..self }
    }

    pub fn npm(&self) -> &str {
        let configured = self.configured.and_then(|provider| provider.npm.as_deref());
        configured.or(self.listed.npm.as_deref()).unwrap_or("@ai-sdk/openai-compatible")
    }

    pub fn options(&self) -> &'a ProviderOptions {
        self.configured.map_or(&NO_OPTIONS, |provider| &provider.options)
    }

    /// The first of these variables that is set.
    pub fn variable(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.config.environment.var(name)).map(str::trim)
    }

    /// The variables that may hold its key. The catalogue lists those that its address needs beside them.
    pub fn variables(&self) -> Vec<String> {
        if let Some(names) = self.configured.and_then(|provider| provider.env.clone()) {
            return names;
        }
        let mut names = self.listed.env.clone();
        let address = self.listed.api.as_deref().unwrap_or_default();
        names.retain(|name| !address.contains(&format!("${{{name}}}")));
        match self.cloud {
            Some(Cloud::Azure) if names.is_empty() => vec!["AZURE_API_KEY".into()],
            Some(Cloud::Bedrock) if names.is_empty() => vec!["AWS_BEARER_TOKEN_BEDROCK".into()],
            _ => names,
        }
    }

    /// Whether its whitelist and blacklist let a model be used.
    pub fn offers(&self, model: &str) -> bool {
        let lists = |list: &[String]| list.iter().any(|listed| listed == model);
        self.configured.is_none_or(|it| it.whitelist.as_deref().is_none_or(lists) && !lists(&it.blacklist))
    }

    /// The ids of the models that config names.
    pub fn named_models(&self) -> Vec<&'a String> {
        let Some(provider) = self.configured else { return Vec::new() };
        provider.models.keys().chain(provider.whitelist.iter().flatten()).collect()
    }

    /// Config has an entry for it, or takes its model from it.
    pub fn is_chosen(&self) -> bool {
        let model = self.config.model.as_deref().and_then(|name| name.split_once('/'));
        self.configured.is_some() || model.is_some_and(|(provider, _)| provider == self.id)
    }

    pub fn is_local(&self) -> bool {
        Server::local(self.id).is_some()
    }
}

fn cloud_of(npm: &str) -> Option<Cloud> {
    Package::named(npm)?.cloud
}
