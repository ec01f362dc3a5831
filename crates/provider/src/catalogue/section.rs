//! One provider's lines in a catalogue file, with only what counsel reads.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::entry::ModelEntry;
use super::lookup::key;
use crate::Options;

const PROVIDER_FIELDS: &[&str] = &["name", "env", "npm", "api", "default", "local"];
const MODEL_FIELDS: &[&str] = &[
    "name",
    "family",
    "release_date",
    "status",
    "reasoning",
    "reasoning_options",
    "interleaved",
    "temperature",
    "modalities",
    "limit",
    "cost",
    "provider",
];

pub(super) struct Section {
    head: String,
    pub models: Vec<String>,
}

impl Section {
    pub fn of(provider_id: &str, mut provider: Options) -> Self {
        // Only a local server itself knows what it has loaded.
        let is_local = provider.get("local") == Some(&Value::Bool(true));
        let listed = provider.get("models").and_then(Value::as_object).filter(|_| !is_local);
        let mut models = IndexMap::new();
        for (id, listed) in listed.into_iter().flatten().filter(|(_, model)| is_usable(provider_id, model)) {
            let mut model = listed.as_object().cloned().unwrap_or_default();
            model.retain(|field, _| MODEL_FIELDS.contains(&field.as_str()));
            let modes = listed["experimental"]["modes"].as_object().cloned().unwrap_or_default();
            for (name, mode) in &modes {
                models
                    .entry(format!("{id}-{name}"))
                    .or_insert_with(|| in_mode(model.clone(), id, name, mode));
            }
            price_services(&mut model, &modes);
            models.insert(id.clone(), model);
        }
        models.retain(|_, model| ModelEntry::read(model.clone()).is_ok());
        models.sort_keys();
        provider.retain(|field, _| PROVIDER_FIELDS.contains(&field.as_str()));
        provider.insert("models".into(), json!({}));
        let head = Value::from(provider).to_string();
        let models = models.into_iter().map(|(id, model)| format!("\n {}{}", key(&id), Value::from(model)));
        Self { head: head.trim_end_matches('}').to_owned(), models: models.collect() }
    }
}

/// An agent's model calls tools and answers in text. Zen's free models serve OpenCode alone.
fn is_usable(provider: &str, model: &Value) -> bool {
    let only_text = model["modalities"].get("output").is_none_or(|kinds| *kinds == json!(["text"]));
    let is_free_on_zen =
        matches!(provider, "opencode" | "opencode-go") && model["cost"]["input"].as_f64() == Some(0.0);
    model.is_object() && only_text && model["tool_call"] != false && !is_free_on_zen
}

/// The tier of service that a mode asks for.
fn service(mode: &Value) -> Option<&str> {
    let body = &mode["provider"]["body"];
    body["service_tier"].as_str().or(body["speed"].as_str())
}

/// A request can ask for a mode's tier with an option, and is then billed as that mode.
fn price_services(model: &mut Options, modes: &Options) {
    let Some(cost) = model.get_mut("cost").filter(|cost| cost.is_object()) else { return };
    for mode in modes.values() {
        if let (Some(service), Some(price)) = (service(mode), mode.get("cost")) {
            add_service(cost, service, price);
        }
    }
}

fn add_service(cost: &mut Value, service: &str, price: &Value) {
    if !cost["by_service"].is_object() {
        cost["by_service"] = json!({});
    }
    cost["by_service"][service] = price.clone();
}

/// A mode such as `fast` is listed as a model of its own, `ID-fast`, with its own price.
fn in_mode(mut model: Options, id: &str, name: &str, mode: &Value) -> Options {
    let title = format!("{} ({name})", model.get("name").and_then(Value::as_str).unwrap_or(id));
    let mut cost = mode.get("cost").filter(|cost| cost.is_object()).cloned();
    // A busy server answers in the usual tier, and bills that.
    if let (Some(cost), Some(usual), Some(_)) = (&mut cost, model.get("cost"), service(mode)) {
        add_service(cost, "default", usual);
    }
    let changes = [
        ("id", Some(id.into())),
        ("name", Some(title.into())),
        ("cost", cost),
        ("options", mode["provider"].get("body").map(|body| json!({ "body": body }))),
        ("headers", mode["provider"].get("headers").cloned()),
    ];
    model.extend(changes.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?))));
    model
}

pub(super) fn lines(providers: &IndexMap<String, Section>) -> String {
    let sections =
        providers.iter().map(|(id, it)| format!("{}{}{}\n}}}}", key(id), it.head, it.models.join(",")));
    format!("{{\n{}\n}}\n", sections.collect::<Vec<_>>().join(",\n"))
}
