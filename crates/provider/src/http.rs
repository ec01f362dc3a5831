//! Connections: TLS roots, proxies and redirects.

use std::env;
use std::error::Error as _;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Certificate, Response, StatusCode};
use url::Url;

use crate::endpoint::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 5;
/// Where Linux distributions keep all their roots in one file.
const BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];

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
    let needs_roots = secure || (!local && has_tls_proxy());
    match if needs_roots { bundled_roots() } else { Some(Vec::new()) } {
        Some(roots) => builder.tls_certs_only(roots).build(),
        None => builder.build(),
    }
}

fn has_tls_proxy() -> bool {
    let variables = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
    variables.into_iter().filter_map(|name| env::var(name).ok()).any(|proxy| proxy.starts_with("https:"))
}

/// The platform's verifier reads each root twice, from the bundle and from a file of its own, which takes
/// longer than the rest of start-up. `None` leaves the job to it.
fn bundled_roots() -> Option<Vec<Certificate>> {
    let customised = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().any(|name| env::var_os(name).is_some());
    if customised || !cfg!(target_os = "linux") {
        return None;
    }
    let bundle = BUNDLES.into_iter().find_map(|path| std::fs::read(path).ok())?;
    Certificate::from_pem_bundle(&bundle).ok().filter(|roots| !roots.is_empty())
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
