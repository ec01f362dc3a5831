//! Values that config files write in more than one way.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use rust_decimal::Decimal;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::SecretString;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::duration::parse_duration;

/// A short form, or an object. Unlike an untagged enum, it lets an error name the field inside the object.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum ShortOr<S, T> {
    Short(S),
    Object(T),
}

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for ShortOr<S, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShortOrVisitor(PhantomData))
    }
}

struct ShortOrVisitor<S, T>(PhantomData<(S, T)>);

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Visitor<'de> for ShortOrVisitor<S, T> {
    type Value = ShortOr<S, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        S::deserialize(Value::from(value)).map(ShortOr::Short).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Self::Value, E> {
        S::deserialize(Value::from(value)).map(ShortOr::Short).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(ShortOr::Object)
    }
}

/// Milliseconds, or `false` for no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeout {
    Never,
    After(Duration),
}

impl Timeout {
    pub fn duration(self) -> Option<Duration> {
        match self {
            Self::Never => None,
            Self::After(duration) => Some(duration),
        }
    }
}

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match value.as_u64() {
            Some(milliseconds @ 1..) => Ok(Self::After(Duration::from_millis(milliseconds))),
            _ if value == false => Ok(Self::Never),
            _ => Err(D::Error::custom("expected a positive number of milliseconds, or false")),
        }
    }
}

impl JsonSchema for Timeout {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Timeout".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Milliseconds, or false for no limit.",
            "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": false }],
        })
    }
}

/// An empty key, as an unset `{env:}` leaves, counts as none. The error never repeats the value.
pub(crate) fn secret<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SecretString>, D::Error> {
    let text = String::deserialize(deserializer).map_err(|_| D::Error::custom("expected a string"))?;
    Ok(non_empty(&text).map(SecretString::from))
}

/// An empty string, as an unset `{env:}` leaves, counts as none.
pub(crate) fn filled<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(non_empty(&String::deserialize(deserializer)?))
}

fn non_empty(text: &str) -> Option<String> {
    let text = text.trim();
    if text.is_empty() { None } else { Some(text.to_owned()) }
}

/// Goes through the number's shortest text, so `0.3` is exactly three tenths.
pub(crate) fn dollars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Decimal>, D::Error> {
    match f64::deserialize(deserializer)?.to_string().parse::<Decimal>() {
        Ok(amount) if amount >= Decimal::ZERO => Ok(Some(amount)),
        _ => Err(D::Error::custom("expected an amount of US dollars, zero or more")),
    }
}

/// `provider/model`.
pub(crate) fn model<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match filled(deserializer)? {
        Some(name) if name.starts_with('/') || name.ends_with('/') => {
            Err(D::Error::custom(format!("{name:?} is not of the form provider/model")))
        }
        name => Ok(name),
    }
}

/// A list of `provider/model`, or one alone.
pub(crate) fn models<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let items = match Value::deserialize(deserializer)? {
        Value::Array(items) => items,
        single => vec![single],
    };
    let mut names = Vec::new();
    for item in items {
        if !item.is_string() {
            return Err(D::Error::custom(r#"expected a list of models, such as ["openai/gpt-5.5"]"#));
        }
        names.extend(model(item).map_err(D::Error::custom)?);
    }
    Ok(names)
}

/// A length of time with its unit, such as `"20m"`.
pub(crate) fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => parse_duration(&text).map(Some).map_err(D::Error::custom),
        _ => Err(D::Error::custom(
            r#"expected a length of time with its unit, such as "90s", "20m" or "1h30m""#,
        )),
    }
}

/// A positive number of milliseconds, or a length of time with its unit.
pub(crate) fn milliseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let value = Value::deserialize(deserializer)?;
    if let Some(text) = value.as_str() {
        return parse_duration(text).map_err(D::Error::custom);
    }
    match value.as_u64() {
        Some(milliseconds @ 1..) => parse_duration(&format!("{milliseconds}ms")).map_err(D::Error::custom),
        _ => Err(D::Error::custom("expected a positive number of milliseconds")),
    }
}
