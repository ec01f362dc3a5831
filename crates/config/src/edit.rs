//! Writing one of counsel's own settings, with the rest of the file left as it is.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use crate::files::{create_private_folder, replace};
use crate::project::OWN_NAMES;
use crate::{ConfigError, files, jsonc};

/// Sets the key at `path`, such as `["verify", "check"]`, in a folder's `counsel.json[c]`, and returns that file.
/// OpenCode does not read it. The folder and the file are made if they are missing.
pub fn set(folder: &Path, path: &[&str], value: &Value) -> Result<PathBuf, ConfigError> {
    let [plain, commented] = OWN_NAMES.map(|name| folder.join(name));
    let file = if plain.exists() && !commented.exists() { plain } else { commented };
    let text = files::read_exact(&file)?.unwrap_or_default();
    let edited = jsonc::set(&text, &file.display().to_string(), path, &value.to_string())?;
    if edited != text {
        fs::create_dir_all(folder).map_err(|error| ConfigError::unwritable(folder, error))?;
        files::replace(&file, &edited, 0o644)?;
    }
    Ok(file)
}
