//! Where the catalogue is kept, and how it is refreshed.

use std::path::PathBuf;

use counsel_config::Config;
use counsel_provider::Client;
use counsel_provider::catalogue::{self, Catalogue};

use super::error::{ModelError, http_url};

/// Downloads the catalogue, and gives the number of its models.
pub async fn refresh(config: &Config) -> Result<usize, ModelError> {
    let given = config.environment.var("OPENCODE_MODELS_URL").unwrap_or(catalogue::DEFAULT_URL);
    let mut url = http_url(given, "OPENCODE_MODELS_URL")?;
    // OpenCode's variable names the site, not the document.
    if !url.path().ends_with(".json") {
        url.set_path(&format!("{}/api.json", url.path().trim_end_matches('/')));
    }
    Ok(catalogue::refresh(&Client::new(), &url, &refreshed_file(config)).await?)
}

/// The day that its prices are from, as `2026-10-27`.
pub fn catalogue_date(config: &Config) -> String {
    catalogue(config).date().to_string()
}

pub(super) fn catalogue(config: &Config) -> Catalogue {
    Catalogue { refreshed: Some(refreshed_file(config)) }
}

fn refreshed_file(config: &Config) -> PathBuf {
    config.environment.cache_dir().join("models.json")
}
