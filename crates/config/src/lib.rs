//! Config layers, agents, permission rules and trust.
//!
//! [`load`] reads OpenCode's files into a [`Config`]. The crate is synchronous and starts no process.

pub mod approvals;
pub mod auth;
mod claude;
mod command;
mod config;
mod duration;
pub mod edit;
mod environment;
mod error;
mod files;
mod front_matter;
pub mod in_a_host;
mod instructions;
mod json;
pub mod jsonc;
mod jsonc_edit;
pub mod keybinds;
mod layer;
mod load;
mod mask;
pub mod mcp;
pub mod mode;
mod notices;
pub mod opencode_2;
pub mod permission;
mod project;
mod reader;
pub mod remembered;
mod resolve;
mod rules;
mod shell;
mod skill;
mod sources;
mod stack;
mod template;
pub mod test_command;
pub mod text;
pub mod told;
pub mod trial;
pub mod trust;
mod types;
mod untrusted;
mod watched;
mod wildcard;
mod words;
pub mod worktree;

pub use command::{Command, CommandSource};
pub use config::Config;
pub use duration::parse_duration;
pub use environment::Environment;
pub use error::ConfigError;
pub use instructions::{instructions, nested_instructions};
pub use jsonc::object as parse_jsonc;
pub use load::load;
pub use mode::Mode;
pub use permission::{Action, Rule};
pub use project::{CONFIG_NAMES, Project};
pub use shell::shell_word;
pub use skill::Skill;
pub use template::{Piece, split_words};
pub use types::advisor::{AdvisorSettings, Caching, Checkpoint, Transport};
pub use types::agent::{ADVISOR, Agent, AgentMode};
pub use types::hooks::{Hook, HookEvent};
pub use types::programs::{Formatter, McpOAuth, McpServer, McpTransport};
pub use types::provider::{
    CostTier, Modalities, ModelConfig, ModelCost, ModelLimit, ModelRoute, ProviderConfig, ProviderOptions,
};
pub use types::raw::schema;
pub use types::scalar::Timeout;
pub use types::settings::{Compaction, Experimental, SandboxSettings, Server, ToolOutput, VerifySettings};
