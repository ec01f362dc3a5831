//! The only agent loop: one task per running session, with commands in and events out.
//!
//! What to do next is decided by `counsel_session` and `counsel_advisor`. This crate acts on it. Its modules
//! import one way, in the order that ARCHITECTURE.md gives.

mod advice;
mod calls;
mod clients;
mod consult;
mod error;
mod exchange;
#[cfg(test)]
mod fixture;
mod guard;
mod hooks;
mod host;
mod intake;
mod lineup;
pub mod models;
mod runtime;
mod sessions;
mod toolset;
mod turn;
mod verify;
mod workspace;

pub use clients::Attendance;
pub use counsel_config::schema as config_schema;
pub use error::of_config;
pub use host::{HostRequest, hosts_advisor};
pub use lineup::sandbox::policy as sandbox_policy;
pub use toolset::{log_in_to_mcp, log_out_of_mcp};
pub use workspace::{Engine, Options};
