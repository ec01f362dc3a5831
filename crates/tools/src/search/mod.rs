//! The `glob` and `grep` tools, which walk folders as ripgrep does.

mod excerpt;
pub mod glob;
pub mod grep;
mod opener;
mod results;
mod walk;

pub use walk::list_files;
