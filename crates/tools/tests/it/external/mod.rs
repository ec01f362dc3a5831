//! Snapshots, the web and MCP.
