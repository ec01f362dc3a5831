//! Waiting for conditions, and assertions on text.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a test waits for anything. It is generous because only a failing test uses it up.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Whether `condition` came true in time.
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(50)));
    }
    true
}

#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(eventually(condition), "waited in vain until {what}");
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, wanted: &str) {
    let text = text.as_ref();
    assert!(text.contains(wanted), "{wanted:?} is missing from:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, unwanted: &str) {
    let text = text.as_ref();
    assert!(!text.contains(unwanted), "{unwanted:?} should not be in:\n{text}");
}

/// A panic in one thread already fails the test, so a poisoned lock adds nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
