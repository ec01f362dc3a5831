//! What a project may not do until the user trusts it, and the record of that trust.

pub(crate) mod guard;
pub(crate) mod rules;

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use sha2::{Digest, Sha256};

use crate::{Config, ConfigError, Environment, files};

/// The key of a part that is a whole file or folder.
pub(crate) const LINK: &str = "link";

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
}

/// One printable line.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::printable(&format!("{}: {} {}", self.file.display(), self.key, self.effect)))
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
        let name = |part: &Part| match part.key.as_str() {
            LINK => format!("the link {}", part.file.display()),
            key => key.to_owned(),
        };
        let names: IndexSet<String> = self.parts.iter().map(name).collect();
        let names = Vec::from_iter(names).join(", ");
        let line = format!(
            "this project is not trusted, so these are skipped: {names}; `counsel trust` applies them"
        );
        (!self.is_empty()).then(|| crate::printable(&line))
    }

    /// The file whose existence says that exactly these parts are trusted.
    pub(crate) fn record(&self, environment: &Environment, root: &Path) -> PathBuf {
        let fields = self.parts.iter().flat_map(|part| {
            [part.file.as_os_str().as_encoded_bytes(), part.key.as_bytes(), part.content.0.as_bytes()]
        });
        records(environment, root).join(digest(fields))
    }
}

/// Trusts the parts that `config` skipped, as they were when it was loaded. That config becomes stale.
pub fn grant(config: &Config) -> Result<(), ConfigError> {
    if config.untrusted.is_empty() {
        return Ok(());
    }
    files::create_private_folder(&records(&config.environment, &config.root))?;
    let record = config.untrusted.record(&config.environment, &config.root);
    files::replace(&record, &format!("{}\n", config.root.display()), 0o600)
}

/// Takes back all trust in a project, and tells whether there was any.
pub fn revoke(environment: &Environment, root: &Path) -> Result<bool, ConfigError> {
    let folder = records(environment, root);
    match std::fs::remove_dir_all(&folder) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(ConfigError::unwritable(&folder, error)),
    }
}

/// A project has one record for each state that was trusted, since its folders and branches can differ.
fn records(environment: &Environment, root: &Path) -> PathBuf {
    environment.data_dir().join("trust").join(digest([root.as_os_str().as_encoded_bytes()]))
}

fn digest<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_le_bytes());
        hasher.update(field);
    }
    format!("{:x}", hasher.finalize())
}
