//! Files, search, shell, snapshots, web and MCP.
//!
//! A call of a built-in tool has two phases. [`Toolbox::prepare`] changes nothing and says which permissions
//! the call needs; the caller judges them, and [`Prepared::run`] does the work. Nothing here reads config.

mod activity;
mod arguments;
mod call;
pub mod checkout;
mod files;
mod formatter;
mod http;
mod limits;
mod lock;
mod lookalike;
pub mod mcp;
pub mod media;
mod parallel;
mod paths;
mod prepared;
pub mod process;
mod running;
pub mod sandbox;
mod search;
mod shell;
pub mod snapshot;
mod spec;
mod temporary;
mod toolbox;
pub mod web;
pub mod worktree;

pub use activity::Activity;
pub use arguments::{conform, name_ignored};
pub use call::{Effect, Need, Output, Progress, Seen, ToolError};
pub use files::patch::patched_files;
pub use files::read::{Attached, quote_is_in_file};
pub use formatter::Formatter;
pub use limits::{Bounded, Limits};
pub use prepared::{Prepared, permission_of, uses_patch};
pub use running::{Job, JobTable, Jobs};
pub use search::list_files;
pub use shell::bash::UNSANDBOXED;
pub use spec::{parse_input, spec};
pub use toolbox::Toolbox;
