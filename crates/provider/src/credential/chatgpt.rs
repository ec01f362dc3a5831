//! A ChatGPT sign-in: its file, and its renewal.
//!
//! A refresh token works once, so every change happens under a lock that all processes share.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::Url;

use super::lease::is_fresh;
use super::oauth::{self, Denied, Grant, PATIENCE};
use crate::http::Pools;
use crate::{Error, ErrorKind, files};

pub(super) const RESOURCE: &str = "https://api.openai.com/v1";
const SIGN_IN: &str = "Sign in again with `counsel auth login chatgpt`";

#[derive(Clone, Debug)]
pub struct Login {
    pub file: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Saved {
    /// OpenAI knows this installation by these two, so they outlast a sign-out.
    pub host_id: Option<String>,
    pub client_id: Option<String>,
    /// It stays when the tokens lapse, so that a plan is never silently replaced by a key that is billed.
    pub signed_in: bool,
    pub tokens: Option<Tokens>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tokens {
    /// Who issued them, and alone is sent the refresh token.
    pub issuer: String,
    pub access: String,
    pub refresh: String,
    /// In seconds since 1970.
    pub expires: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    SignedOut,
    SignedIn,
    /// OpenAI no longer takes the sign-in.
    Lapsed,
}

impl Tokens {
    /// `earlier` is the refresh token to keep if the grant has no new one.
    pub fn new(issuer: &str, grant: &Grant, earlier: &str) -> Self {
        Self {
            issuer: issuer.to_owned(),
            access: grant.access.expose_secret().to_owned(),
            refresh: grant.whole["refresh_token"].as_str().unwrap_or(earlier).to_owned(),
            expires: grant.expires,
        }
    }
}

pub(super) fn address(issuer: &str, path: &str) -> Result<Url, String> {
    Url::parse(&format!("{}{path}", issuer.trim_end_matches('/')))
        .map_err(|_| "the sign-in's address is no URL".into())
}

impl Login {
    pub fn state(&self) -> State {
        match self.read() {
            Ok(Saved { signed_in: false, .. }) => State::SignedOut,
            Ok(Saved { tokens: Some(_), .. }) => State::SignedIn,
            _ => State::Lapsed,
        }
    }

    /// Forgets the tokens, and asks OpenAI to revoke them. The inner error says why that part failed.
    pub async fn sign_out(&self) -> io::Result<Result<(), String>> {
        let _held = self.lock().await?;
        let mut saved = self.read().unwrap_or_default();
        saved.signed_in = false;
        let tokens = saved.tokens.take();
        self.write(&saved)?;
        Ok(match tokens {
            Some(tokens) => revoke(&tokens, &saved.client_id.unwrap_or_default()).await,
            None => Ok(()),
        })
    }

    /// A token that is fresh, and is not the one that was `refused`.
    pub(super) async fn token(&self, refused: Option<SecretString>) -> Result<SecretString, Error> {
        if let Some(token) = usable(&self.read().map_err(|error| self.unusable(&error))?, refused.as_ref()) {
            return Ok(token);
        }
        // In a task of its own: a cancel between the server's answer and the write would lose the sign-in.
        let login = self.clone();
        let renewal = tokio::spawn(async move { login.renew(refused).await }).await;
        renewal.map_err(|error| self.unusable(&error.into()))?
    }

    async fn renew(&self, refused: Option<SecretString>) -> Result<SecretString, Error> {
        let _held = self.lock().await.map_err(|error| self.unusable(&error))?;
        let mut saved = self.read().map_err(|error| self.unusable(&error))?;
        if let Some(token) = usable(&saved, refused.as_ref()) {
            return Ok(token);
        }
        let Some(old) = saved.tokens.take() else {
            return Err(Error::new(ErrorKind::Auth, format!("has no ChatGPT sign-in any more. {SIGN_IN}")));
        };
        let outcome = refresh(&old, saved.client_id.as_deref().unwrap_or_default()).await;
        if let Ok(grant) = &outcome {
            saved.tokens = Some(Tokens::new(&old.issuer, grant, &old.refresh));
        }
        if !matches!(outcome, Err(Denied::ForNow(_))) {
            self.write(&saved).map_err(|error| self.unusable(&error))?;
        }
        let grant = outcome.map_err(|denied| denied.into_error("the ChatGPT sign-in", SIGN_IN))?;
        Ok(grant.access)
    }

    pub(super) fn read(&self) -> io::Result<Saved> {
        match files::read_text(&self.file) {
            // A parser's error could quote a secret.
            Ok(text) => serde_json::from_str(&text).map_err(|_| io::Error::other("it is damaged")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Saved::default()),
            Err(error) => Err(error),
        }
    }

    pub(super) fn write(&self, saved: &Saved) -> io::Result<()> {
        files::save(&self.file, &serde_json::to_vec_pretty(saved)?)
    }

    /// Held until the file that it gives is dropped.
    pub(super) async fn lock(&self) -> io::Result<File> {
        files::make_folder_of(&self.file)?;
        let file = File::create(self.file.with_extension("lock"))?;
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }

    fn unusable(&self, error: &io::Error) -> Error {
        Error::new(
            ErrorKind::Auth,
            format!("cannot use the sign-in in {}: {error}. {SIGN_IN}", self.file.display()),
        )
    }
}

fn usable(saved: &Saved, refused: Option<&SecretString>) -> Option<SecretString> {
    let tokens = saved.tokens.as_ref()?;
    let was_refused = refused.is_some_and(|token| token.expose_secret() == tokens.access);
    (is_fresh(tokens.expires) && !was_refused).then(|| tokens.access.as_str().into())
}

async fn refresh(tokens: &Tokens, client_id: &str) -> Result<Grant, Denied> {
    let url = address(&tokens.issuer, "/api/accounts/oauth/token").map_err(Denied::ForGood)?;
    let fields = [
        ("grant_type", "refresh_token"),
        ("client_id", client_id),
        ("refresh_token", &tokens.refresh),
        ("resource", RESOURCE),
    ];
    oauth::request(&Pools::default(), &url, &fields).await
}

async fn revoke(tokens: &Tokens, client_id: &str) -> Result<(), String> {
    let url = address(&tokens.issuer, "/api/accounts/oauth/revoke")?;
    let fields =
        [("token", tokens.refresh.as_str()), ("token_type_hint", "refresh_token"), ("client_id", client_id)];
    let page = Pools::default().post_form(&url, &fields, PATIENCE).await?;
    if page.status.is_success() { Ok(()) } else { Err(format!("HTTP {}", page.status)) }
}
