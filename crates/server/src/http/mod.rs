//! OpenCode's HTTP API.
