//! The HTTP client that `webfetch` and remote MCP servers share.

use std::error::Error;

use reqwest::{Client, ClientBuilder};

/// Must come before any HTTP client is built.
pub fn install_tls() {
    // An error means that it is installed already. The other provider would need cmake to build.
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider().install_default().ok();
}

/// A client that follows no redirect, so that neither a request nor its headers go anywhere unjudged.
pub fn client() -> ClientBuilder {
    install_tls();
    Client::builder()
        .user_agent(concat!("counsel/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
}

/// The innermost cause, since the outer layers of an HTTP error only say that a request failed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let mut cause = error;
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause.to_string()
}
