//! Which keys counsel knows, and what it says about the others.

use serde::de::value::Error as ProbeError;
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use serde_json::Value;

use crate::json::{Object, object_at, strings};
use crate::mask;
use crate::text::{is_url, nearest};
use crate::types::programs::McpOAuth;
use crate::types::provider::{
    ModelConfig, ModelCost, ModelLimit, ModelRoute, ProviderConfig, ProviderOptions,
};
use crate::types::raw::{
    RawAdvisor, RawAgent, RawCommand, RawConfig, RawFormatter, RawMcp, RawSandbox, RawSkills,
};
use crate::types::settings::{Compaction, Experimental, Server, ToolOutput, VerifySettings};

type Fields = &'static [&'static str];

/// Request options that people write as fields of an agent.
const REQUEST_OPTIONS: [&str; 5] =
    ["reasoningEffort", "reasoningSummary", "textVerbosity", "thinking", "effort"];

enum Shape {
    Fields(Fields),
    /// An object whose keys are names that the user chose.
    Names,
    Free,
}

fn shape(path: &[&str]) -> Shape {
    Shape::Fields(match path {
        [] => fields::<RawConfig>(),
        ["agent" | "command" | "provider" | "mcp" | "formatter"] | ["provider", _, "models"] => {
            return Shape::Names;
        }
        ["agent", _] => fields::<RawAgent>(),
        ["agent", _, "advisor"] => fields::<RawAdvisor>(),
        ["command", _] => fields::<RawCommand>(),
        ["provider", _] => fields::<ProviderConfig>(),
        ["provider", _, "options"] => fields::<ProviderOptions>(),
        ["provider", _, "models", _] => fields::<ModelConfig>(),
        ["provider", _, "models", _, "limit"] => fields::<ModelLimit>(),
        ["provider", _, "models", _, "provider"] => fields::<ModelRoute>(),
        ["provider", _, "models", _, "cost", ..] => fields::<ModelCost>(),
        ["mcp", _] => fields::<RawMcp>(),
        ["mcp", _, "oauth"] => fields::<McpOAuth>(),
        ["formatter", _] => fields::<RawFormatter>(),
        ["skills"] => fields::<RawSkills>(),
        ["verify"] => fields::<VerifySettings>(),
        ["sandbox"] => fields::<RawSandbox>(),
        ["compaction"] => fields::<Compaction>(),
        ["tool_output"] => fields::<ToolOutput>(),
        ["server"] => fields::<Server>(),
        ["experimental"] => fields::<Experimental>(),
        _ => return Shape::Free,
    })
}

/// Leaves only keys that are acted on, each in its proper letter case, and reports the rest.
pub fn sort_out(config: &mut Object, notices: &mut Vec<String>) {
    visit(&[], config, notices);
    if let Some(Value::Array(entries)) = config.get_mut("instructions") {
        entries.retain(|entry| match entry.as_str() {
            Some(url) if is_url(url) => {
                notices.push(format!("instructions: {} is not fetched; save it as a file", mask::url(url)));
                false
            }
            _ => true,
        });
    }
}

fn visit(path: &[&str], object: &mut Object, notices: &mut Vec<String>) {
    let shape = shape(path);
    if let Shape::Free = shape {
        return;
    }
    let mut options = Object::new();
    for (mut key, mut value) in std::mem::take(object) {
        if value.is_null() {
            continue;
        }
        if let Shape::Fields(known) = shape {
            let Some(name) = known.iter().find(|name| name.eq_ignore_ascii_case(&key)) else {
                let at = [path, &[&key]].concat();
                if matches!(path, ["agent", _]) && nearest(&key, known).is_none() {
                    add_request_option(&mut options, &at, value, notices);
                } else {
                    notices.extend(unused(&at, &value, known));
                }
                continue;
            };
            key = (*name).to_owned();
        }
        if let Value::Object(inner) = &mut value {
            visit(&[path, &[&key]].concat(), inner, notices);
        }
        object.insert(key, value);
    }
    if !options.is_empty()
        && let Some(written) = object_at(object, "options")
    {
        options.append(written);
        *written = options;
    }
}

/// An agent's unknown field is a request option, as in OpenCode.
fn add_request_option(options: &mut Object, path: &[&str], value: Value, notices: &mut Vec<String>) {
    let Some(&key) = path.last() else { return };
    if key == "name" {
        return;
    }
    if !REQUEST_OPTIONS.contains(&key) {
        notices
            .push(format!("{} is not a field of an agent, so it counts as a request option", path.join(".")));
    }
    options.insert(key.to_owned(), value);
}

/// The notices for a key that is not acted on. There are none if its value asks for what counsel does anyway.
fn unused(path: &[&str], value: &Value, known: Fields) -> Vec<String> {
    let is_empty =
        value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Object::is_empty);
    let is_off = is_empty || *value == false;
    let why = match path {
        ["plugin" | "plugins"] => {
            let specs = value.as_array().into_iter().flatten();
            let names = specs.filter_map(|spec| spec.get(0).or(spec.get("package")).unwrap_or(spec).as_str());
            return names.map(skipped_plugin).collect();
        }
        ["skills", "urls"] => {
            let skipped = |url| format!("skills: {} is not fetched; save it in a folder", mask::url(url));
            return strings(Some(value)).into_iter().map(skipped).collect();
        }
        ["share"] if *value == "disabled" || *value == "manual" => return Vec::new(),
        // Other programs leave their own marks in these files.
        [.., key] if key.starts_with(['_', '$']) || key.starts_with("//") => return Vec::new(),
        ["share" | "enterprise"] => "counsel uploads no session",
        ["update"] if *value == "disable" => return Vec::new(),
        ["autoupdate" | "update"] => "counsel never checks for updates",
        ["lsp"] => "counsel runs no language servers",
        // The interface reads these itself.
        ["keybinds"] => return Vec::new(),
        ["theme" | "tui" | "layout"] => "the interface has its own look",
        ["compaction", "prune"] => "old tool output stays until a compaction, so that prompt caches hit",
        ["watcher"] => "counsel has no file watcher",
        ["references" | "reference"] => "allow those folders with permission.external_directory",
        ["attachment" | "media"] => "large images are always scaled down to 2000 pixels",
        ["server", "mdns" | "mdnsDomain"] => "the server does not announce itself",
        ["experimental", "openTelemetry"] => "counsel sends no telemetry",
        ["experimental", "batch_tool" | "disable_paste_summary"]
        | ["provider", _, "options", "enterpriseUrl"] => "counsel does not have this feature",
        _ => {
            let near = path.last().and_then(|key| nearest(key, known));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            return vec![format!("{} is not a key that counsel knows, and is ignored{hint}", path.join("."))];
        }
    };
    if is_off { Vec::new() } else { vec![format!("{} is ignored: {why}", path.join("."))] }
}

pub fn skipped_plugin(name: &str) -> String {
    format!("the plugin {name} is skipped: counsel runs no JavaScript plugins")
}

/// The keys that serde reads into `T`, so that no list of them has to be kept in step with the type.
fn fields<'de, T: Deserialize<'de>>() -> Fields {
    struct Probe<'a>(&'a mut Fields);

    impl<'de> Deserializer<'de> for Probe<'_> {
        type Error = ProbeError;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, ProbeError> {
            Err(ProbeError::custom(""))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            fields: Fields,
            visitor: V,
        ) -> Result<V::Value, ProbeError> {
            *self.0 = fields;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut found: Fields = &[];
    // It always fails, once it has told its fields.
    T::deserialize(Probe(&mut found)).ok();
    found
}
