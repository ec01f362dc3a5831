//! What config files hold, and what they resolve to.

pub mod advisor;
pub mod agent;
pub mod hooks;
pub mod programs;
pub mod provider;
pub mod raw;
pub mod scalar;
pub mod settings;
