//! Takes what the user sends, and makes a logged request of it.

pub mod answers;
pub mod command;
mod hooks;
pub mod local;
pub mod mcp;
mod parts;
mod prompts;
mod retry;
mod submit;
mod template;
pub mod unattended;
mod verify;
mod withdraw;

pub use self::prompts::{compact, prompt, shell};
pub use self::withdraw::withdraw;
