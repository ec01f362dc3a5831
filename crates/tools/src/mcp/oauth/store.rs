//! The login to one server, in a private file.
//!
//! The file is found by the server's name and URL together, so a config that points the name elsewhere gets no token.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use rmcp::transport::auth::{AuthError, CredentialRefreshGuard, CredentialStore, StoredCredentials};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::mcp::config::{ServerConfig, Transport};
use crate::temporary;

#[derive(Deserialize, Serialize)]
pub struct Saved {
    #[serde(flatten)]
    pub credentials: StoredCredentials,
    /// That of a client which counsel registered. A configured one stays in the config.
    pub client_secret: Option<String>,
}

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
    stem: String,
}

impl Store {
    pub fn new(folder: &Path, name: &str, url: &Url) -> Self {
        Self { folder: folder.to_owned(), stem: format!("{:.32x}", Sha256::digest(format!("{name}\0{url}"))) }
    }

    /// `None` for a server that has no OAuth.
    pub fn of(config: &ServerConfig) -> Option<Self> {
        let Transport::Remote { url, oauth: Some(oauth), .. } = &config.transport else { return None };
        Some(Self::new(&oauth.logins, &config.name, &Url::parse(url).ok()?))
    }

    /// A damaged file counts as no login, and the next login replaces it.
    pub fn read(&self) -> Option<Saved> {
        serde_json::from_slice(&fs::read(self.file("json")).ok()?).ok()
    }

    /// Replaces the login, once any refresh of the old one is over.
    pub async fn replace(&self, saved: &Saved) -> io::Result<()> {
        let _held = self.lock().await?;
        self.write("json", &serde_json::to_vec_pretty(saved)?)?;
        fs::remove_file(self.file("challenge")).ok();
        Ok(())
    }

    /// Whether there was a login.
    pub async fn remove(&self) -> io::Result<bool> {
        fs::remove_file(self.file("challenge")).ok();
        if !self.file("json").exists() {
            return Ok(false);
        }
        let _held = self.lock().await?;
        fs::remove_file(self.file("json"))?;
        Ok(true)
    }

    /// Keeps the server's refusal for the next login, since it says where to log in and which scopes are lacking.
    pub fn keep_challenge(&self, challenge: &str) {
        self.write("challenge", challenge.as_bytes()).ok();
    }

    pub fn challenge(&self) -> Option<String> {
        fs::read_to_string(self.file("challenge")).ok().filter(|challenge| !challenge.is_empty())
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.stem).with_extension(extension)
    }

    fn create_folder(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)
    }

    fn write(&self, extension: &str, content: &[u8]) -> io::Result<()> {
        self.create_folder()?;
        temporary::sweep(&self.folder);
        let mut file = temporary::builder().tempfile_in(&self.folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(self.file(extension))?;
        Ok(())
    }

    /// A refresh token may be good only once, so processes take turns.
    async fn lock(&self) -> io::Result<File> {
        self.create_folder()?;
        let file = File::create(self.file("lock"))?;
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }
}

fn store_error(error: impl ToString) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}

#[async_trait]
impl CredentialStore for Store {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().map(|saved| saved.credentials))
    }

    /// The SDK saves here only what it has refreshed.
    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let saved = Saved { credentials, client_secret: self.read().and_then(|saved| saved.client_secret) };
        self.write("json", &serde_json::to_vec_pretty(&saved).map_err(store_error)?).map_err(store_error)
    }

    /// The SDK asks for this when discovery leads to another issuer, and then uses no token. An outage can look the
    /// same, so the login stays.
    async fn clear(&self) -> Result<(), AuthError> {
        Ok(())
    }

    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        Ok(Some(CredentialRefreshGuard::new(self.lock().await.map_err(store_error)?)))
    }
}
