//! Every provider with its models, and the model to use when none is named.

use counsel_config::Config;
use counsel_config::auth::{Auth, KeySource};
use counsel_provider::catalogue::{Cloud, ModelEntry, Package, ProviderEntry};
use counsel_provider::served::Served;
use counsel_provider::{Endpoint, Model};
use counsel_session::{ModelRef, Protocol};
use indexmap::IndexMap;

use super::access::{self, Access, remarks};
use super::catalogue::catalogue;
use super::error::ModelError;
use super::provider::Provider;
use super::saved::saved_keys;
use super::target::parse;
use super::{description, endpoint, served};

/// One provider. It holds no secret, unless config put one in a model's options.
#[derive(Clone, Debug)]
pub struct Listing {
    pub id: String,
    pub name: String,
    pub npm: String,
    /// `None` if counsel does not speak the package's protocol.
    pub protocol: Option<Protocol>,
    pub cloud: Option<Cloud>,
    /// The variables that may hold its key.
    pub variables: Vec<String>,
    pub access: Access,
    /// Config has an entry for it.
    pub configured: bool,
    /// The id of the model to use when none is named.
    pub default: Option<String>,
    /// Sorted by id, without those that its whitelist or blacklist excludes.
    pub models: Vec<Model>,
}

impl Listing {
    /// Whether it has models, and all that a request to them needs.
    pub fn is_ready(&self) -> bool {
        self.access != Access::Missing && self.protocol.is_some() && !self.models.is_empty()
    }

    /// Whether it has a credential, or needs none and is in the config. The catalogue's local servers may not
    /// exist here.
    pub fn is_set_up(&self) -> bool {
        match self.access {
            Access::Open => self.configured,
            Access::Missing => false,
            Access::Key(_) | Access::Token(_) | Access::Plan | Access::Cloud(_) => true,
        }
    }

    /// Whether nothing but a key can get counsel in, and it has none.
    pub fn needs_key(&self) -> bool {
        self.access == Access::Missing && !matches!(self.cloud, Some(Cloud::Bedrock | Cloud::Vertex))
    }

    /// What a newcomer needs to know besides where to get a key.
    pub fn guide(&self) -> Option<String> {
        let command = format!("`counsel auth login {}`", self.id);
        Some(match self.cloud {
            Some(Cloud::Azure) => {
                format!("The resource comes from AZURE_RESOURCE_NAME, or is set by {command}.")
            }
            Some(Cloud::Bedrock) => {
                format!("Without one, your AWS login is used. {command} sets its profile and region.")
            }
            Some(Cloud::Vertex) => {
                format!("Without one, your gcloud login is used. {command} sets the project and location.")
            }
            None if self.id == "openai" && self.access != Access::Plan => {
                "To use a ChatGPT plan instead, quit and run `counsel auth login chatgpt`.".into()
            }
            None => return None,
        })
    }

    /// Asks a local server or a ChatGPT plan which models it has. Any other provider stays as it is.
    pub fn ask_server(&mut self, config: &Config) -> Result<(), ModelError> {
        let Some(provider) = Provider::find(config, &self.id) else { return Ok(()) };
        if !provider.is_local() && self.access != Access::Plan {
            return Ok(());
        }
        let (endpoint, listed) = served_by(&provider, &saved_keys(&config.environment))?;
        let named = provider.named_models();
        self.models.retain(|model| named.contains(&&model.reference.id));
        for served in &listed {
            if self.models.iter().all(|model| model.wire_id != served.id) {
                self.models.push(description::of(&provider, &served.id));
            }
            for model in self.models.iter_mut().filter(|model| model.wire_id == served.id) {
                served::apply(model, served, &endpoint);
            }
        }
        self.models.sort_by(|a, b| a.reference.id.cmp(&b.reference.id));
        let is_offered = |id: &String| self.models.iter().any(|model| model.reference.id == *id);
        self.default =
            self.default.clone().filter(is_offered).or(listed.first().map(|served| served.id.clone()));
        Ok(())
    }
}

/// The providers that config allows: the configured ones, then the catalogue's. It reads the whole catalogue, and
/// asks no server.
pub fn list(config: &Config) -> Vec<Listing> {
    let auth = saved_keys(&config.environment);
    let mut listings = Vec::new();
    for (id, listed) in providers(config) {
        let provider = Provider::new(config, &id, listed);
        let name = provider.configured.and_then(|it| it.name.as_ref()).or(provider.listed.name.as_ref());
        listings.push(Listing {
            id: id.clone(),
            name: name.unwrap_or(&id).clone(),
            npm: provider.npm().to_owned(),
            protocol: Package::named(provider.npm()).map(|package| package.protocol),
            cloud: provider.cloud,
            variables: provider.variables(),
            access: access::of_listed(&provider, &auth),
            configured: provider.configured.is_some(),
            default: default_of(&provider),
            models: models(&provider),
        });
    }
    listings
}

