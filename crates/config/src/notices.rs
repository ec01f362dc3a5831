use indexmap::IndexMap;

/// What is not acted on. A thing that several files hold is named once, with the first of them.
#[derive(Debug, Default)]
pub struct Notices(IndexMap<String, String>);

impl Notices {
    pub fn add(&mut self, place: &str, message: String) {
        self.0.entry(message).or_insert_with(|| place.to_owned());
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0.into_iter().map(|(message, place)| crate::printable(&format!("{place}: {message}"))).collect()
    }
}
