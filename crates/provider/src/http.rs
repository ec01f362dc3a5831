//! Connections: TLS roots, proxies and redirects.

use std::env;
use std::error::Error as _;
use std::sync::OnceLock;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Response, StatusCode};
use url::{Host, Url};

use crate::proxy::Proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 5;
const LARGEST_PAGE: usize = 4 << 20;
/// What is escaped in one piece of a URL.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// One connection pool for each kind of destination, each made on first use.
#[derive(Debug, Default)]
pub(crate) struct Pools([[OnceLock<reqwest::Client>; 2]; 2]);

impl Pools {
    /// Fails, with the cause, rather than go round a proxy that it cannot use.
    pub fn client(&self, url: &Url) -> Result<&reqwest::Client, String> {
        if let Some(obstacle) = proxy_for(url).and_then(|proxy| proxy.obstacle()) {
            return Err(obstacle);
        }
        self.pool(url.scheme() == "https", is_loopback(url))
    }

    /// For plain HTTP to an address that only this machine reaches.
    pub fn direct(&self) -> Result<&reqwest::Client, String> {
        self.pool(false, true)
    }

    fn pool(&self, secure: bool, local: bool) -> Result<&reqwest::Client, String> {
        let pool = &self.0[usize::from(secure)][usize::from(local)];
        if let Some(client) = pool.get() {
            return Ok(client);
        }
        let client = build(secure, local).map_err(cause)?;
        Ok(pool.get_or_init(|| client))
    }

    /// Posts a form, as OAuth's token addresses take it.
    pub async fn post_form(
        &self,
        url: &Url,
        fields: &[(&str, &str)],
        patience: Duration,
    ) -> Result<Page, String> {
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request =
            self.client(url)?.post(url.clone()).header("content-type", "application/x-www-form-urlencoded");
        Page::fetch(request.body(form), patience).await
    }
}

/// A small response in JSON.
pub(crate) struct Page {
    pub status: StatusCode,
    /// Null if it is no JSON.
    pub body: serde_json::Value,
}

impl Page {
    pub async fn fetch(request: reqwest::RequestBuilder, patience: Duration) -> Result<Self, String> {
        let mut response = request.timeout(patience).send().await.map_err(cause)?;
        let mut body = Vec::new();
        read_up_to(&mut response, LARGEST_PAGE, &mut body).await.map_err(cause)?;
        Ok(Self { status: response.status(), body: serde_json::from_slice(&body).unwrap_or_default() })
    }
}

pub(crate) fn proxy_for(url: &Url) -> Option<Proxy> {
    if is_loopback(url) { None } else { Proxy::for_url(url, |name| env::var(name).ok()) }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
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
