//! What config resolves to.

pub mod advisor;
pub mod agent;
pub mod programs;
pub mod provider;
pub mod scalar;
pub mod settings;
