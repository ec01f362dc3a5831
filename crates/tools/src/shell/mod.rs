//! The `bash` and `job` tools, and the analysis of what a line would do.

pub mod bash;
mod expansion;
mod gate;
pub mod job_tool;
mod line;
mod needs;
mod options;
mod parse;
mod read_only;
mod scope;
mod streams;
mod syntax;
mod word;
mod wrappers;
