//! A tool's schema and its arguments both come from one type, so they cannot drift apart.

use counsel_session::ToolSpec;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ToolError;

/// Describes a tool whose arguments are a `T`. The doc comments of its fields are what the model reads.
pub fn spec<T: JsonSchema>(name: &str, description: &str) -> ToolSpec {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(trim)).with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Default::default()));
    ToolSpec {
        name: name.to_owned(),
        description: description.trim().to_owned(),
        parameters: schema.to_value(),
    }
}

/// Removes what costs tokens in every request and tells a model nothing.
fn trim(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    object.retain(|key, value| match key.as_str() {
        "title" | "format" | "default" => false,
        "minimum" => *value != 0,
        _ => true,
    });
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::String(text)) = object.get_mut("description") {
        *text = text.replace('\n', " ");
    }
    if let Some(kinds) = object.get_mut("type")
        && let Some([kind, null]) = kinds.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *kinds = kind.clone();
    }
}

/// Reads the arguments of a call of `tool`. Unknown ones are ignored.
pub fn parse_input<T: DeserializeOwned>(tool: &str, input: &Value) -> Result<T, ToolError> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let place = error.path().iter().next().map(|_| format!("`{}`: ", error.path())).unwrap_or_default();
        let cause = error.inner().to_string();
        let cause = crate::limits::clip(&cause, 300);
        ToolError::failed(format!(
            "Invalid arguments for {tool}: {place}{cause}. Call it again with arguments that fit its schema."
        ))
    })
}
