//! Tools, prompts and resources from MCP servers. The SDK's types stay inside this module.

mod catalogue;
mod config;
mod connection;
mod content;
mod failure;
mod form;
mod handler;
mod oauth;
mod offer;
mod prompts;
mod remote;
mod request;
mod schema;
mod search;
mod server;
mod servers;
mod sse;
mod streams;

pub use catalogue::{name_prefix, plain_name};
pub use config::{Host, OAuth, ServerConfig, ServerStatus, Status, Transport};
pub use content::Content;
pub use form::{Question, User};
pub use oauth::Login;
pub use prompts::Prompt;
pub use search::{list_names, search};
pub use servers::{Caller, Instructions, OfferedTool, Resource, Servers, log_in, log_out};
