//! The agent loop.

pub mod models;
