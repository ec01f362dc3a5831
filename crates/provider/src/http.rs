//! Connections: TLS roots, proxies and redirects.

use std::env;
use std::error::Error as _;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Response, StatusCode};
use url::Url;

use crate::endpoint::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 5;

/// One connection pool for each kind of destination, each made on first use.
#[derive(Debug, Default)]
pub(crate) struct Pools([[OnceLock<reqwest::Client>; 2]; 2]);

impl Pools {
    pub fn client(&self, url: &Url) -> reqwest::Result<&reqwest::Client> {
        let (secure, local) = (url.scheme() == "https", is_loopback(url));
        let pool = &self.0[usize::from(secure)][usize::from(local)];
        match pool.get() {
            Some(client) => Ok(client),
            None => build(secure, local).map(|client| pool.get_or_init(|| client)),
        }
    }
}

fn build(secure: bool, local: bool) -> reqwest::Result<reqwest::Client> {
    // It fails only when a provider is already installed.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("counsel/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::custom(follow));
    if local {
        // A proxy's loopback is not ours.
        builder = builder.no_proxy();
    }
    if !secure && (local || !has_tls_proxy()) {
        // Plain HTTP needs no roots, which are slow to load and which a small container may lack.
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

fn has_tls_proxy() -> bool {
    let variables = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
    variables.into_iter().filter_map(|name| env::var(name).ok()).any(|proxy| proxy.starts_with("https:"))
}

/// Neither key nor conversation may reach another origin, and a POST must stay a POST.
fn follow(attempt: Attempt<'_>) -> Action {
    let same_origin = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    let same_method =
        matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    if !same_origin || !same_method {
        attempt.stop()
    } else if attempt.previous().len() > MOST_REDIRECTS {
        attempt.error("too many redirects")
    } else {
        attempt.follow()
    }
}

/// Stops as soon as `body` holds more than `limit` bytes.
pub(crate) async fn read_up_to(
    response: &mut Response,
    limit: usize,
    body: &mut Vec<u8>,
) -> reqwest::Result<()> {
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(())
}

/// The innermost cause, which is the one that says something. It leaves out the URL, which may hold a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    innermost.map(ToString::to_string).unwrap_or_else(|| error.without_url().to_string())
}
