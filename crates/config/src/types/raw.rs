//! A config file as it is written. Each layer is checked against these types, and so is their merge.

use std::time::Duration;

use indexmap::IndexMap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::advisor::{Caching, Checkpoint, Transport};
use super::agent::AgentMode;
use super::hooks::{HookEvent, HookSource, RawHookGroup};
use super::programs::McpOAuth;
use super::provider::ProviderConfig;
use super::scalar::{ShortOr, dollars, duration, filled, model, models};
use super::settings::{Compaction, Experimental, Server, ToolOutput, VerifySettings};
use crate::mode::Mode;
use crate::permission::Action;
use crate::words::words;

/// Permission name to an action, or to patterns with their actions.
pub type Permissions = IndexMap<String, ShortOr<Action, IndexMap<String, Action>>>;

/// The config of counsel: opencode.json[c] or counsel.json[c].
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "counsel config")]
pub struct RawConfig {
    /// The schema that editors check this file against.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The executor, as provider/model or provider/model#variant.
    #[serde(deserialize_with = "model")]
    pub model: Option<String>,
    /// The model that writes titles.
    #[serde(deserialize_with = "model")]
    pub small_model: Option<String>,
    /// The agent that sessions start with.
    #[serde(deserialize_with = "filled")]
    pub default_agent: Option<String>,
    /// How deep subagents nest. With 1 they cannot delegate.
    pub subagent_depth: Option<u32>,
    /// Read from the project's own opencode.json[c] only.
    #[serde(rename = "autoAdvisorMode")]
    _mode: Option<Mode>,
    pub agent: IndexMap<String, RawAgent>,
    pub command: IndexMap<String, RawCommand>,
    pub provider: IndexMap<String, ProviderConfig>,
    /// The only providers to use.
    pub enabled_providers: Option<Vec<String>>,
    /// Providers never to use.
    pub disabled_providers: Vec<String>,
    pub mcp: IndexMap<String, RawMcp>,
    /// Whether the model gets only the names of MCP tools, and looks up the ones that it needs.
    #[serde(rename = "mcpToolSearch")]
    pub mcp_tool_search: bool,
    /// What needs approval. The last matching rule wins.
    #[schemars(with = "Option<ShortOr<Action, Permissions>>")]
    pub permission: Permissions,
    /// Rules in OpenCode 2's form.
    pub permissions: Vec<OrderedRule>,
    /// Denials of tools, providers, MCP servers and skills that no rule lifts.
    pub policies: Vec<Policy>,
    /// The older way to allow or deny tools.
    #[serde(rename = "tools")]
    _tools: IndexMap<String, bool>,
    /// More instruction files: paths or globs.
    pub instructions: Vec<String>,
    pub skills: RawSkills,
    /// true for the built-in formatters, or changes and additions to them.
    pub formatter: Option<ShortOr<bool, IndexMap<String, RawFormatter>>>,
    /// Commands to run at an event. The hooks of all layers add up.
    pub hooks: IndexMap<HookEvent, Vec<RawHookGroup>>,
    /// Also runs the hooks in these agents' settings.
    #[serde(rename = "hooksFrom")]
    pub hooks_from: Vec<HookSource>,
    pub verify: VerifySettings,
    /// The most that one turn may cost, in US dollars.
    #[serde(rename = "maxCost", deserialize_with = "dollars")]
    #[schemars(with = "Option<f64>")]
    pub max_cost: Option<Decimal>,
    /// The longest that one turn may take, such as "20m".
    #[serde(rename = "maxTime", deserialize_with = "duration")]
    #[schemars(with = "Option<String>", extend("default" = null))]
    pub max_time: Option<Duration>,
    /// true to confine the model's commands, or how to confine them.
    pub sandbox: Option<ShortOr<bool, RawSandbox>>,
    pub compaction: Compaction,
    pub tool_output: ToolOutput,
    /// Whether to keep snapshots of files for undo.
    pub snapshot: Option<bool>,
    /// The shell that runs commands.
    #[serde(deserialize_with = "filled")]
    pub shell: Option<String>,
    pub server: Server,
    pub experimental: Experimental,
    #[serde(deserialize_with = "filled")]
    pub username: Option<String>,
    #[serde(rename = "logLevel")]
    pub log_level: Option<LogLevel>,
}

words! {
    LogLevel { Debug = "DEBUG", Info = "INFO", Warn = "WARN", Error = "ERROR" }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct OrderedRule {
    /// The permission's name.
    pub action: String,
    /// The pattern.
    pub resource: String,
    pub effect: Action,
}

/// The last one that matches counts, and the user's come after a project's.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Policy {
    /// tool.use, provider.use, mcp.use or skill.use.
    pub action: String,
    /// A pattern for the name, or for a tool PERMISSION:PATTERN.
    pub resource: String,
    pub effect: Effect,
}

