//! OpenCode 2's `providers`, turned into the form of `provider`.

use serde_json::{Value, json};

use crate::json::{self, Object, move_key, object_at, take};

pub fn convert(providers: &mut Value, notices: &mut Vec<String>) {
    let Value::Object(providers) = providers else { return };
    for (id, provider) in providers {
        let Value::Object(provider) = provider else { continue };
        if let Some(package) = take(provider, "package") {
            provider.insert("npm".into(), npm_name(package));
        }
        move_key(provider, "settings", "options");
        move_into(provider, "headers", "options");
        let mut disabled = Vec::new();
        if let Some(Value::Object(models)) = provider.get_mut("models") {
            for (name, model) in models {
                let Value::Object(model) = model else { continue };
                if take(model, "disabled").is_some_and(|off| off == true) {
                    disabled.push(Value::from(name.as_str()));
                }
                convert_model(model, &format!("providers.{id}.models.{name}"), notices);
            }
        }
        if !disabled.is_empty() {
            json::append(provider, "blacklist", disabled);
        }
    }
}

fn move_into(object: &mut Object, key: &str, section: &str) {
    if let Some(value) = take(object, key) {
        set_in(object, section, key, value);
    }
}

fn set_in(object: &mut Object, section: &str, key: &str, value: Value) {
    if let Some(section) = object_at(object, section) {
        json::merge_into(section.entry(key).or_insert(Value::Null), value);
    }
}

fn npm_name(package: Value) -> Value {
    let Some(text) = package.as_str() else { return package };
    if let Some(name) = text.strip_prefix("aisdk:") {
        return name.into();
    }
    let Some(name) = text.strip_prefix("@opencode/ai/providers/") else { return package };
    match name {
        "openai/chat" => "@ai-sdk/openai-compatible".into(),
        "openai/responses" | "openai-compatible/responses" => "@ai-sdk/openai".into(),
        "anthropic-compatible" => "@ai-sdk/anthropic".into(),
        "openrouter" => "@openrouter/ai-sdk-provider".into(),
        name => format!("@ai-sdk/{name}").into(),
    }
}

fn convert_model(model: &mut Object, place: &str, notices: &mut Vec<String>) {
    move_key(model, "modelID", "id");
    if let Some(package) = take(model, "package") {
        set_in(model, "provider", "npm", npm_name(package));
    }
    move_key(model, "settings", "options");
    if let Some(Value::Object(options)) = model.get_mut("options")
        && let Some(url) = take(options, "baseURL")
    {
        set_in(model, "provider", "api", url);
    }
    move_into(model, "body", "options");
    if let Some(Value::Object(mut capabilities)) = take(model, "capabilities") {
        if let Some(tools) = take(&mut capabilities, "tools") {
            model.insert("tool_call".into(), tools);
        }
        if capabilities.contains_key("input") {
            capabilities.retain(|key, _| key == "input" || key == "output");
            model.insert("modalities".into(), capabilities.into());
        }
    }
    if let Some(variants) = model.get_mut("variants") {
        convert_variants(variants, place, notices);
    }
    if let Some(cost) = model.get_mut("cost") {
        convert_cost(cost);
    }
}

/// A list with an entry that has no `id` stays, for the check to report.
fn convert_variants(variants: &mut Value, place: &str, notices: &mut Vec<String>) {
    let Value::Array(list) = variants else { return };
    let mut by_name = Object::new();
    for variant in list.iter() {
        let Some(id) = variant["id"].as_str() else { return };
        let mut options = variant["settings"].as_object().cloned().unwrap_or_default();
        for key in ["body", "disabled"] {
            if let Some(value) = variant.get(key) {
                options.insert(key.into(), value.clone());
            }
        }
        if variant["headers"].as_object().is_some_and(|headers| !headers.is_empty()) {
            notices.push(format!(
                "{place}: the headers of the variant {id} are not sent; give them to the model"
            ));
        }
        by_name.insert(id.to_owned(), options.into());
    }
    *variants = by_name.into();
}

/// One set of rates, or a list in which all but one have a `tier`.
fn convert_cost(cost: &mut Value) {
    let list = match cost.take() {
        Value::Array(list) => list,
        single => vec![single],
    };
    let mut base = json!({});
    let mut tiers = Vec::new();
    for mut rates in list {
        if let Value::Object(rates) = &mut rates
            && let Some(Value::Object(cache)) = take(rates, "cache")
        {
            for (kind, rate) in cache {
                rates.insert(format!("cache_{kind}"), rate);
            }
        }
        if rates.get("tier").is_some() {
            tiers.push(rates);
        } else {
            base = rates;
        }
    }
    if let Value::Object(base) = &mut base
        && !tiers.is_empty()
    {
        base.insert("tiers".into(), tiers.into());
    }
    *cost = base;
}
