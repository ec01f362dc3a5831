//! A shell line while it runs, in a call or as a background job.

mod ending;
mod jobs;
mod printed;
mod screen;
mod shell;
mod unattended;

pub use ending::{Ending, Report};
pub use jobs::{Job, JobTable, Jobs};
pub use shell::{Launch, Running};