words! {
    Effect { Allow = "allow", Deny = "deny" }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawAgent {
    /// When to use it. Other agents read this to choose a subagent.
    pub description: Option<String>,
    pub mode: Option<AgentMode>,
    #[serde(deserialize_with = "model")]
    pub model: Option<String>,
    /// The models to go on with when its own stays overloaded or out of quota.
    #[serde(deserialize_with = "models")]
    pub fallback: Vec<String>,
    #[serde(deserialize_with = "filled")]
    pub variant: Option<String>,
    #[serde(deserialize_with = "filled")]
    pub prompt: Option<String>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    #[schemars(with = "Option<ShortOr<Action, Permissions>>")]
    pub permission: Permissions,
    pub permissions: Vec<OrderedRule>,
    #[serde(rename = "tools")]
    _tools: IndexMap<String, bool>,
    /// The only tools that it may use, such as "Read" or "Bash(git diff *)". It allows none of them by itself.
    #[serde(rename = "allowedTools")]
    pub allowed_tools: Option<Vec<String>>,
    /// Tools that it may never use.
    #[serde(rename = "disallowedTools")]
    pub disallowed_tools: Vec<String>,
    /// The most model requests in one turn.
    #[serde(deserialize_with = "at_least::<1, _>")]
    #[schemars(range(min = 1))]
    pub steps: Option<u32>,
    pub hidden: Option<bool>,
    pub disable: bool,
    pub color: Option<String>,
    /// Request options. Unknown fields of the agent go here too.
    pub options: Map<String, Value>,
    /// The model that this agent consults, or false for none.
    pub advisor: Option<ShortOr<Off, RawAdvisor>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RawAdvisor {
    /// provider/model; a bare id means Anthropic. One of the layers must set it.
    #[serde(deserialize_with = "model")]
    pub model: Option<String>,
    /// Calls of the advisor tool in one turn; 3 if absent.
    #[serde(deserialize_with = "at_least::<1, _>")]
    #[schemars(range(min = 1))]
    pub max_uses: Option<u32>,
    /// The cap on one piece of guidance; 2048 if absent.
    #[serde(deserialize_with = "at_least::<1024, _>")]
    #[schemars(range(min = 1024))]
    pub max_tokens: Option<u32>,
    #[serde(deserialize_with = "caching")]
    #[schemars(with = "Option<ShortOr<Off, Caching>>")]
    pub caching: Option<Caching>,
    pub transport: Option<Transport>,
    pub checkpoints: Vec<Checkpoint>,
    /// US dollars of advice in one session.
    #[serde(deserialize_with = "dollars")]
    #[schemars(with = "Option<f64>")]
    pub budget: Option<Decimal>,
    /// Whether a malformed verdict or opinion is asked for once more.
    pub repair: bool,
    /// The models to go on with when `model` stays overloaded or out of quota.
    #[serde(deserialize_with = "models")]
    pub fallback: Vec<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawSandbox {
    /// Whether commands may reach the network.
    pub network: bool,
    /// More places that commands may write.
    pub write: Vec<String>,
    /// Places that commands cannot read. The lists of all layers add up.
    pub hide: Vec<String>,
}

impl RawAgent {
    /// Its advisor, unless it has none or `false`.
    pub fn advisor(&self) -> Option<&RawAdvisor> {
        match &self.advisor {
            Some(ShortOr::Object(advisor)) => Some(advisor),
            _ => None,
        }
    }
}

/// `false`.
#[derive(Debug, JsonSchema)]
#[schemars(with = "bool", inline, extend("const" = false))]
pub struct Off;

impl<'de> Deserialize<'de> for Off {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected = r#"expected false, or an object such as {"model": "anthropic/claude-opus-4-6"}"#;
        if Value::deserialize(deserializer)? == false { Ok(Self) } else { Err(D::Error::custom(expected)) }
    }
}

/// A later layer switches caching off again with `false` or `"off"`.
fn caching<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Caching>, D::Error> {
    match Value::deserialize(deserializer)? {
        value if value == false || value == "off" => Ok(None),
        Value::String(word) => word.parse().map(Some).map_err(D::Error::custom),
        _ => Err(D::Error::custom(r#"expected "5m", "1h" or false"#)),
    }
}

fn at_least<'de, const LEAST: u32, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    match u32::deserialize(deserializer) {
        Ok(number) if number >= LEAST => Ok(Some(number)),
        _ => Err(D::Error::custom(format!("expected a whole number, {LEAST} or more"))),
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawCommand {
    /// The prompt, with $ARGUMENTS, $1, !`shell line` and @file.
    pub template: Option<String>,
    pub description: Option<String>,
    #[serde(deserialize_with = "filled")]
    pub agent: Option<String>,
    #[serde(deserialize_with = "model")]
    pub model: Option<String>,
    #[serde(deserialize_with = "filled")]
    pub variant: Option<String>,
    /// Whether it runs in a child session.
    pub subtask: Option<bool>,
}

words! {
    McpKind { Local = "local", Remote = "remote" }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawMcp {
    #[serde(rename = "type")]
    pub kind: Option<McpKind>,
    /// The program of a local server, and its arguments.
    pub command: Vec<String>,
    pub cwd: Option<String>,
    pub environment: IndexMap<String, String>,
    /// The address of a remote server.
    #[serde(deserialize_with = "filled")]
    pub url: Option<String>,
    pub headers: IndexMap<String, String>,
    /// false if a remote server has no login, or the client to log in as.
    pub oauth: Option<ShortOr<bool, McpOAuth>>,
    pub enabled: Option<bool>,
    /// In milliseconds.
    pub timeout: Option<u64>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawFormatter {
    /// The program and its arguments. $FILE is the edited file.
    pub command: Vec<String>,
    pub extensions: Vec<String>,
    pub environment: IndexMap<String, String>,
    pub disabled: bool,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RawSkills {
    /// More folders to search for SKILL.md files.
    pub paths: Vec<String>,
}

/// The JSON Schema of a config file.
pub fn schema() -> Value {
    schemars::schema_for!(RawConfig).to_value()
}