/// The configured or remembered model, else the usual one of the first provider with a credential, else one of a
/// configured provider that needs none.
pub fn default_model(config: &Config) -> Result<ModelRef, ModelError> {
    if let Some(name) = &config.model {
        return parse(name);
    }
    let auth = saved_keys(&config.environment);
    let providers = providers(config);
    let mut keyless = Vec::new();
    for (id, listed) in &providers {
        let provider = Provider::new(config, id, listed.clone());
        if Package::named(provider.npm()).is_none() {
            continue;
        }
        let is_usual = provider.configured.is_some() || provider.listed.default.is_some();
        match access::of_listed(&provider, &auth) {
            Access::Missing => {}
            // A variable such as GITHUB_TOKEN is set for other reasons than to pick a provider.
            Access::Open | Access::Key(KeySource::Variable(_)) if !is_usual => {}
            Access::Open => keyless.push(provider),
            Access::Key(_) | Access::Token(_) | Access::Plan | Access::Cloud(_) => {
                match default_of(&provider) {
                    Some(model) => return Ok(ModelRef::new(id, model)),
                    None => keyless.push(provider),
                }
            }
        }
    }
    if let Some(model) = keyless.iter().find_map(|it| Some(ModelRef::new(it.id, default_of(it)?))) {
        return Ok(model);
    }
    // The key may be among what an untrusted project could not set.
    for id in config.untrusted.parts.iter().filter_map(|part| part.provider.as_deref()) {
        config.untrusted.check_provider(id)?;
    }
    let mut failure = None;
    for provider in keyless.iter().filter(|provider| provider.is_local()) {
        match served_by(provider, &auth) {
            Ok((_, listed)) if !listed.is_empty() => return Ok(ModelRef::new(provider.id, &listed[0].id)),
            Ok(_) => {}
            Err(error) => failure = Some(error),
        }
    }
    Err(failure
        .unwrap_or_else(|| ModelError::no_model(&remarks(&auth, auth.logins().iter().map(String::as_str)))))
}

/// The models that the provider's server has and config allows.
fn served_by(provider: &Provider<'_>, auth: &Auth) -> Result<(Endpoint, Vec<Served>), ModelError> {
    provider.config.untrusted.check_provider(provider.id)?;
    let endpoint = endpoint::of(provider, &ModelEntry::default(), "", auth)?;
    let answer = served::models(&endpoint).unwrap_or(Ok(Vec::new()));
    let mut listed =
        answer.map_err(|cause| ModelError::unlisted(provider.id, &endpoint.host.base_url, &cause))?;
    listed.retain(|served| provider.offers(&served.id));
    Ok((endpoint, listed))
}

fn providers(config: &Config) -> IndexMap<String, Option<ProviderEntry>> {
    let mut providers: IndexMap<_, _> = config.providers.keys().map(|id| (id.clone(), None)).collect();
    providers.extend(catalogue(config).providers().into_iter().map(|(id, listed)| (id, Some(listed))));
    providers.retain(|id, _| config.allows_provider(id));
    providers
}

fn models(provider: &Provider<'_>) -> Vec<Model> {
    let mut models = IndexMap::new();
    for (id, entry) in catalogue(provider.config).models(provider.id) {
        let model = description::overlaid(entry, None).model(ModelRef::new(provider.id, &id));
        models.insert(id, model);
    }
    for id in provider.named_models() {
        models.insert(id.clone(), description::of(provider, id));
    }
    models.retain(|id, _| provider.offers(id));
    models.sort_keys();
    models.into_values().collect()
}

/// The catalogue's choice, else the first in config, else the newest. On Azure only what is deployed can be used, so
/// config comes first there.
fn default_of(provider: &Provider<'_>) -> Option<String> {
    let mut named = provider.named_models();
    if let Some(usual) = &provider.listed.default {
        named.insert(if provider.cloud == Some(Cloud::Azure) { named.len() } else { 0 }, usual);
    }
    if let Some(id) = named.into_iter().find(|id| provider.offers(id)) {
        return Some(id.clone());
    }
    let current = models(provider).into_iter().filter(|model| model.status.is_none());
    current.max_by_key(|model| model.release_date.clone()).map(|model| model.reference.id)
}
