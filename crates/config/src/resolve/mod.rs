//! From merged layers to a [`Config`].

mod agents;
mod entries;
mod patterns;
pub mod rules;

use std::path::PathBuf;

use indexmap::IndexMap;

use crate::layer::merge::merge;
use crate::layer::{self, Layer, Object};
use crate::mask::Merged;
use crate::reader::Reader;
use crate::remembered::{self, Remembered};
use crate::trust::Untrusted;
use crate::trust::rules::Ceiling;
use crate::types::raw::{LogLevel, RawConfig};
use crate::types::scalar::ShortOr;
use crate::{ADVISOR, Config, ConfigError, Skill};

/// What a load has read.
#[derive(Debug, Default)]
pub struct Gathered {
    pub layers: Vec<Layer>,
    pub merged: Object,
    /// Of two with one name, the later counts.
    pub skills: Vec<Skill>,
    pub untrusted: Untrusted,
    pub untrusted_templates: Vec<String>,
    pub ceiling: Ceiling,
    pub trusted_links: Vec<PathBuf>,
}

impl Gathered {
    pub fn new(layers: Vec<Layer>) -> Self {
        Self { merged: merge(&layers), layers, ..Self::default() }
    }

    /// Where the last layer that has a key writes it.
    fn place(&self, path: &[&str]) -> String {
        let layer = self.layers.iter().rfind(|layer| layer.get(path).is_some());
        layer.map_or_else(|| "config".to_owned(), |layer| layer.place(path))
    }

    fn error(&self, path: &[&str], message: &str, hint: &str) -> ConfigError {
        ConfigError::new(self.place(path), format!("{}: {message}", path.join(".")), hint)
    }

    fn typed(&self) -> Result<RawConfig, ConfigError> {
        layer::typed(&self.merged).map_err(|(path, message)| {
            self.error(&Vec::from_iter(path.iter().map(String::as_str)), &message, "correct the value")
        })
    }

    fn default_agent(&self, raw: &RawConfig) -> Result<String, ConfigError> {
        let found = self.ceiling.start.as_deref().or_else(|| rules::starting_agent(raw));
        found.map(str::to_owned).ok_or_else(|| match &raw.default_agent {
            Some(name) => {
                let message = format!("{name:?} is not an enabled agent that can run a session");
                self.error(&["default_agent"], &message, "name an agent whose mode is `primary` or `all`")
            }
            None => self.error(
                &["agent"],
                "no agent can run a session",
                "enable one whose mode is `primary` or `all`",
            ),
        })
    }
}

pub fn config(mut reader: Reader<'_>, mut gathered: Gathered) -> Result<Config, ConfigError> {
    let (environment, project) = (reader.environment, reader.project);
    let raw = gathered.typed()?;
    let remembered = read_remembered(&mut reader);
    let agents = agents::resolve(environment, &project.root, &gathered, &raw, remembered.advisor.as_deref())?;
    if raw.agent.get(ADVISOR).is_some_and(|advisor| advisor.disable) {
        let message =
            r#"agent.advisor.disable is ignored: "permission": {"advisor": "deny"} stops consultations"#;
        reader.notices.add(&gathered.place(&["agent", ADVISOR, "disable"]), message.into());
    }
    let mut skills: IndexMap<_, _> =
        gathered.skills.drain(..).map(|skill| (skill.name.clone(), skill)).collect();
    skills.sort_keys();
    let commands = entries::commands(&raw, &skills, &gathered, &mut reader.notices);
    let mcp = entries::servers(&raw, &gathered, &mut reader);
    let formatters = entries::formatters(&raw);
    let default_agent = gathered.default_agent(&raw)?;
    Ok(Config {
        environment: environment.clone(),
        root: project.root.clone(),
        directory: project.directory.clone(),
        is_git: project.is_git,
        model: raw.model.or(remembered.model),
        small_model: raw.small_model,
        default_agent,
        subagent_depth: raw.subagent_depth.unwrap_or(1),
        agents,
        commands,
        skills,
        providers: raw.provider,
        enabled_providers: raw.enabled_providers,
        disabled_providers: raw.disabled_providers,
        mcp,
        formatters,
        formatting: !matches!(raw.formatter, None | Some(ShortOr::Short(false))),
        compaction: raw.compaction,
        tool_output: raw.tool_output,
        snapshot: raw.snapshot.unwrap_or(true),
        shell: raw.shell,
        server: raw.server,
        experimental: raw.experimental,
        username: raw.username,
        log_level: raw.log_level.map(LogLevel::name),
        instructions: raw.instructions,
        sources: gathered.layers.iter().map(|layer| layer.source.display().to_string()).collect(),
        notices: reader.notices.into_lines().into_iter().chain(gathered.untrusted.notice()).collect(),
        trusted: gathered.untrusted.is_empty(),
        untrusted: gathered.untrusted,
        trusted_links: gathered.trusted_links,
        merged: Merged { value: gathered.merged, inserted: reader.inserted },
        watched: reader.watched,
    })
}

fn read_remembered(reader: &mut Reader<'_>) -> Remembered {
    if reader.watched.look(&remembered::path(reader.environment)).is_none() {
        return Remembered::default();
    }
    remembered::read(reader.environment).unwrap_or_else(|error| {
        reader.notices.add(&error.place, format!("{}; it is skipped", error.message));
        Remembered::default()
    })
}
