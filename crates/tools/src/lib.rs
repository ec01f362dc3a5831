//! Files, search, shell, snapshots, web and MCP.
//!
//! A call of a built-in tool has two phases. [`Toolbox::prepare`] changes nothing and says which permissions
//! the call needs; the caller judges them, and [`Prepared::run`] does the work. Nothing here reads config.

mod call;
mod limits;
pub mod mcp;
pub mod process;
pub mod snapshot;
mod spec;
mod toolbox;
pub mod web;

pub use call::{Effect, Need, Output, Progress, ToolError};
pub use limits::{Bounded, Limits};
pub use spec::{parse_input, spec};
pub use toolbox::*;
