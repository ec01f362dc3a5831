//! `counsel serve`, as its clients see it.

mod advisor;
pub mod client;
mod events;
mod files;
mod guard;
mod sessions;
mod turns;
