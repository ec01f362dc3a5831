//! What a workspace offers: agents, commands, models, and who answers.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ModelChoice, Object, PermissionRule, Transport};

/// The folders of a workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// The working directory.
    pub directory: String,
    /// The project's root.
    pub worktree: String,
    pub home: String,
    /// The folder of the global config.
    pub config: String,
    /// counsel's data folder.
    pub state: String,
}

/// Something that the user should know, which is no part of the conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub level: Level,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

impl Notice {
    pub fn info(message: impl Into<String>) -> Self {
        Self { level: Level::Info, message: message.into() }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: Level::Warning, message: message.into() }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self { level: Level::Error, message: message.into() }
    }
}

/// Who answers the next prompt. Models are `provider/model`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lineup {
    pub agent: String,
    pub model: String,
    pub variant: Option<String>,
    /// The size of the model's context window, if known.
    #[serde(rename = "contextLimit")]
    pub context_limit: Option<u64>,
    /// Who gives guidance.
    pub advisor: Option<AdvisorSeat>,
    /// Who answers as `@advisor`; absent when the executor's own model stands in.
    pub consultant: Option<String>,
    pub mode: Mode,
    /// How many decisions the session has auto-executed.
    #[serde(rename = "autoExecutions")]
    pub auto_executions: u32,
    /// Whether its commands run in the sandbox.
    #[serde(default)]
    pub sandbox: bool,
    /// Absent when there is neither a check nor a review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verify: Option<crate::VerifySettings>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AdvisorSeat {
    pub model: String,
    pub transport: Transport,
    /// Why `auto` chose the portable transport.
    #[serde(rename = "whyNotNative")]
    pub why_not_native: Option<String>,
    /// Its advice will come encrypted.
    pub encrypted: bool,
    /// US dollars of advice per session.
    pub budget: Option<f64>,
}

/// The value of `autoAdvisorMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Off,
    Lite,
    Full,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Lite => "lite",
            Self::Full => "full",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub mode: AgentMode,
    /// Built in.
    pub native: bool,
    pub hidden: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelChoice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(rename = "topP", default, skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<u64>,
    pub permission: Vec<PermissionRule>,
    /// Holds the agent's `advisor` settings, if it has any.
    pub options: Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AgentMode {
    Primary,
    Subagent,
    #[default]
    All,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Command {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub source: CommandSource,
    pub template: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subtask: Option<bool>,
    /// The placeholders in the template, such as `$1` and `$ARGUMENTS`.
    pub hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CommandSource {
    #[default]
    Command,
    Mcp,
    Skill,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// The path of its `SKILL.md`.
    pub location: String,
    pub content: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum McpStatus {
    Connected,
    Disabled,
    Failed { error: String },
    NeedsAuth,
}

/// A provider and its models. It has no field for a key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provider {
    pub id: String,
    pub name: String,
    pub source: ProviderSource,
    /// The environment variables that can hold its key.
    pub env: Vec<String>,
    /// Always empty, since options can hold secrets.
    pub options: Object,
    pub models: IndexMap<String, Model>,
    /// It has a key, or needs none.
    #[serde(skip)]
    pub connected: bool,
    /// Only a key can connect it.
    #[serde(skip)]
    pub needs_key: bool,
    /// Its other ways in, and the settings that it needs.
    #[serde(skip)]
    pub guide: Option<String>,
    /// The id of the model to offer first.
    #[serde(skip)]
    pub preferred: Option<String>,
}

/// Where a provider's key or definition comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProviderSource {
    Env,
    Config,
    /// The catalogue alone.
    #[default]
    Custom,
    /// A stored key.
    Api,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    pub id: String,
    #[serde(rename = "providerID")]
    pub provider_id: String,
    pub name: String,
    pub api: ModelApi,
    pub capabilities: Capabilities,
    pub cost: ModelCost,
    pub limit: ModelLimit,
    /// `active`, `alpha`, `beta` or `deprecated`.
    pub status: String,
    /// Always empty, like `headers`, since both can hold secrets.
    pub options: Object,
    pub headers: IndexMap<String, String>,
    pub release_date: String,
    /// The names of its variants, each with an empty object.
    pub variants: IndexMap<String, Object>,
    /// Whether `cost` is known. An unknown price is served as zero.
    #[serde(skip)]
    pub priced: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelApi {
    /// The model's id on the wire.
    pub id: String,
    pub url: String,
    /// The package name that stands for the protocol.
    pub npm: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    pub temperature: bool,
    pub reasoning: bool,
    pub attachment: bool,
    pub toolcall: bool,
    pub interleaved: bool,
    pub input: Modalities,
    pub output: Modalities,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Modalities {
    pub text: bool,
    pub audio: bool,
    pub image: bool,
    pub video: bool,
    pub pdf: bool,
}

/// US dollars per million tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelCost {
    pub input: f64,
    pub output: f64,
    pub cache: CacheCost,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CacheCost {
    pub read: f64,
    pub write: f64,
}

/// Tokens; zero when unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelLimit {
    pub context: u64,
    pub output: u64,
}
