//! Writing one of counsel's own settings, with the rest of the file left as it is.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use crate::files::replace_private;
use crate::project::OWN_NAMES;
use crate::{ConfigError, files, jsonc_edit};

/// Sets the key at `path`, such as `["verify", "check"]`, in a folder's `counsel.json[c]`, and returns that file.
/// OpenCode does not read it. The folder and the file are made if they are missing.
pub fn set(folder: &Path, path: &[&str], value: &Value) -> Result<PathBuf, ConfigError> {
    let [plain, commented] = OWN_NAMES.map(|name| folder.join(name));
    let file = if plain.exists() && !commented.exists() { plain } else { commented };
    files::rewrite(&file, 0o644, |text| jsonc_edit::set(text, &file, path, value))?;
    Ok(file)
}
