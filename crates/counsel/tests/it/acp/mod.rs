//! `counsel acp`

mod choices;
mod editor;
mod sessions;
mod turns;
