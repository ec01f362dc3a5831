//! Where and when an entry stands.

/// An entry's index in its log.
pub type Pos = usize;
/// Unix time in milliseconds.
pub type Millis = i64;
