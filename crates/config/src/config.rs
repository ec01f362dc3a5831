//! The result of loading.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use rust_decimal::Decimal;
use serde_json::Value;

use crate::claude;
use crate::command::Command;
use crate::environment::Environment;
use crate::error::ConfigError;
use crate::mask::Merged;
use crate::mode::{self, Mode};
use crate::project::Project;
use crate::rules::policies;
use crate::skill::Skill;
use crate::types::agent::Agent;
use crate::types::hooks::Hook;
use crate::types::programs::{Formatter, McpServer};
use crate::types::provider::ProviderConfig;
use crate::types::raw::Policy;
use crate::types::settings::{Compaction, Experimental, SandboxSettings, Server, ToolOutput, VerifySettings};
use crate::untrusted::part::Untrusted;
use crate::watched::Watched;

/// Everything that holds for one working directory.
#[derive(Clone, Debug)]
pub struct Config {
    pub environment: Environment,
    /// The git worktree, or `directory` outside git. Absolute, with links resolved.
    pub root: PathBuf,
    /// Absolute, with links resolved.
    pub directory: PathBuf,
    pub is_git: bool,
    /// In one of counsel's worktrees, the same place in the project's own checkout. Otherwise, this place.
    pub origin: Project,
    /// `provider/model`: from config, else the remembered one.
    pub model: Option<String>,
    /// The variant that config gives with `model`, as `provider/model#variant`.
    pub variant: Option<String>,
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
    /// Whether the model looks up MCP tools, rather than getting all their schemas in every request.
    pub mcp_tool_search: bool,
    /// The entries of `formatter`, which change or add to the built-in ones.
    pub formatters: Vec<Formatter>,
    /// Whether `formatter` is `true` or an object. Otherwise nothing is formatted.
    pub formatting: bool,
    /// In the order of their layers.
    pub hooks: Vec<Hook>,
    pub verify: VerifySettings,
    /// The most that one turn may cost, in US dollars.
    pub max_cost: Option<Decimal>,
    /// The longest that one turn may take.
    pub max_time: Option<Duration>,
    /// Absent when config leaves the sandbox off.
    pub sandbox: Option<SandboxSettings>,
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
    /// The variables that `{env:}` names.
    pub variables: Vec<String>,
    /// The files that `{file:}` names.
    pub named_files: Vec<PathBuf>,
    /// One printable line for each thing that is not acted on, untrusted parts included.
    pub notices: Vec<String>,
    /// What the project asks for and does not get until it is trusted.
    pub untrusted: Untrusted,
    /// Whether all of the project's config is in force: it is trusted, or needs no trust.
    pub trusted: bool,
    /// Paths in the project that lead out of it, and that trust lets counsel follow.
    pub(crate) trusted_links: Vec<PathBuf>,
    /// The user has trusted the project, as it is now.
    pub(crate) is_granted: bool,
    pub(crate) providers_under_cap: Option<IndexMap<String, ProviderConfig>>,
    pub(crate) policies: Vec<Policy>,
    /// What OpenCode 2 reads otherwise in the files that were read.
    pub(crate) differences: Vec<String>,
    /// A trial's mode, which no file can change.
    pub(crate) fixed_mode: Option<Mode>,
    pub(crate) merged: Merged,
    pub(crate) watched: Watched,
}

impl Config {
    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents.get(name)
    }

    /// Whether `enabled_providers`, `disabled_providers` and `policies` let a provider be used.
    pub fn allows_provider(&self, id: &str) -> bool {
        let lists = |list: &[String]| list.iter().any(|listed| listed == id);
        self.enabled_providers.as_deref().is_none_or(lists)
            && !lists(&self.disabled_providers)
            && policies::allows(&self.policies, policies::PROVIDER, id)
    }

    /// Whether no policy denies an MCP server of this name.
    pub fn allows_mcp_server(&self, name: &str) -> bool {
        policies::allows(&self.policies, policies::MCP, name)
    }

    /// Whether counsel may start a program that the project holds, such as a formatter in `node_modules`.
    /// A project whose config needs no trust is not trusted by that alone.
    pub fn trusts_project_programs(&self) -> bool {
        self.is_granted
    }

    /// The config for a turn whose cap on cost does not come from config: without the prices that an untrusted
    /// project may have lowered. There is none if that is this config.
    pub fn under_cap(&self) -> Option<Self> {
        let providers = self.providers_under_cap.clone()?;
        Some(Self { providers, providers_under_cap: None, ..self.clone() })
    }

    /// The mode as it is now, since it can change during a turn.
    pub fn mode(&self) -> Result<Mode, ConfigError> {
        match self.fixed_mode {
            Some(mode) => Ok(mode),
            None => Ok(mode::read(&self.origin.root, &self.origin.directory)?.0),
        }
    }

    /// Claude Code's settings whose hooks `hooksFrom` would bring in, if it is not set.
    pub fn hooks_on_offer(&self) -> Vec<PathBuf> {
        if claude::is_wanted(&self.merged.value) {
            return Vec::new();
        }
        claude::files_with_hooks(&self.environment, &self.root)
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
