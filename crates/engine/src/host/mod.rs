//! Advises another agent, the host, through its hooks and as its MCP server.
//!
//! Each of the host's sessions has a log of its own, for its budget, its record and its rounds. A turn in it stays
//! open from one prompt of the host's to the next, while many short processes add to it.

mod commands;
mod hook;
mod requests;
mod session;
mod turns;

pub use self::hook::answer_hook;
pub use self::requests::{HostRequest, answer_request};
pub use self::session::hosts_advisor;
