//! When the advisor is consulted, what it is shown, and what may follow from its reply.
//!
//! Every rule is a function of the log and of plain settings. Nothing here does I/O.

mod carried_over;
pub mod checkpoint;
pub mod decision;
pub mod diff;
pub mod intent;
pub mod limits;
mod next;
pub mod prompts;
mod quoting;
pub mod red_team;
pub mod reply;
pub mod stats;
pub mod test_files;
pub mod tools;
pub mod transcript;
pub mod transport;
pub mod verify;

pub use carried_over::carried_over;
pub use next::{Duty, Policy, next};
