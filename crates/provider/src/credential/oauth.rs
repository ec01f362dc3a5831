//! The answer of an OAuth token address.

use std::time::Duration;

use jiff::Timestamp;
use secrecy::SecretString;
use serde_json::Value;
use url::Url;

use crate::http::{Page, Pools};
use crate::mask::Mask;
use crate::{Error, ErrorKind};

pub(super) const PATIENCE: Duration = Duration::from_secs(30);
const USUAL_SECONDS: i64 = 3600;
const SECRET_FIELDS: [&str; 5] = ["refresh_token", "client_secret", "assertion", "code", "code_verifier"];

pub(super) struct Grant {
    pub access: SecretString,
    /// In seconds since 1970.
    pub expires: i64,
    pub whole: Value,
}

pub(super) enum Denied {
    /// The server will never take this grant. The text is its code and description.
    ForGood(String),
    ForNow(String),
}

impl Denied {
    /// `what` names the login, and `next_step` says how to get another.
    pub fn into_error(self, what: &str, next_step: &str) -> Error {
        match self {
            Self::ForGood(cause) => {
                Error::new(ErrorKind::Auth, format!("cannot renew {what}: {cause}. {next_step}"))
            }
            Self::ForNow(cause) => {
                Error::new(ErrorKind::TRANSIENT, format!("cannot renew {what} now: {cause}"))
            }
        }
    }
}

pub(super) async fn request(pools: &Pools, url: &Url, fields: &[(&str, &str)]) -> Result<Grant, Denied> {
    let mut mask = Mask::default();
    for (_, value) in fields.iter().filter(|(name, _)| SECRET_FIELDS.contains(name)) {
        mask.add(value);
    }
    let unreachable = |cause| format!("{} could not be reached: {cause}", url.origin().ascii_serialization());
    let page =
        pools.post_form(url, fields, PATIENCE).await.map_err(|cause| Denied::ForNow(unreachable(cause)))?;
    read(page, &mask)
}

pub(super) fn read(page: Page, mask: &Mask) -> Result<Grant, Denied> {
    let Page { status, body } = page;
    if let Some(access) = body["access_token"].as_str().filter(|_| status.is_success()) {
        let lasts = body["expires_in"].as_i64().unwrap_or(USUAL_SECONDS);
        return Ok(Grant {
            access: access.into(),
            expires: Timestamp::now().as_second().saturating_add(lasts),
            whole: body,
        });
    }
    let said =
        [&body["error"], &body["error"]["code"], &body["error"]["message"], &body["error_description"]];
    let said: Vec<&str> = said.into_iter().filter_map(Value::as_str).collect();
    if said.is_empty() {
        // A page that is not OAuth's, such as a proxy's, says nothing about the grant.
        return Err(Denied::ForNow(format!("HTTP {} came, and no token", status.as_u16())));
    }
    let cause = mask.apply(&said.join(": ")).trim_end_matches('.').to_owned();
    // Any other refusal, such as one for the user's region, says nothing about the grant either.
    let is_about_the_grant =
        ["invalid_", "refresh_token", "unauthorized_client"].iter().any(|code| cause.contains(code));
    Err(if matches!(status.as_u16(), 400 | 401 | 403) && is_about_the_grant {
        Denied::ForGood(cause)
    } else {
        Denied::ForNow(cause)
    })
}
