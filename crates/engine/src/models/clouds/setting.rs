//! A setting that becomes part of an address.

use crate::models::error::ModelError;
use crate::models::provider::Provider;

pub(super) struct Setting<'a> {
    /// Its name among the provider's options.
    pub option: &'static str,
    pub configured: Option<&'a str>,
    pub variables: &'a [&'a str],
    pub example: &'static str,
}

impl Setting<'_> {
    /// From config, else from the first of its variables that is set. Nothing in it can lead to another host.
    pub fn read(&self, provider: &Provider<'_>) -> Result<Option<String>, ModelError> {
        let from_config = self.configured.map(|value| (self.key(provider), value));
        let from_variable =
            || self.variables.iter().find_map(|name| Some((name.to_string(), provider.variable(&[name])?)));
        let Some((place, value)) = from_config.or_else(from_variable) else { return Ok(None) };
        let value = value.trim().to_ascii_lowercase();
        // A project's id may start with a domain and a colon, and never stands in a host's name.
        let marks = if self.option == "project" { "-.:" } else { "-" };
        if value.is_empty() || !value.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c)) {
            let hint = format!("write the name alone, as in {}", self.example);
            return Err(ModelError::new(
                format!("{place} holds more than letters, digits and hyphens"),
                hint,
            ));
        }
        Ok(Some(value))
    }

    pub fn missing(&self, provider: &Provider<'_>) -> ModelError {
        ModelError::new(
            format!("provider {:?} has no {}", provider.id, self.option),
            format!("set {} in config, or {}", self.key(provider), self.variables.join(" or ")),
        )
    }

    fn key(&self, provider: &Provider<'_>) -> String {
        format!("provider.{}.options.{}", provider.id, self.option)
    }
}
