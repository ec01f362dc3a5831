//! `counsel eval`: replays a project's own commits as tasks under several set-ups, and reports what a solved task
//! costs.
//!
//! [`mine`] makes tasks, a [`Plan`] runs trials as a client of the engine, and a [`Report`] compares them. Every
//! function here blocks, so call it off an async runtime's threads.

pub mod atif;
mod confine;
mod copy;
mod data;
mod digest;
mod files;
mod git;
mod host;
mod installs;
mod launchers;
mod mine;
mod origin;
mod report;
mod results;
mod run;
mod setup;
mod statistics;
mod task;
mod test_command;
mod test_files;
mod turn;

pub use data::Data;
pub use host::Host;
pub use mine::{MineOptions, MineProgress, Mined, mine};
pub use report::{Comparison, Evidence, Findings, Report, Score, write_page};
pub use results::State;
pub use run::{Plan, RunOptions, RunProgress, RunSummary};
pub use setup::Pair;
