//! Scripted models that know the prompts of the manual's first ten minutes, in any order.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use counsel_testkit::*;

use super::scenarios::{ADVICE, ADVISOR};

const UNKNOWN: &str = "This model is scripted, and knows only the prompts of the manual's first ten minutes.";

/// Leaves counsel as it is after installing, with no key and no model, except that Anthropic's address is ours.
pub fn stage(app: &App) {
    let options = json!({ "baseURL": app.url(), "nativeAdvisor": true });
    app.write(app.user_config(), json!({ "provider": { "anthropic": { "options": options } } }).to_string());
    let mut coming = VecDeque::new();
    app.respond(move |request| {
        if request.model() == wire_id(ADVISOR) {
            return says(ADVICE);
        }
        if let Some(replies) = replies_to(&request.last_message()) {
            coming = replies.into();
        }
        coming.pop_front().unwrap_or_else(|| says(UNKNOWN))
    });
}

/// A `PATH` on which `counsel` is this binary.
pub fn path_with(binary: &Path) -> OsString {
    let mut path = binary.parent().map(OsString::from).unwrap_or_default();
    path.push(":");
    path.push(std::env::var_os("PATH").unwrap_or_default());
    path
}

fn replies_to(message: &str) -> Option<Vec<Reply>> {
    let rounded_up = "(cents + people - 1) / people";
    if message.contains("What does split.sh do?") {
        Some(vec![reads("split.sh"), says("It divides a bill in cents among people, and prints each share.")])
    } else if message.contains("Round each share up") {
        Some(vec![shares_of(rounded_up), says("Each share is now rounded up.")])
    } else if message.contains("Fix the failing test") {
        Some(vec![
            shares_of(rounded_up),
            says("Fixed: the shares are now rounded up."),
            shares_of("cents / people + (person <= cents % people)"),
            says("The first shares now take the odd cents."),
        ])
    } else {
        None
    }
}

/// Writes the whole script, so that it works whatever the user has undone or rejected.
fn shares_of(formula: &str) -> Reply {
    let script =
        format!("cents=$1 people=$2\nfor person in $(seq \"$people\"); do\n  echo $(({formula}))\ndone\n");
    writes("split.sh", &script)
}
