//! Config layers, agents, permission rules and trust.
//!
//! [`load`] reads OpenCode's files into a [`Config`]. The crate is synchronous and starts no process.

pub mod auth;
mod command;
mod config;
mod environment;
mod error;
mod files;
mod instructions;
mod jsonc;
mod layer;
mod load;
mod mask;
pub mod mode;
mod notices;
pub mod permission;
mod project;
mod reader;
pub mod remembered;
mod resolve;
mod template;
pub mod trust;
mod types;
mod wildcard;

pub use command::{Command, CommandSource, Piece};
pub use config::{Config, Skill};
pub use environment::Environment;
pub use error::ConfigError;
pub use instructions::{instructions, nested_instructions};
pub use load::load;
pub use mode::Mode;
pub use permission::{Action, Rule};
pub use project::Project;
pub use types::advisor::{AdvisorSettings, Caching, Checkpoint, Transport};
pub use types::agent::{ADVISOR, Agent, AgentMode};
pub use types::programs::{Formatter, McpServer, McpTransport};
pub use types::provider::{
    Modalities, ModelConfig, ModelCost, ModelLimit, ModelRoute, ProviderConfig, ProviderOptions,
};
pub use types::raw::schema;
pub use types::scalar::Timeout;
pub use types::settings::{Compaction, Experimental, Server, ToolOutput};

/// Text from a file, made safe for one line of a terminal.
fn printable(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).collect()
}
