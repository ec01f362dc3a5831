//! Files, search, shell, snapshots, web and MCP.

pub mod mcp;
pub mod snapshot;
pub mod web;
