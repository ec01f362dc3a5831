//! Every provider with its models, and the model to use when none is named.

use counsel_config::Config;
use counsel_config::auth::{Auth, KeySource};
use counsel_provider::Model;
use counsel_provider::catalogue::{ProviderEntry, protocol_of};
use counsel_session::{ModelRef, Protocol};
use indexmap::IndexMap;

use super::provider::{Access, Provider, remarks};
use super::{ModelError, catalogue, describe, description, parse};

/// One provider. It holds no secret, unless config put one in a model's options.
#[derive(Clone, Debug)]
pub struct Listing {
    pub id: String,
    pub name: String,
    pub npm: String,
    /// `None` if counsel does not speak the package's protocol.
    pub protocol: Option<Protocol>,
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
}

/// The providers that config allows: the configured ones, then the catalogue's. It reads the whole catalogue.
pub fn list(config: &Config) -> Vec<Listing> {
    let auth = Auth::load(&config.environment);
    let listing = |(id, listed): (String, _)| {
        let provider = Provider::new(config, &id, listed);
        Listing {
            name: provider
                .configured
                .and_then(|it| it.name.clone())
                .or(provider.listed.name.clone())
                .unwrap_or(id.clone()),
            npm: provider.npm().to_owned(),
            protocol: protocol_of(provider.npm()).map(|(protocol, _)| protocol),
            variables: provider.variables().to_vec(),
            access: provider.credential(&auth).1,
            configured: provider.configured.is_some(),
            default: default_of(&provider),
            models: models(&provider),
            id: id.clone(),
        }
    };
    providers(config).into_iter().map(listing).collect()
}

/// The configured or remembered model, else the usual one of the first provider with a key, else one of a
/// configured provider that needs none.
pub fn default_model(config: &Config) -> Result<ModelRef, ModelError> {
    if let Some(name) = &config.model {
        return parse(name);
    }
    let auth = Auth::load(&config.environment);
    let mut keyless = None;
    for (id, listed) in providers(config) {
        let provider = Provider::new(config, &id, listed);
        let model = || {
            protocol_of(provider.npm()).and_then(|_| default_of(&provider)).map(|it| ModelRef::new(&id, it))
        };
        let is_chosen = provider.configured.is_some() || provider.listed.default.is_some();
        match provider.credential(&auth).1 {
            Access::Missing => {}
            // A variable such as GITHUB_TOKEN is set for other reasons than to pick a provider.
            Access::Open | Access::Key(KeySource::Variable(_)) if !is_chosen => {}
            Access::Open => keyless = keyless.or_else(model),
            Access::Key(_) | Access::Token(_) => {
                if let Some(model) = model() {
                    return Ok(model);
                }
            }
        }
    }
    if keyless.is_none() {
        // The key may be among what an untrusted project could not set.
        let mut touched = config.untrusted.parts.iter().filter_map(|part| part.provider.as_deref());
        touched.try_for_each(|id| config.untrusted.check_provider(id))?;
    }
    keyless.ok_or_else(|| ModelError::no_model(&remarks(&auth, auth.logins().iter().map(String::as_str))))
}

fn providers(config: &Config) -> IndexMap<String, Option<ProviderEntry>> {
    let mut providers: IndexMap<_, _> = config.providers.keys().map(|id| (id.clone(), None)).collect();
    providers.extend(catalogue(config).providers().into_iter().map(|(id, listed)| (id, Some(listed))));
    providers.retain(|id, _| config.allows_provider(id));
    providers
}

fn models(provider: &Provider<'_>) -> Vec<Model> {
    let reference = |id: &str| ModelRef::new(provider.id, id);
    let listed = catalogue(provider.config).models(provider.id).into_iter();
    let mut models: IndexMap<_, _> = listed
        .map(|(id, entry)| (id.clone(), description::overlaid(entry, None).model(reference(&id))))
        .collect();
    for id in provider.configured.iter().flat_map(|it| it.models.keys().chain(it.whitelist.iter().flatten()))
    {
        models.insert(id.clone(), describe(provider.config, &reference(id)));
    }
    models.retain(|id, _| provider.offers(id));
    models.sort_keys();
    models.into_values().collect()
}

/// The catalogue's choice, else the first in config, else the newest.
fn default_of(provider: &Provider<'_>) -> Option<String> {
    let configured =
        provider.configured.iter().flat_map(|it| it.models.keys().chain(it.whitelist.iter().flatten()));
    let named = provider.listed.default.iter().chain(configured).find(|id| provider.offers(id)).cloned();
    named.or_else(|| {
        let current = models(provider).into_iter().filter(|model| model.status.is_none());
        current.max_by_key(|model| model.release_date.clone()).map(|model| model.reference.id)
    })
}
