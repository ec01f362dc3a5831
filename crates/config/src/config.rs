//! The result of loading.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::Value;

use crate::files::Watched;
use crate::mask::Merged;
use crate::trust::Untrusted;
use crate::{
    Agent, Command, Compaction, Environment, Experimental, Formatter, McpServer, ProviderConfig, Server,
    ToolOutput,
};

/// Everything that holds for one working directory.
#[derive(Clone, Debug)]
pub struct Config {
    pub environment: Environment,
    /// The git worktree, or `directory` outside git. Absolute, with links resolved.
    pub root: PathBuf,
    /// Absolute, with links resolved.
    pub directory: PathBuf,
    pub is_git: bool,
    /// `provider/model`: from config, else the remembered one.
    pub model: Option<String>,
    pub small_model: Option<String>,
    /// A key of `agents`.
    pub default_agent: String,
    /// How deep subagents nest; 1 means that they cannot delegate.
    pub subagent_depth: u32,
    /// The enabled agents, built-in ones first. The hidden `title` and `compaction` can name a model.
    pub agents: IndexMap<String, Agent>,
    /// Built-in commands, the user's, then skills.
    pub commands: IndexMap<String, Command>,
    /// Sorted by name.
    pub skills: IndexMap<String, Skill>,
    pub providers: IndexMap<String, ProviderConfig>,
    pub enabled_providers: Option<Vec<String>>,
    pub disabled_providers: Vec<String>,
    pub mcp: IndexMap<String, McpServer>,
    /// The entries of `formatter`, which change or add to the built-in ones.
    pub formatters: Vec<Formatter>,
    /// Whether `formatter` is `true` or an object. Otherwise nothing is formatted.
    pub formatting: bool,
    pub compaction: Compaction,
    pub tool_output: ToolOutput,
    pub snapshot: bool,
    pub shell: Option<String>,
    pub server: Server,
    pub experimental: Experimental,
    pub username: Option<String>,
    /// `DEBUG`, `INFO`, `WARN` or `ERROR`.
    pub log_level: Option<&'static str>,
    /// The paths and globs of the `instructions` key; [`crate::instructions()`] reads them.
    pub instructions: Vec<String>,
    /// The files and variables that were read, lowest precedence first.
    pub sources: Vec<String>,
    /// One printable line for each thing that is not acted on, untrusted parts included.
    pub notices: Vec<String>,
    /// What the project asks for and does not get until it is trusted.
    pub untrusted: Untrusted,
    /// Whether all of the project's config is in force: it is trusted, or needs no trust.
    pub trusted: bool,
    /// Paths in the project that lead out of it, and that trust lets counsel follow.
    pub(crate) trusted_links: Vec<PathBuf>,
    pub(crate) merged: Merged,
    pub(crate) watched: Watched,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    /// The text after the front matter.
    pub content: String,
}

impl Config {
    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents.get(name)
    }

    /// Whether `enabled_providers` and `disabled_providers` let a provider be used.
    pub fn allows_provider(&self, id: &str) -> bool {
        let lists = |list: &[String]| list.iter().any(|listed| listed == id);
        self.enabled_providers.as_deref().is_none_or(lists) && !lists(&self.disabled_providers)
    }

    /// Whether a file that this was loaded from, or could have been, has changed. It reads no file.
    pub fn is_stale(&self) -> bool {
        self.watched.changed()
    }

    /// The merged config in OpenCode's shape, with every secret replaced by `***`.
    pub fn masked(&self) -> Value {
        self.merged.masked()
    }
}
