//! Providers and models, in the format of models.dev.
//!
//! A catalogue file is JSON with one provider or model on each line, so that a lookup parses one line:
//!
//! ```text
//! {
//! "anthropic":{"name":"Anthropic","models":{
//!  "claude-opus-5":{"name":"Claude Opus 5"}
//! }}
//! }
//! ```

mod entry;
mod lookup;
mod package;
mod refresh;
mod section;

pub use entry::{ModelEntry, ProviderEntry, Route};
pub use lookup::{Catalogue, undated};
pub use package::{Cloud, Package};
pub use refresh::{DEFAULT_URL, RefreshError, bundle, refresh};
