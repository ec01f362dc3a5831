//! A `SKILL.md` file.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::notices::Notices;
use crate::text::squeezed;
use crate::{ConfigError, files, front_matter};

/// Keys with which other agents narrow what a skill does, or where. Each comes with what holds here instead.
const NOT_ACTED_ON: [(&[&str], &str); 5] = [
    (
        &["allowedtools", "disallowedtools", "tools", "permission", "permissions"],
        "the agent's own permissions hold while a skill is in use",
    ),
    (&["context", "agent"], "a skill is used in the session itself"),
    (&["model", "effort"], "a skill is used with the session's model"),
    (&["paths", "globs"], "a skill is offered for every file"),
    (&["hooks"], "a skill starts no commands of its own"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    /// Where `path` led when it was read.
    pub real_path: PathBuf,
    /// The text after the front matter.
    pub content: String,
    /// Whether a model may load it. If not, every agent's rules deny it.
    pub for_model: bool,
    /// Whether it is also a slash command.
    pub for_user: bool,
}

impl Skill {
    pub(crate) fn parse(path: &Path, text: &str, notices: &mut Notices) -> Result<Self, ConfigError> {
        let mut document = front_matter::parse(path, text)?;
        if let Some(place) = &document.stray {
            notices.add(place, format!("in the skill {}, {}", folder_name(path), front_matter::STRAY));
        }
        let mut skill = Self {
            name: front_matter::take_text(&mut document.fields, "name").unwrap_or_else(|| folder_name(path)),
            description: front_matter::take_text(&mut document.fields, "description").unwrap_or_default(),
            path: path.to_owned(),
            real_path: files::resolved(path),
            content: document.body,
            for_model: true,
            for_user: true,
        };
        for (key, value) in &document.fields {
            match squeezed(key).as_str() {
                _ if value.is_null() => {}
                "disablemodelinvocation" => skill.for_model &= is_no(value),
                "userinvocable" | "userinvokable" => skill.for_user &= !is_no(value),
                "disable" | "disabled" if !is_no(value) => skill.switch_off(),
                "enabled" if is_no(value) => skill.switch_off(),
                name => {
                    if let Some((_, instead)) = NOT_ACTED_ON.iter().find(|(keys, _)| keys.contains(&name)) {
                        notices.add(
                            &path.display().to_string(),
                            format!("`{key}` in a skill is ignored: {instead}"),
                        );
                    }
                }
            }
        }
        Ok(skill)
    }

    fn switch_off(&mut self) {
        self.for_model = false;
        self.for_user = false;
    }
}

fn is_no(value: &Value) -> bool {
    match value {
        Value::String(word) => ["false", "no", "off"].contains(&word.trim().to_lowercase().as_str()),
        _ => *value == false || *value == 0,
    }
}

pub(crate) fn folder_name(path: &Path) -> String {
    path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}
