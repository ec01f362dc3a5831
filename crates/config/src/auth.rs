//! API keys: counsel's own private file, and OpenCode's, which is only read.

use std::fmt;
use std::fs::File;
use std::path::PathBuf;

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value, json};

use crate::text::printable;
use crate::{Config, ConfigError, Environment, files, jsonc};

#[derive(Clone, Debug)]
pub struct Key {
    pub secret: SecretString,
    pub source: KeySource,
}

/// Where a key came from, highest precedence first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeySource {
    /// `provider.ID.options.apiKey`.
    Config,
    /// Saved by `counsel auth login`.
    Counsel,
    OpenCode,
    Variable(String),
    OpenCode2,
}

impl fmt::Display for KeySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config => f.write_str("options.apiKey"),
            Self::Counsel => f.write_str("counsel auth login"),
            Self::OpenCode => f.write_str("OpenCode's auth.json"),
            Self::Variable(name) => f.write_str(name),
            Self::OpenCode2 => f.write_str("OpenCode 2's database"),
        }
    }
}

/// The keys in the two `auth.json` files.
#[derive(Clone, Debug, Default)]
pub struct Auth {
    keys: Vec<(String, Key)>,
    logins: Vec<String>,
    /// They count last, so that none takes the place of a key that was in use before.
    of_opencode_2: Vec<(String, Key)>,
    /// Files that could not be read. The other sources of keys still work.
    pub notices: Vec<String>,
}

impl Auth {
    pub fn load(environment: &Environment) -> Self {
        let mut auth = Self::default();
        let theirs = environment.opencode_data_dir().join("auth.json");
        for (path, source) in [(path(environment), KeySource::Counsel), (theirs, KeySource::OpenCode)] {
            match jsonc::read(&path) {
                Ok(entries) => entries.into_iter().for_each(|(id, entry)| auth.add(id, &entry, &source)),
                Err(error) => auth.notices.push(error.skipped()),
            }
        }
        auth
    }

    fn add(&mut self, provider: String, entry: &Value, source: &KeySource) {
        match entry["key"].as_str().map(str::trim) {
            Some(key) if entry["type"] == "api" && !key.is_empty() => {
                self.keys.push((provider, Key { secret: key.into(), source: source.clone() }));
            }
            _ if entry["type"] == "api" => {}
            _ => self.logins.push(provider),
        }
    }

    /// Takes each provider's key from OpenCode 2's database.
    pub fn add_opencode_2_keys(&mut self, keys: Vec<(String, String)>) {
        for (provider, key) in keys {
            let older = self.keys.iter().find(|(id, _)| *id == provider).map(|(_, older)| older);
            if older.is_some_and(|older| {
                older.source == KeySource::OpenCode && older.secret.expose_secret() != key
            }) {
                self.notices.push(printable(&format!(
                    "OpenCode 2 has another key for {provider} than the one in OpenCode's auth.json, which is used"
                )));
            }
            self.of_opencode_2.push((provider, Key { secret: key.into(), source: KeySource::OpenCode2 }));
        }
    }

    /// The providers with a saved key, counsel's own first.
    pub fn list(&self) -> impl Iterator<Item = (&str, &KeySource)> {
        self.keys.iter().map(|(provider, key)| (provider.as_str(), &key.source))
    }

    /// The providers that OpenCode holds a subscription login for. counsel does not use those.
    pub fn logins(&self) -> &[String] {
        &self.logins
    }

    /// What to tell someone who wants a provider that they have only a subscription login for.
    pub fn login_notice(&self, provider: &str) -> Option<String> {
        self.logins.iter().any(|login| login == provider).then(|| {
            printable(&format!(
                "OpenCode's subscription login for {provider} is not used; `counsel auth login` saves an API key"
            ))
        })
    }

    /// A provider's key: from config, else a saved one, else the first of its variables that is set. The
    /// provider's `env` in config replaces `variables`.
    pub fn key(&self, config: &Config, provider: &str, variables: &[impl AsRef<str>]) -> Option<Key> {
        let configured = config.providers.get(provider);
        if let Some(secret) = configured.and_then(|provider| provider.options.api_key.clone()) {
            return Some(Key { secret, source: KeySource::Config });
        }
        if let Some((_, key)) = self.keys.iter().find(|(id, _)| id == provider) {
            return Some(key.clone());
        }
        let from = |name: &str| {
            let secret = config.environment.var(name)?.trim().into();
            Some(Key { secret, source: KeySource::Variable(name.to_owned()) })
        };
        let of_variable = match configured.and_then(|provider| provider.env.as_ref()) {
            Some(names) => names.iter().find_map(|name| from(name)),
            None => variables.iter().find_map(|name| from(name.as_ref())),
        };
        of_variable.or_else(|| Some(self.of_opencode_2.iter().find(|(id, _)| id == provider)?.1.clone()))
    }
}

/// counsel's own file of keys.
pub fn path(environment: &Environment) -> PathBuf {
    environment.keys_dir().join("auth.json")
}

pub fn set(environment: &Environment, provider: &str, key: &SecretString) -> Result<(), ConfigError> {
    let key = key.expose_secret().trim_start_matches('\u{feff}').trim();
    if key.is_empty() || !key.chars().all(|character| character.is_ascii_graphic()) {
        let message = "the key is empty, or holds a space or a character that no key has";
        return Err(ConfigError::new(provider, message, "paste the key alone"));
    }
    change(environment, |entries| entries.insert(provider.into(), json!({ "type": "api", "key": key })))?;
    Ok(())
}

/// Whether counsel's own file had a key for the provider.
pub fn remove(environment: &Environment, provider: &str) -> Result<bool, ConfigError> {
    Ok(change(environment, |entries| entries.shift_remove(provider))?.is_some())
}

/// Holds a lock throughout, so that two logins at once both keep their key.
fn change<T>(
    environment: &Environment,
    edit: impl FnOnce(&mut Map<String, Value>) -> T,
) -> Result<T, ConfigError> {
    let (folder, path) = (environment.keys_dir(), path(environment));
    files::create_private_folder(&folder)?;
    let lock = File::create(folder.join("auth.lock")).and_then(|file| file.lock().map(|()| file));
    let _held = lock.map_err(|error| ConfigError::unwritable(&path, error))?;
    let mut entries = jsonc::read(&path)?;
    let result = edit(&mut entries);
    files::replace(&path, &format!("{:#}\n", Value::Object(entries)), 0o600)?;
    Ok(result)
}
