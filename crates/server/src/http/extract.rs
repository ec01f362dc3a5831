//! What a handler takes from a request. Each failure is a JSON error that names its cause.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use bytes::Bytes;
use counsel_api::{Error, MessageWithParts, Session, Workspace};
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;

use super::Shared;
use super::error::Refusal;
use super::hub::Hub;
use super::sites::Site;

/// The workspace of the directory that the request names.
pub struct Here(pub Arc<Site>);

impl FromRequestParts<Shared> for Here {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refusal> {
        let in_header = parts.headers.get("x-opencode-directory");
        let directory = query_value(&parts.uri, "directory")
            .or_else(|| query_value(&parts.uri, "location[directory]"))
            .or_else(|| Some(percent_decode(in_header?.as_bytes()).decode_utf8_lossy().into_owned()));
        Ok(Self(server.sites.get(directory.as_deref())?))
    }
}

/// The session in the path, with the workspace of its own directory, whichever the request names.
pub struct InSession {
    pub workspace: Arc<dyn Workspace>,
    pub session: Session,
    pub hub: Arc<Hub>,
}

impl InSession {
    pub fn id(&self) -> &str {
        &self.session.id
    }

    pub fn messages(&self) -> Result<Vec<MessageWithParts>, Refusal> {
        Ok(self.workspace.messages(self.id())?)
    }

    pub fn refusal(&self, error: Error) -> Refusal {
        Refusal::of_session(error, self.id())
    }
}

impl FromRequestParts<Shared> for InSession {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self, Refusal> {
        let Here(asked) = Here::from_request_parts(parts, server).await?;
        let id = path_values(parts).await?.into_iter().next().unwrap_or_default();
        let session = asked.workspace.session(&id)?;
        let site = match server.sites.get(Some(&session.directory)) {
            // Its folder is gone, and it can still be read and deleted.
            Err(_) if !std::path::Path::new(&session.directory).is_dir() => asked,
            own => own?,
        };
        Ok(Self { workspace: site.workspace.clone(), session, hub: server.sites.hub.clone() })
    }
}

/// The last parameter of the path.
pub struct Id(pub String);

impl FromRequestParts<Shared> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Refusal> {
        Ok(Self(path_values(parts).await?.pop().unwrap_or_default()))
    }
}

async fn path_values(parts: &mut Parts) -> Result<Vec<String>, Refusal> {
    let params = RawPathParams::from_request_parts(parts, &()).await;
    let params = params.map_err(|rejection| Refusal::bad_request(rejection.body_text()))?;
    Ok(params.iter().map(|(_, value)| value.to_owned()).collect())
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Refusal> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|rejection| Refusal::bad_request(rejection.body_text()))?.0))
    }
}

/// A JSON body. Clients leave it out when every field is optional, so none counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Shared> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &Shared) -> Result<Self, Refusal> {
        let bytes =
            Bytes::from_request(request, &()).await.map_err(|rejection| match rejection.status() {
                StatusCode::PAYLOAD_TOO_LARGE => Refusal::too_large(),
                _ => Refusal::bad_request(rejection.body_text()),
            })?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut reader =
            serde_json::Deserializer::from_slice(if json.trim_ascii().is_empty() { b"{}" } else { json });
        let invalid = |why: String| Refusal::bad_request(format!("The request's JSON is not valid: {why}"));
        let value =
            serde_path_to_error::deserialize(&mut reader).map_err(|error| invalid(error.to_string()))?;
        reader.end().map_err(|error| invalid(error.to_string()))?;
        Ok(Self(value))
    }
}

pub fn query_value(uri: &Uri, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(uri.query()?.as_bytes());
    pairs.find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into_owned())
}
