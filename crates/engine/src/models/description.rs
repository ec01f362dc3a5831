//! A model's entry in the catalogue, with config laid over it field by field.

use counsel_config::{Config, ModelConfig, ModelCost};
use counsel_provider::catalogue::{Cloud, ModelEntry, undated};
use counsel_provider::{Model, Options, merge};
use counsel_session::ModelRef;
use serde_json::{Value, json};

use super::catalogue::catalogue;
use super::clouds::bedrock;
use super::provider::Provider;

/// A model's prices, limits and capabilities, whether or not it can be used.
pub fn describe(config: &Config, reference: &ModelRef) -> Model {
    let id = &reference.provider;
    of(&Provider::new(config, id, catalogue(config).provider(id)), &reference.id)
}

pub(super) fn of(provider: &Provider<'_>, id: &str) -> Model {
    entry(provider, id).model(ModelRef::new(provider.id, id))
}

pub(super) fn entry(provider: &Provider<'_>, id: &str) -> ModelEntry {
    let models = provider.configured.map(|provider| &provider.models);
    let own = models.and_then(|models| models.get(id));
    // A response names a model by its id on the wire, often with a date.
    let is_base =
        |(key, model): &(&String, &ModelConfig)| undated(id) == Some(model.id.as_ref().unwrap_or(key));
    let base = models.and_then(|models| models.iter().find(is_base));
    let mut configured =
        own.cloned().or_else(|| base.map(|(_, model)| ModelConfig { id: None, ..model.clone() }));
    let wire_id = own.and_then(|model| model.id.as_deref()).unwrap_or(id);

    let regional = bedrock::regional_id(provider, wire_id).filter(|_| provider.cloud == Some(Cloud::Bedrock));
    let mut names = vec![wire_id];
    if let Some(regional) = &regional {
        names.insert(0, regional);
        configured.get_or_insert_default().id = Some(regional.clone());
    }
    // On a cloud, `id` is often the user's own name for a deployment of the model that the key names.
    if provider.cloud.is_some() {
        names.push(id);
    }
    if let Some(body) = provider.configured.map(|provider| &provider.body).filter(|body| !body.is_empty()) {
        let model = configured.get_or_insert_default();
        let mut options = Options::from_iter([("body".to_owned(), body.clone().into())]);
        merge(&mut options, &model.options);
        model.options = options;
    }
    overlaid(listed(provider, &names), configured.as_ref())
}

/// The entry of the first name that the catalogue knows. Claude behind a gateway has the same limits as at Anthropic,
/// and an unknown price.
fn listed(provider: &Provider<'_>, names: &[&str]) -> Options {
    let catalogue = catalogue(provider.config);
    let on_vertex = |name: &str| {
        if provider.cloud == Some(Cloud::Vertex) {
            catalogue.model(provider.id, &format!("{name}@default"))
        } else {
            None
        }
    };
    if let Some(entry) =
        names.iter().find_map(|name| catalogue.model(provider.id, name).or_else(|| on_vertex(name)))
    {
        return entry;
    }
    let Some(claude) = names.iter().find(|name| name.starts_with("claude-")) else { return Options::new() };
    let mut entry = catalogue.model("anthropic", claude.trim_end_matches("@default")).unwrap_or_default();
    entry.shift_remove("cost");
    // A cloud speaks Anthropic's protocol for any Claude, also one that is newer than the catalogue.
    if matches!(provider.cloud, Some(Cloud::Azure | Cloud::Vertex)) {
        entry.insert("provider".into(), json!({ "npm": "@ai-sdk/anthropic" }));
    }
    entry
}

pub(super) fn overlaid(mut entry: Options, configured: Option<&ModelConfig>) -> ModelEntry {
    let Some(model) = configured else { return ModelEntry::read(entry).unwrap_or_default() };
    if let (Some(_), Some(Value::Object(cost))) = (&model.cost, entry.get_mut("cost")) {
        // The catalogue's tiers belong to the catalogue's prices.
        cost.retain(|field, _| !["tiers", "context_over_200k", "by_service"].contains(&field.as_str()));
    }
    let mut stated = present(json!({
        "id": model.id,
        "name": model.name,
        "family": model.family,
        "release_date": model.release_date,
        "status": model.status,
        "attachment": model.attachment,
        "reasoning": model.reasoning,
        "temperature": model.temperature,
        "tool_call": model.tool_call,
        "interleaved": model.interleaved,
        "modalities": model.modalities.as_ref().map(|kinds| json!({ "input": kinds.input })),
        "limit": { "context": model.limit.context, "input": model.limit.input, "output": model.limit.output },
        "cost": model.cost.as_ref().map(cost),
        "provider": model.provider.as_ref().map(|route| json!({ "npm": route.npm, "api": route.api, "shape": route.shape })),
        "headers": model.headers,
    }));
    stated.extend([("options".into(), json!(model.options)), ("variants".into(), json!(model.variants))]);
    merge(&mut entry, &stated);
    // Only a damaged cache file fails to read, and what config says still holds then.
    ModelEntry::read(entry).or_else(|_| ModelEntry::read(stated)).unwrap_or_default()
}

fn cost(rates: &ModelCost) -> Value {
    json!({
        "fixed": true,
        "input": rates.input,
        "output": rates.output,
        "cache_read": rates.cache_read,
        "cache_write": rates.cache_write,
        "context_over_200k": rates.context_over_200k.as_deref().map(cost),
        "tiers": rates.tiers.iter().map(cost).collect::<Vec<_>>(),
        "tier": rates.tier.map(|tier| json!({ "size": tier.size })),
    })
}

/// The members of an object that are not null, at any depth.
fn present(object: Value) -> Options {
    let Value::Object(members) = object else { return Options::new() };
    let members = members.into_iter().filter(|(_, value)| !value.is_null());
    members
        .map(|(name, value)| (name, if value.is_object() { present(value).into() } else { value }))
        .collect()
}
