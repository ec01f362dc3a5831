//! From JSON to the types of config, with errors in plain words.

use serde_path_to_error::Segment;

use crate::json::Object;
use crate::types::raw::RawConfig;

/// A wrong value.
pub struct Fault {
    pub path: Vec<String>,
    pub message: String,
}

pub fn read(object: &Object) -> Result<RawConfig, Fault> {
    serde_path_to_error::deserialize(object).map_err(|error| {
        let steps = error.path().iter().map(|step| match step {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        });
        Fault { path: steps.collect(), message: in_plain_words(&error.inner().to_string()) }
    })
}

/// serde names Rust's types, and repeats the value, which may be a key.
fn in_plain_words(message: &str) -> String {
    let expected = match message.rsplit_once(", expected ") {
        Some((_, expected)) if message.starts_with("invalid ") => expected,
        _ => return message.to_owned(),
    };
    let expected = match expected {
        "u8" => "a whole number from 0 to 99",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object",
        other => other,
    };
    format!("expected {expected}")
}
