//! What a load has to tell the user.

use indexmap::IndexMap;

use crate::text::printable;

/// A thing that several files hold is named once, with the first of them.
#[derive(Clone, Debug, Default)]
pub struct Notices(IndexMap<String, String>);

impl Notices {
    pub fn add(&mut self, place: &str, message: String) {
        self.0.entry(message).or_insert_with(|| place.to_owned());
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0.into_iter().map(|(message, place)| printable(&format!("{place}: {message}"))).collect()
    }
}
