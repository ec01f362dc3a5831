//! The settings that say where on a cloud a model runs, and as whom.

pub(super) mod azure;
pub(super) mod bedrock;
mod setting;
pub(super) mod vertex;
