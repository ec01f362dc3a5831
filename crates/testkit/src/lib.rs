//! A scripted model provider on loopback, and a harness that runs the binary against it.
//!
//! ```ignore
//! use counsel_testkit::*;
//!
//! let app = app!();
//! app.advise(json!({ "model": OPUS }));
//! app.script(SONNET, [consults("Use a queue.") + bash("ls"), says("Planned."), says("Next.")]);
//!
//! app.run("Plan the importer").ok().prints("Planned.").reports("Use a queue.");
//! app.resume("Go on").ok();
//!
//! assert!(app.request(2).extends(&app.request(1)));
//! ```
//!
//! A test fails by itself if the provider refused a request or a scripted reply was never asked for. This
//! crate shares no code with counsel, so that a mistake in one cannot hide in the other. Its functions panic
//! on whatever should fail a test.

mod app;
mod json;
mod latch;
mod ledger;
mod models;
mod process;
mod provider;
mod reply;
mod request;
pub mod rules;
mod terminal;
mod wait;
mod wire;

pub use app::App;
pub use latch::Latch;
pub use ledger::{Bill, Pass};
pub use models::*;
pub use process::{Invocation, Output, Process, Signal, is_running};
pub use provider::Provider;
pub use reply::*;
pub use request::{Protocol, Request, ToolResult};
pub use serde_json::{Value, json};
pub use terminal::{Terminal, keys};
pub use wait::{PATIENCE, assert_has, assert_lacks, wait_until};

/// An [`App`] for the `counsel` binary of the package under test.
#[macro_export]
macro_rules! app {
    () => {
        $crate::App::new(env!("CARGO_BIN_EXE_counsel"))
    };
}
