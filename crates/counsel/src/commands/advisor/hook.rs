//! `counsel advisor hook`

use std::io::{self, Read};

use counsel_hosts::hook::{Answer, Payload};

use crate::context::Context;
use crate::error::Result;
use crate::output;

const MOST_BYTES: u64 = 64 << 20;

/// Whatever goes wrong is told to the user in the answer. Any other ending could stop the host.
pub async fn run(context: &Context) -> Result {
    let (answer, event) = match read() {
        Ok(payload) => (context.engine.answer_hook(&payload).await, payload.hook_event_name),
        Err(why) => {
            let message = format!("The hook's input cannot be read, so nothing was checked: {why}");
            (Answer { for_user: vec![message], ..Answer::default() }, String::new())
        }
    };
    match answer.to_json(&event) {
        Some(json) => output::print(&json.to_string()),
        None => Ok(()),
    }
}

fn read() -> io::Result<Payload> {
    let mut bytes = Vec::new();
    io::stdin().take(MOST_BYTES).read_to_end(&mut bytes)?;
    let text = counsel_session::without_lone_surrogates(&String::from_utf8_lossy(&bytes));
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}
