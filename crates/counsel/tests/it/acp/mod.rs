//! `counsel acp`

mod choices;
pub mod editor;
mod sessions;
mod turns;
