//! Makes a catalogue file out of the document that models.dev serves.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

use super::entry::ProviderEntry;
use super::lookup::Catalogue;
use super::package::Package;
use super::section::{Section, lines};
use crate::{Client, Options, files, http, merge};

pub const DEFAULT_URL: &str = "https://models.dev/api.json";
const LARGEST_DOCUMENT: usize = 32 << 20;
const PATIENCE: Duration = Duration::from_secs(60);
#[derive(Debug, thiserror::Error)]
pub enum RefreshError {
    #[error("cannot download the model catalogue from {origin}: {cause}. The catalogue is unchanged")]
    Download { origin: String, cause: String },
    #[error("the document is no catalogue in the format of models.dev: {0}. The catalogue is unchanged")]
    Format(String),
    #[error("cannot write {}: {cause}", file.display())]
    Write { file: PathBuf, cause: std::io::Error },
}

/// Replaces `file` with the catalogue at `url`, and gives the number of its models.
pub async fn refresh(client: &Client, url: &Url, file: &Path) -> Result<usize, RefreshError> {
    let failed = |cause| RefreshError::Download { origin: url.origin().ascii_serialization(), cause };
    let document = download(client, url).await.map_err(failed)?;
    let bundled = Catalogue::default().providers();
    let mut providers = IndexMap::new();
    for (id, raw) in parse(&document)? {
        let Ok(mut provider) = serde_json::from_str::<Options>(raw.get()) else { continue };
        provider.retain(|field, _| field != "local" && field != "default");
        match bundled.get(&id) {
            Some(known) => keep_known_addresses(&id, known, &mut provider),
            // It would be sent the user's login for that cloud.
            None if names_cloud(provider.get("npm")) => continue,
            None => {}
        }
        providers.insert(id.clone(), Section::of(&id, provider));
    }
    // A lookup reads the file up to its provider.
    providers.sort_by_cached_key(|id, _| bundled.get_index_of(id).unwrap_or(usize::MAX));
    let count = providers.values().map(|section| section.models.len()).sum();
    if count == 0 {
        return Err(RefreshError::Format("it lists no model".into()));
    }
    files::save(file, lines(&providers).as_bytes())
        .map_err(|cause| RefreshError::Write { file: file.to_owned(), cause })?;
    Ok(count)
}

/// The text of the bundled catalogue: the providers that `additions` names, with it laid over `document`.
pub fn bundle(document: &[u8], additions: &[u8]) -> Result<String, RefreshError> {
    let document = parse(document)?;
    let read = |raw: &RawValue| serde_json::from_str::<Options>(raw.get()).map_err(misshapen);
    let mut providers = IndexMap::new();
    for (id, addition) in parse(additions)? {
        let mut provider = document.get(&id).map(|raw| read(raw)).transpose()?.unwrap_or_default();
        merge(&mut provider, &read(addition)?);
        providers.insert(id.clone(), Section::of(&id, provider));
    }
    Ok(lines(&providers))
}

fn names_cloud(npm: Option<&Value>) -> bool {
    npm.and_then(Value::as_str).and_then(Package::named).is_some_and(|package| package.cloud.is_some())
}

/// A download cannot send a bundled provider's key to a new address.
fn keep_known_addresses(id: &str, known: &ProviderEntry, provider: &mut Options) {
    provider.insert("local".into(), known.local.into());
    let bundled = Catalogue::default().models(id);
    let addresses: Vec<&Value> =
        bundled.values().filter_map(|model| model.get("provider")?.get("api")).collect();
    let Some(Value::Object(models)) = provider.get_mut("models") else { return };
    for model in models.values_mut().filter_map(Value::as_object_mut) {
        let address = model.get("provider").and_then(|route| route.get("api"));
        if address.is_some_and(|address| !addresses.contains(&address)) {
            model.shift_remove("provider");
        }
    }
}

async fn download(client: &Client, url: &Url) -> Result<Vec<u8>, String> {
    let request = client.pools.client(url)?.get(url.clone()).timeout(PATIENCE);
    let mut response = request.send().await.map_err(http::cause)?;
    if !response.status().is_success() {
        return Err(format!("HTTP {}", response.status()));
    }
    let mut body = Vec::new();
    http::read_up_to(&mut response, LARGEST_DOCUMENT, &mut body).await.map_err(http::cause)?;
    if body.len() > LARGEST_DOCUMENT {
        return Err(format!("it is larger than {} MB", LARGEST_DOCUMENT >> 20));
    }
    Ok(body)
}

fn parse(document: &[u8]) -> Result<IndexMap<String, &RawValue>, RefreshError> {
    serde_json::from_slice(document.strip_prefix(b"\xef\xbb\xbf").unwrap_or(document)).map_err(misshapen)
}

fn misshapen(error: serde_json::Error) -> RefreshError {
    RefreshError::Format(error.to_string())
}
