//! The HTTP API, the Agent Client Protocol and the share page.

pub mod acp;
pub mod http;
mod patch;
pub mod share;
