//! What a client sees: commands, and the messages, parts and events projected from the log.

pub mod import;
