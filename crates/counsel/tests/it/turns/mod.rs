//! How a turn runs, recovers and ends.

mod compaction;
mod cut_anywhere;
mod endings;
mod generated_log;
mod pinned;
mod retries;
mod sharing;
mod subagents;
mod titles;

use counsel_testkit::*;

/// One model for each protocol.
const PROTOCOLS: [&str; 3] = [SONNET, SMALL, REASONER];

fn using(model: &str) -> App {
    let app = app!();
    app.configure(json!({ "model": model }));
    app
}
