//! Gemini's own protocol, on Google's API and on Vertex.
//!
//! A block's native JSON is the list of parts that it came as, since a signature goes back on the part that bore it.

mod decode;
mod encode;
mod parameters;

pub(crate) use decode::Reader;
pub(crate) use encode::{open, write_messages};
pub(crate) use parameters::parameters;
