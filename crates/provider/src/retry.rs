//! When to try a failed request again.

use std::time::Duration;

use crate::{Error, ErrorKind};

/// How often one request is sent again.
pub const MOST_RETRIES: u32 = 5;
/// A provider that asks for more patience than this is not waited for.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// How long to wait after try number `attempt` (the first is 1) has failed, or `None` to give up.
pub fn delay(attempt: u32, error: &Error) -> Option<Duration> {
    let ErrorKind::Transient { retry_after } = error.kind else { return None };
    if attempt > MOST_RETRIES {
        return None;
    }
    let wait = retry_after.unwrap_or(FIRST_WAIT * 2u32.pow(attempt.saturating_sub(1)));
    (wait <= LONGEST_WAIT).then_some(wait)
}
