//! From the name of a model to where it lives and what it can do: the catalogue, config and keys together.

mod access;
mod address;
mod catalogue;
mod clouds;
mod description;
mod endpoint;
mod error;
mod listing;
mod provider;
mod saved;
mod secrets;
mod served;
mod target;
#[cfg(test)]
mod tests;

pub use access::{Access, chatgpt_login};
pub use catalogue::{catalogue_date, refresh};
pub use description::describe;
pub use error::ModelError;
pub use listing::{Listing, default_model, list};
pub use saved::saved_keys;
pub use secrets::{key_files, key_variables};
pub use target::{Target, parse, resolve};
