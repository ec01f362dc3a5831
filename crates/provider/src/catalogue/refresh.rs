//! Makes a catalogue file out of the document that models.dev serves.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::{Catalogue, ModelEntry, key};
use crate::{Client, Options, http, merge};

pub const DEFAULT_URL: &str = "https://models.dev/api.json";
const LARGEST_DOCUMENT: usize = 32 << 20;
const PATIENCE: Duration = Duration::from_secs(60);
const PROVIDER_FIELDS: &[&str] = &["name", "env", "npm", "api", "default", "local"];
const MODEL_FIELDS: &[&str] = &[
    "name",
    "family",
    "release_date",
    "status",
    "reasoning",
    "reasoning_options",
    "interleaved",
    "temperature",
    "modalities",
    "limit",
    "cost",
    "provider",
];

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
        // A base URL with placeholders needs settings that counsel does not have.
        if !provider.get("api").and_then(Value::as_str).is_some_and(|api| api.contains("${")) {
            provider.retain(|field, _| field != "local" && field != "default");
            providers.insert(id.clone(), Section::of(provider, !bundled.contains_key(&id)));
        }
    }
    // A lookup reads the file up to its provider.
    providers.sort_by_cached_key(|id, _| bundled.get_index_of(id).unwrap_or(usize::MAX));
    let count = providers.values().map(|section| section.models.len()).sum();
    if count == 0 {
        return Err(RefreshError::Format("it lists no model".into()));
    }
    save(file, &lines(&providers)).map_err(|cause| RefreshError::Write { file: file.to_owned(), cause })?;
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
        providers.insert(id, Section::of(provider, false));
    }
    Ok(lines(&providers))
}

async fn download(client: &Client, url: &Url) -> Result<Vec<u8>, String> {
    let request = client.pools.client(url).map_err(http::cause)?.get(url.clone()).timeout(PATIENCE);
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

fn save(file: &Path, text: &str) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(file)?;
    Ok(())
}

/// A provider's lines, with only what counsel reads.
struct Section {
    head: String,
    models: Vec<String>,
}

impl Section {
    /// Keeps the models that an agent can use: they call tools and answer in text. Without `routes`, none
    /// can send the provider's key to an address of its own.
    fn of(mut provider: Options, routes: bool) -> Self {
        let mut models = IndexMap::new();
        for (id, listed) in provider.get("models").and_then(Value::as_object).into_iter().flatten() {
            let only_text = listed["modalities"].get("output").is_none_or(|kinds| *kinds == json!(["text"]));
            let Some(mut model) =
                listed.as_object().filter(|_| only_text && listed["tool_call"] != false).cloned()
            else {
                continue;
            };
            model
                .retain(|field, _| MODEL_FIELDS.contains(&field.as_str()) && (routes || field != "provider"));
            for (name, mode) in listed["experimental"]["modes"].as_object().into_iter().flatten() {
                models
                    .entry(format!("{id}-{name}"))
                    .or_insert_with(|| in_mode(model.clone(), id, name, mode));
            }
            models.insert(id.clone(), model);
        }
        models.retain(|_, model| ModelEntry::read(model.clone()).is_ok());
        models.sort_keys();
        provider.retain(|field, _| PROVIDER_FIELDS.contains(&field.as_str()));
        provider.insert("models".into(), json!({}));
        let head = Value::from(provider).to_string();
        let models = models.into_iter().map(|(id, model)| format!("\n {}{}", key(&id), Value::from(model)));
        Self { head: head.trim_end_matches('}').to_owned(), models: models.collect() }
    }
}

/// A mode such as `fast` is listed as a model of its own, `ID-fast`, with its own price.
fn in_mode(mut model: Options, id: &str, name: &str, mode: &Value) -> Options {
    let title = format!("{} ({name})", model.get("name").and_then(Value::as_str).unwrap_or(id));
    let changes = [
        ("id", Some(id.into())),
        ("name", Some(title.into())),
        ("cost", mode.get("cost").cloned()),
        ("options", mode["provider"].get("body").map(|body| json!({ "body": body }))),
        ("headers", mode["provider"].get("headers").cloned()),
    ];
    model.extend(changes.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?))));
    model
}

fn lines(providers: &IndexMap<String, Section>) -> String {
    let sections =
        providers.iter().map(|(id, it)| format!("{}{}{}\n}}}}", key(id), it.head, it.models.join(",")));
    format!("{{\n{}\n}}\n", sections.collect::<Vec<_>>().join(",\n"))
}
