//! Who may call the server: every request passes here before any route.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{self, AsHeaderName, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use subtle::ConstantTimeEq;
use url::{Position, Url};

use super::error::Refusal;
use super::extract::query_value;
use super::{BODY_LIMIT, Shared};

pub struct Guard {
    /// `user:password`; absent when the server asks for none.
    pub credentials: Option<String>,
    pub hostname: String,
    pub loopback: bool,
    /// The sites whose pages may call it.
    pub origins: Vec<Url>,
}

pub async fn admit(State(server): State<Shared>, request: Request, next: Next) -> Response {
    let guard = &server.guard;
    if let Err(refusal) = guard.check_source(&request) {
        return refusal.into_response();
    }
    let origin = request.headers().get(header::ORIGIN).cloned();
    let mut response = if origin.is_some() && request.method() == Method::OPTIONS {
        preflight(request.headers())
    } else if !guard.accepts_password(&request) {
        let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=\"counsel\", charset=\"UTF-8\"")];
        (challenge, Refusal::unauthorized()).into_response()
    } else if text(request.headers(), header::CONTENT_LENGTH)
        .parse()
        .is_ok_and(|size: usize| size > BODY_LIMIT)
    {
        Refusal::too_large().into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if let Some(origin) = origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("x-next-cursor"));
    }
    response
}

impl Guard {
    /// A foreign `Host` is a name that someone pointed at this machine, and a foreign `Origin` is another
    /// site's page in the user's browser.
    fn check_source(&self, request: &Request) -> Result<(), Refusal> {
        let headers = request.headers();
        let host = text(headers, header::HOST);
        if !host.parse().is_ok_and(|host| self.is_own(&host)) {
            return Err(Refusal::forbidden(format!(
                "The host \"{host}\" is not this server's. Use its address, or name the site with --cors."
            )));
        }
        let origin = text(headers, header::ORIGIN);
        let is_allowed = |allowed: &Url| allowed[..Position::AfterPort].eq_ignore_ascii_case(origin);
        let welcome = if headers.contains_key(header::ORIGIN) {
            origin.strip_prefix("http://") == Some(host) || self.origins.iter().any(is_allowed)
        } else {
            // A browser sends no `Origin` for an image or a link, but it says where the request comes from.
            // Another site may link to a shared page, and to nothing else: even a GET can start programs.
            !matches!(text(headers, "sec-fetch-site"), "cross-site" | "same-site")
                || (text(headers, "sec-fetch-dest") == "document"
                    && request.uri().path().starts_with("/share/"))
        };
        if !welcome {
            return Err(Refusal::forbidden(
                "Pages of other sites may not call this server. Allow one with --cors ORIGIN.",
            ));
        }
        Ok(())
    }

    fn is_own(&self, host: &Authority) -> bool {
        let name = host.host().trim_matches(['[', ']']);
        let names = self.origins.iter().filter_map(Url::host_str).chain(["localhost", &self.hostname]);
        name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || !self.loopback)
            || names.into_iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    fn accepts_password(&self, request: &Request) -> bool {
        let Some(credentials) = &self.credentials else { return true };
        let is_right = |token: &str| {
            STANDARD.decode(token).is_ok_and(|offer| offer.ct_eq(credentials.as_bytes()).into())
        };
        if let Some((scheme, token)) = text(request.headers(), header::AUTHORIZATION).split_once(' ')
            && scheme.eq_ignore_ascii_case("basic")
            && is_right(token.trim())
        {
            return true;
        }
        // A `+` that nobody escaped arrives as a space.
        query_value(request.uri(), "auth_token").is_some_and(|token| is_right(&token.replace(' ', "+")))
    }
}

/// A browser asks this without the password, before the request itself.
fn preflight(asked: &HeaderMap) -> Response {
    let mut headers = HeaderMap::new();
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_METHODS,
        HeaderValue::from_static("GET, POST, PUT, PATCH, DELETE"),
    );
    if let Some(names) = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    (StatusCode::NO_CONTENT, headers).into_response()
}

/// A header's value, or nothing.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
