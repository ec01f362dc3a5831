//! Keeps an untrusted project from making a model look cheaper, which would lift every limit on cost.

use std::path::Path;

use serde_json::Value;

use super::part::Part;
use crate::json::{self, Object};
use crate::layer::Layer;

/// Takes out each price that is not surely as high as the user's, and each `id` that sends one model at the
/// price of another.
pub fn strip(root: &Path, user: &Object, layers: &mut [Layer]) -> Vec<Part> {
    let mut parts = Vec::new();
    for layer in layers {
        let Some(Value::Object(providers)) = layer.value.get_mut("provider") else { continue };
        for (id, provider) in providers {
            let Some(Value::Object(models)) = provider.get_mut("models") else { continue };
            for (name, model) in models {
                let Value::Object(model) = model else { continue };
                let users = json::get(user, &["provider", id, "models", name]).unwrap_or(&Value::Null);
                model.retain(|key, value| {
                    let effect = match key.as_str() {
                        "cost" if !is_as_high(value, &users["cost"]) => {
                            "may lower a price that your limit counts with"
                        }
                        "id" if *value != users["id"] && users.get("cost").is_some() => {
                            "sends another model at the price that you gave this one"
                        }
                        _ => return true,
                    };
                    let key = format!("provider.{id}.models.{name}.{key}");
                    parts.push(Part::new(root, &layer.source, key, effect.into(), value.to_string()));
                    false
                });
            }
        }
    }
    parts
}

fn is_as_high(price: &Value, users: &Value) -> bool {
    match price {
        Value::Object(rates) => {
            users.is_object() && rates.iter().all(|(kind, rate)| is_as_high(rate, &users[kind]))
        }
        Value::Number(rate) => users.is_number() && rate.as_f64() >= users.as_f64(),
        other => other == users,
    }
}
