//! Config as users write it, in a scratch home and project.
#![allow(clippy::unwrap_used)]

mod agents;
mod commands;
mod hooks;
mod instructions;
mod keys;
mod layers;
mod limits;
mod mode;
mod opencode_2;
mod permissions;
mod setup;
mod trust;
