//! From what config says about permissions to each agent's list of rules.

pub mod agent;
pub mod names;
mod patterns;
pub mod policies;
mod tool_lists;
