//! A settings file that is being edited.

use counsel_config::in_a_host::SERVER;

use super::addition::Addition;

/// Errors are clauses.
pub trait Document {
    /// Whether the file has anything at these keys.
    fn has(&self, keys: &[&str]) -> bool;

    /// Whether it holds the addition, in this version or another.
    fn holds(&self, addition: &Addition) -> bool;

    /// Puts the addition in, in place of an older version of it.
    fn add(&mut self, addition: &Addition) -> Result<(), String>;

    fn remove(&mut self, addition: &Addition);

    /// Removes the object or the list at these keys, if it holds nothing.
    fn prune(&mut self, keys: &[&str]);

    fn text(&self) -> String;
}

pub fn name_is_taken() -> String {
    format!("another MCP server is named `{SERVER}`")
}
