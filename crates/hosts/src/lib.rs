//! What counsel knows of the agents that it advises from outside: their settings, hook payloads and transcripts.
//!
//! Such an agent is a host. This crate asks no model and starts no process.

pub mod caller;
pub mod hook;
mod host;
pub mod install;
pub mod transcript;

pub use host::Host;
