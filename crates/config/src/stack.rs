//! Layers in their order, with their merge.

use crate::error::ConfigError;
use crate::json::Object;
use crate::layer::merge::merge;
use crate::layer::{Layer, typed};
use crate::types::raw::RawConfig;

pub struct Stack {
    /// Lowest precedence first.
    pub layers: Vec<Layer>,
    pub merged: Object,
}

impl Stack {
    pub fn new(layers: Vec<Layer>) -> Self {
        let merged = merge(layers.iter().map(|layer| (&layer.value, layer.from_project)));
        Self { layers, merged }
    }

    /// The last layer that has a key.
    fn layer_of(&self, path: &[&str]) -> Option<&Layer> {
        self.layers.iter().rfind(|layer| layer.get(path).is_some())
    }

    pub fn place(&self, path: &[&str]) -> String {
        match self.layer_of(path) {
            Some(layer) => layer.place(path),
            None => "config".to_owned(),
        }
    }

    pub fn error(&self, path: &[&str], message: &str, hint: &str) -> ConfigError {
        ConfigError::new(self.place(path), format!("{}: {message}", path.join(".")), hint)
    }

    pub fn typed(&self) -> Result<RawConfig, ConfigError> {
        typed::read(&self.merged).map_err(|fault| {
            let path: Vec<&str> = fault.path.iter().map(String::as_str).collect();
            self.error(&path, &fault.message, "correct the value")
        })
    }
}
