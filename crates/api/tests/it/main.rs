//! The projection, tested with plain logs.

mod consultations;
mod format;
mod messages;
mod plain;
mod replay;
mod story;
