//! What clients hold: the engine, and the workspace of each directory.

mod catalog;
mod engine;
mod listings;
mod project;
mod setup;
mod undo;

pub use self::engine::{Engine, Options};
