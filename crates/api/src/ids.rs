//! Public ids in OpenCode's format: a prefix, 12 hex digits from the clock, and 14 random characters.
//!
//! Clients sort by id, so those made in one process always rise, even if the clock steps back. Session ids
//! fall, which puts the newest first.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use counsel_session::fork::IdKind;

use crate::{Error, Result};

const LOW_48_BITS: u64 = (1 << 48) - 1;
const LONGEST: usize = 128;

pub fn session() -> String {
    format_id("ses", !tick())
}

pub fn message() -> String {
    format_id("msg", tick())
}

pub fn part() -> String {
    format_id("prt", tick())
}

pub fn permission() -> String {
    format_id("per", tick())
}

pub fn question() -> String {
    format_id("que", tick())
}

pub fn event() -> String {
    format_id("evt", tick())
}

/// For a tool call that counsel makes itself.
pub fn call() -> String {
    format_id("call", tick())
}

/// For the copies in a fork.
pub fn of_kind(kind: IdKind) -> String {
    match kind {
        IdKind::Message => message(),
        IdKind::Part => part(),
        IdKind::Question => question(),
    }
}

/// The id of the project whose root is this folder: its FNV-1a hash.
pub fn project(root: &str) -> String {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for byte in root.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    format!("{hash:016x}")
}

/// Checks an id that a client chose. `prefix` is `ses`, `msg` or `prt`.
pub fn validate(prefix: &str, id: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if id.starts_with(prefix) && id.len() <= LONGEST && id.bytes().all(is_plain) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "This id must start with \"{prefix}\" and hold at most {LONGEST} letters, digits, `_` and `-`."
    )))
}

/// Milliseconds times 4096, plus a counter.
fn tick() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    LAST.fetch_max(now << 12, Ordering::Relaxed);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

fn format_id(prefix: &str, tick: u64) -> String {
    let mut id = format!("{prefix}_{:012x}", tick & LOW_48_BITS);
    id.extend(std::iter::repeat_with(fastrand::alphanumeric).take(14));
    id
}
