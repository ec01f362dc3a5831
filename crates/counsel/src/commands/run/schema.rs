//! `--schema`: the run's answer is JSON that fits a JSON Schema.

use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json_schema;

/// How often the model is asked to correct an answer that does not fit.
pub const CORRECTIONS: usize = 2;
/// The most of a list of mismatches that the model and the user are shown.
const MOST_LINES: usize = 30;

pub struct Schema {
    source: Value,
}

impl Schema {
    pub fn load(file: &Path) -> Result<Self> {
        let refuse = |why: String| {
            Error::new(
                format!("cannot use {}: {why}", file.display()),
                "--schema takes one file of JSON Schema",
            )
        };
        let text = std::fs::read_to_string(file).map_err(|error| refuse(error.to_string()))?;
        let source = Value::Object(counsel_config::jsonc::object(
            text.trim_start_matches('\u{feff}'),
            &file.to_string_lossy(),
        )?);
        json_schema::check(&source).map_err(refuse)?;
        Ok(Self { source })
    }

    /// Goes with the prompt.
    pub fn instruction(&self) -> String {
        format!(
            "A program reads your last message. It must be one JSON value and nothing else, and fit this JSON Schema:\n{}",
            self.source
        )
    }

    /// The value in `answer`, or what is wrong with it.
    pub fn read(&self, answer: &str) -> std::result::Result<Value, String> {
        let value: Value =
            serde_json::from_str(unfenced(answer)).map_err(|error| format!("it is not JSON ({error})"))?;
        let mut mismatches = json_schema::mismatches(&self.source, &value);
        mismatches.truncate(MOST_LINES);
        if mismatches.is_empty() { Ok(value) } else { Err(mismatches.join("\n")) }
    }
}

pub fn correction(why: &str) -> String {
    format!("Your last message does not fit the schema:\n{why}\nSend only the corrected JSON.")
}

/// Models put JSON into a code block even when they are asked not to.
fn unfenced(answer: &str) -> &str {
    let inside = answer.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    match inside.and_then(|inside| inside.split_once('\n')) {
        Some((_language, code)) => code,
        None => answer,
    }
}
