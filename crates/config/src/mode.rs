//! `autoAdvisorMode`, which lives in the project's own opencode.json[c] and nowhere else.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::project::{CONFIG_NAMES, SHARED_NAMES, dot_folders, folders_down};
use crate::words::words;
use crate::{ConfigError, Environment, files, jsonc, jsonc_edit};

pub(crate) const KEY: &str = "autoAdvisorMode";

words! {
    /// What happens when the executor meets a blocking decision.
    #[derive(Default)]
    Mode {
        /// The executor decides alone.
        #[default]
        Off = "off",
        /// The advisor is consulted, and the user decides.
        Lite = "lite",
        /// As lite, but a confident factual answer is acted on at once.
        Full = "full",
    }
}

/// The mode in force, and the file that sets it.
pub fn read(root: &Path, directory: &Path) -> Result<(Mode, Option<PathBuf>), ConfigError> {
    let Some(Setting { path, text, value }) = in_force(&candidates(root, directory))? else {
        return Ok((Mode::Off, None));
    };
    let mode = Mode::deserialize(value).map_err(|error| {
        let place = format!("{}:{}", path.display(), jsonc::locate(&text, &[KEY]).line);
        ConfigError::new(place, format!("{KEY}: {error}"), "run `counsel advisor mode off`, `lite` or `full`")
    })?;
    Ok((mode, Some(path)))
}

/// Sets the mode in the file whose value is in force, else in an existing project config, else in a new one,
/// and returns that file. The environment tells which files are the user's global config, which is never written.
pub fn write(
    environment: &Environment,
    root: &Path,
    directory: &Path,
    mode: Mode,
) -> Result<PathBuf, ConfigError> {
    let candidates = candidates(root, directory);
    let path = match in_force(&candidates)? {
        Some(setting) => setting.path,
        None => {
            let existing = candidates.into_iter().find(|path| path.exists() && !is_global(environment, path));
            existing.unwrap_or_else(|| root.join("opencode.jsonc"))
        }
    };
    if is_global(environment, &path) {
        let hint = "give the project an opencode.jsonc of its own";
        return Err(ConfigError::new(
            path.display(),
            "is global config, where the mode is never written",
            hint,
        ));
    }
    files::rewrite(&path, 0o644, |text| jsonc_edit::set(text, &path, &[KEY], &mode.name().into()))?;
    Ok(path)
}

/// Highest precedence first.
fn candidates(root: &Path, directory: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in folders_down(root, directory).into_iter().chain(dot_folders(root, directory)) {
        paths.extend(SHARED_NAMES.map(|name| folder.join(name)));
    }
    paths.reverse();
    paths
}

/// The mode as one file writes it.
struct Setting {
    path: PathBuf,
    text: String,
    value: Value,
}

fn in_force(candidates: &[PathBuf]) -> Result<Option<Setting>, ConfigError> {
    for path in candidates {
        let Some(text) = files::read(path)? else { continue };
        for (key, value) in jsonc::object(&text, &path.display().to_string())?.into_iter().rev() {
            if key.eq_ignore_ascii_case(KEY) && !value.is_null() {
                return Ok(Some(Setting { path: path.clone(), text, value }));
            }
        }
    }
    Ok(None)
}

/// Either file may be a link to the other, or both to a third.
fn is_global(environment: &Environment, path: &Path) -> bool {
    let target = files::resolved(path);
    for folder in [environment.config_dir(), environment.home().join(".opencode"), environment.managed_dir()]
    {
        for name in CONFIG_NAMES.into_iter().chain(["config.json"]) {
            if files::resolved(&folder.join(name)) == target {
                return true;
            }
        }
    }
    false
}
