//! The user's hooks, with the payloads and the answers of Claude Code's.

mod answer;
mod calls;
mod lifecycle;
mod names;
mod process;
mod runner;
mod stop;
mod watch;

pub use self::calls::CallHooks;
pub use self::lifecycle::{Lifecycle, PromptVerdict};
pub use self::runner::Hooks;
pub use self::stop::StopHooks;
