//! Keeps what the user chooses in the first run.

use counsel_config::remembered::{self, Remembered};
use counsel_config::{Config, edit, trust};
use serde_json::json;

use crate::error::{Result, of_config};

/// Also turns the sandbox on, where it works and the config says nothing of it.
pub fn remember(config: &Config, model: &str, advisor: Option<&str>, can_sandbox: bool) -> Result<()> {
    let choice = Remembered {
        model: Some(model.to_owned()),
        advisor: advisor.map(str::to_owned),
        repair: true,
        caching: true,
    };
    remembered::write(&config.environment, &choice).map_err(of_config)?;
    if can_sandbox && config.masked()["sandbox"].is_null() {
        edit::set(&config.environment.config_dir(), &["sandbox"], &json!(true)).map_err(of_config)?;
    }
    Ok(())
}

/// Returns the name of the file. The user has agreed to this command, so it is trusted, unless that would also
/// trust what they have left untrusted before.
pub fn keep_verification(config: &Config, check: &str, advised: bool) -> Result<String> {
    let root = &config.origin.root;
    // Without `--trust`, which holds for one run only.
    let load =
        || counsel_config::load(&config.environment, &config.origin.directory, false).map_err(of_config);
    let waits_for_trust = !load()?.untrusted.is_empty();
    let file = edit::set(root, &["verify", "check"], &json!(check)).map_err(of_config)?;
    if advised {
        for key in ["review", "takeover"] {
            edit::set(root, &["verify", key], &json!(true)).map_err(of_config)?;
        }
    }
    if !waits_for_trust {
        trust::grant(&load()?).map_err(of_config)?;
    }
    Ok(file.file_name().unwrap_or_default().to_string_lossy().into_owned())
}
