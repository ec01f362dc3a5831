use std::fmt;
use std::path::Path;

use crate::text::printable;

/// What is wrong, where, and what to do next. It displays as `FILE:LINE: message`, then a `hint:` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    /// `FILE:LINE`, a file, or the name of a variable.
    pub place: String,
    pub message: String,
    pub hint: String,
}

impl ConfigError {
    pub(crate) fn new(place: impl fmt::Display, message: impl fmt::Display, hint: impl Into<String>) -> Self {
        Self { place: place.to_string(), message: message.to_string(), hint: hint.into() }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(path.display(), format!("cannot be read: {cause}"), "fix the file or move it away")
    }

    pub(crate) fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        let hint =
            "nothing was changed; check the permissions of the file and its folder, and the free space";
        Self::new(path.display(), format!("cannot be written: {cause}"), hint)
    }

    /// The notice for a file that counsel can do without.
    pub(crate) fn skipped(&self) -> String {
        printable(&format!("{}: {}; it is skipped", self.place, self.message))
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = printable(&format!("{}: {}", self.place, self.message));
        write!(f, "{line}\nhint: {}", printable(&self.hint))
    }
}

impl std::error::Error for ConfigError {}
