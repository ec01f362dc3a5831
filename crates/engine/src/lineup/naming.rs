//! Which model the user means by the name of an advisor.

use counsel_config::Config;
use counsel_config::text::nearest;
use counsel_provider::catalogue::undated;
use counsel_session::ModelRef;

use crate::models::{self, Listing};

/// Another provider serves a bare id if Anthropic has no such model. One that can be used comes first.
pub fn qualified(config: &Config, name: &str) -> String {
    let name = name.trim();
    if name.contains('/') || name.starts_with("claude-") {
        return name.to_owned();
    }
    let mut providers = models::list(config);
    providers.retain(|provider| has(provider, name));
    let best = providers.iter().min_by_key(|provider| (!provider.is_ready(), !provider.configured));
    match best {
        Some(provider) => format!("{}/{name}", provider.id),
        None => name.to_owned(),
    }
}

/// A warning, if the catalogue and config know other models of its provider and not this one.
pub fn doubt(config: &Config, model: &ModelRef) -> Option<String> {
    if models::describe(config, model).limits.context.is_some() {
        return None;
    }
    let mut providers = models::list(config);
    let own = providers.iter().find(|provider| provider.id == model.provider)?;
    if own.models.is_empty() || has(own, &model.id) || undated(&model.id).is_some_and(|id| has(own, id)) {
        return None;
    }
    providers.sort_by_key(|provider| (provider.id != model.provider, !provider.is_ready()));
    let near = providers.iter().find_map(|provider| {
        let ids: Vec<&str> = provider.models.iter().map(|known| known.reference.id.as_str()).collect();
        Some(format!(" Did you mean {}/{}?", provider.id, nearest(&model.id, &ids)?))
    });
    Some(format!("counsel does not know the model {model}.{}", near.unwrap_or_default()))
}

fn has(provider: &Listing, id: &str) -> bool {
    provider.models.iter().any(|model| model.reference.id == id)
}
