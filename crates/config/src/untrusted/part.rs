//! The parts of a project's config that wait for trust.

use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::error::ConfigError;
use crate::files;
use crate::text::printable;

/// The key of a part that is a whole file or folder.
const LINK: &str = "link";

/// The parts of a project's config that were skipped. Empty when it is trusted, or needs no trust.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Untrusted {
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Relative to the project's root.
    pub file: PathBuf,
    /// Such as `provider.anthropic.options.baseURL`.
    pub key: String,
    /// What it would do, such as `starts a command: npx some-server`. It holds no secret.
    pub effect: String,
    /// The provider whose requests it would change.
    pub provider: Option<String>,
    /// What trust is given to: it lapses when this changes.
    pub(crate) content: Hidden,
}

/// Text that may hold a key, and so stays out of debug output.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Hidden(pub String);

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

impl Part {
    pub(crate) fn new(root: &Path, file: &Path, key: String, effect: String, content: String) -> Self {
        let file = file.strip_prefix(root).unwrap_or(file).to_owned();
        Self { file, key, effect, provider: None, content: Hidden(content) }
    }

    pub(crate) fn link(root: &Path, link: &Path) -> Self {
        let target = files::resolved(link).display().to_string();
        Self::new(root, link, LINK.into(), format!("leads out of the project, to {target}"), target)
    }
}

/// One printable line.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&format!("{}: {} {}", self.file.display(), self.key, self.effect)))
    }
}

impl Untrusted {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Fails, naming `counsel trust`, if a skipped part concerns a provider that is about to be used.
    pub fn check_provider(&self, id: &str) -> Result<(), ConfigError> {
        let Some(part) = self.parts.iter().find(|part| part.provider.as_deref() == Some(id)) else {
            return Ok(());
        };
        Err(ConfigError::new(
            part.file.display(),
            format!("{} {}, and this project is not trusted", part.key, part.effect),
            "read the project's config, then run `counsel trust`, or pass --trust for one run",
        ))
    }

    /// One line for all of them, so that a large config does not fill the screen at each run.
    pub(crate) fn notice(&self) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let name = |part: &Part| match part.key.as_str() {
            LINK => format!("the link {}", part.file.display()),
            key => key.to_owned(),
        };
        let names: IndexSet<String> = self.parts.iter().map(name).collect();
        let names = Vec::from_iter(names).join(", ");
        let line = format!(
            "this project is not trusted, so these are skipped: {names}; `counsel trust` applies them"
        );
        Some(printable(&line))
    }
}
