//! Google's application default credentials, traded for a token.

use std::fmt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::jwt;
use super::oauth::{self, Denied, Grant, PATIENCE};
use crate::http::{Page, Pools};
use crate::mask::Mask;
use crate::{Error, ErrorKind, files};

const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const NEXT_STEP: &str = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a service account's key";

#[derive(Clone, Debug)]
pub enum Source {
    File(PathBuf),
    /// The machine's metadata server, at this host.
    Metadata(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub secret: SecretString,
    /// The project that a user's requests count against.
    pub quota_project: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    r#type: String,
    token_uri: Option<String>,
    project_id: Option<String>,
    quota_project_id: Option<String>,
    client_id: String,
    client_secret: String,
    refresh_token: String,
    client_email: String,
    private_key: String,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "the Google login in {}", path.display()),
            Self::Metadata(_) => f.write_str("this machine's Google service account"),
        }
    }
}

impl Source {
    /// The project that the file names.
    pub fn project(&self) -> Option<String> {
        let Self::File(path) = self else { return None };
        let file = File::read(path).ok()?;
        file.project_id.or(file.quota_project_id)
    }

    pub(super) async fn token(&self, pools: &Pools) -> Result<(Token, i64), Error> {
        let (grant, quota_project) = match self {
            Self::Metadata(host) => (ask_metadata_server(pools, host).await, None),
            Self::File(path) => {
                let unusable =
                    |cause| Error::new(ErrorKind::Auth, format!("cannot use {self}: {cause}. {NEXT_STEP}"));
                let file = File::read(path).map_err(unusable)?;
                (file.trade(pools).await, file.quota_project_id)
            }
        };
        let grant = grant.map_err(|denied| denied.into_error(&self.to_string(), NEXT_STEP))?;
        Ok((Token { secret: grant.access, quota_project }, grant.expires))
    }
}

impl File {
    fn read(path: &Path) -> Result<Self, String> {
        let text = files::read_text(path).map_err(|error| error.to_string())?;
        // A parser's error could quote a secret.
        serde_json::from_str(&text)
            .map_err(|error| format!("it is not as Google writes it, at line {}", error.line()))
    }

    async fn trade(&self, pools: &Pools) -> Result<Grant, Denied> {
        let address = self.token_uri.as_deref().unwrap_or(TOKEN_URL);
        let url = Url::parse(address).map_err(|_| Denied::ForGood("its token_uri is no URL".into()))?;
        match self.r#type.as_str() {
            "authorized_user" => {
                let fields = [
                    ("grant_type", "refresh_token"),
                    ("client_id", &self.client_id),
                    ("client_secret", &self.client_secret),
                    ("refresh_token", &self.refresh_token),
                ];
                oauth::request(pools, &url, &fields).await
            }
            "service_account" => {
                let now = Timestamp::now().as_second();
                let claims = json!({ "iss": self.client_email, "scope": SCOPE, "aud": address, "iat": now, "exp": now + 3600 });
                let assertion = jwt::sign(&claims, &self.private_key);
                let assertion =
                    assertion.ok_or_else(|| Denied::ForGood("its private_key is no RSA key".into()))?;
                let fields = [
                    ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
                    ("assertion", &assertion),
                ];
                oauth::request(pools, &url, &fields).await
            }
            other => Err(Denied::ForGood(format!(
                "its type is {other:?}, and counsel knows authorized_user and service_account"
            ))),
        }
    }
}

async fn ask_metadata_server(pools: &Pools, host: &str) -> Result<Grant, Denied> {
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let request = pools.direct().map_err(Denied::ForGood)?.get(url).header("metadata-flavor", "Google");
    let unreachable =
        |cause| Denied::ForGood(format!("options.metadataService is set, but {host} is silent: {cause}"));
    oauth::read(Page::fetch(request, PATIENCE).await.map_err(unreachable)?, &Mask::default())
}
