//! The `webfetch` tool.
