//! Amazon Bedrock's Converse.

mod decode;
mod encode;
mod parameters;

pub(crate) use decode::Reader;
pub(crate) use encode::{open, write_messages};
pub(crate) use parameters::parameters;
