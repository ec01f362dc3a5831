//! A model's entry in the catalogue, with config laid over it field by field.

use counsel_config::{Config, ModelConfig, ModelCost};
use counsel_provider::catalogue::{ModelEntry, undated};
use counsel_provider::{Options, merge};
use counsel_session::ModelRef;
use serde_json::{Value, json};

use super::catalogue;

pub(super) fn entry(config: &Config, reference: &ModelRef) -> ModelEntry {
    let ModelRef { provider, id } = reference;
    let models = config.providers.get(provider).map(|provider| &provider.models);
    if let Some(configured) = models.and_then(|models| models.get(id)) {
        let wire_id = configured.id.as_deref().unwrap_or(id);
        return overlaid(listed(config, provider, wire_id), Some(configured));
    }
    // A response names a model by its id on the wire, often with a date.
    let names =
        |(key, model): &(&String, &ModelConfig)| undated(id) == Some(model.id.as_ref().unwrap_or(key));
    let base = models
        .and_then(|models| models.iter().find(names))
        .map(|(_, model)| ModelConfig { id: None, ..model.clone() });
    overlaid(listed(config, provider, id), base.as_ref())
}

/// Claude behind a gateway has the same limits as at Anthropic, and an unknown price.
fn listed(config: &Config, provider: &str, id: &str) -> Options {
    let catalogue = catalogue(config);
    let relayed = || {
        let mut entry = id.starts_with("claude-").then(|| catalogue.model("anthropic", id))??;
        entry.shift_remove("cost");
        Some(entry)
    };
    catalogue.model(provider, id).or_else(relayed).unwrap_or_default()
}

pub(super) fn overlaid(mut entry: Options, configured: Option<&ModelConfig>) -> ModelEntry {
    let Some(model) = configured else { return ModelEntry::read(entry).unwrap_or_default() };
    if let (Some(_), Some(Value::Object(cost))) = (&model.cost, entry.get_mut("cost")) {
        // The catalogue's tiers belong to the catalogue's prices.
        cost.retain(|field, _| field != "tiers" && field != "context_over_200k");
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
        "provider": model.provider.as_ref().map(|route| json!({ "npm": route.npm, "api": route.api })),
        "headers": model.headers,
    }));
    stated.extend([("options".into(), json!(model.options)), ("variants".into(), json!(model.variants))]);
    merge(&mut entry, &stated);
    // Only a damaged cache file fails to read, and what config says still holds then.
    ModelEntry::read(entry).or_else(|_| ModelEntry::read(stated)).unwrap_or_default()
}

fn cost(rates: &ModelCost) -> Value {
    json!({
        "input": rates.input,
        "output": rates.output,
        "cache_read": rates.cache_read,
        "cache_write": rates.cache_write,
        "context_over_200k": rates.context_over_200k.as_deref().map(cost),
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
