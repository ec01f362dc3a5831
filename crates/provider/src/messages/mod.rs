//! Anthropic Messages.

mod decode;
mod encode;
mod parameters;
mod usage;

pub(crate) use decode::Reader;
pub(crate) use encode::{open, write_messages};

pub(crate) use parameters::{parameters, set_thinking_and_cap};

pub(crate) const ADVISOR_BETA: &str = "advisor-tool-2026-03-01";
