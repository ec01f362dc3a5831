//! The HTTP client of one remote server, which adds its headers and its token to each request.

use std::collections::HashMap;

use counsel_provider::is_loopback;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::Url;

use super::config::OAuth;
use super::oauth;
use crate::http::{client, root_cause};

pub type Client = AuthClient<reqwest::Client>;

#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    pub headers: HashMap<HeaderName, HeaderValue>,
    pub client: Client,
}

impl Remote {
    pub async fn new(
        name: &str,
        url: &str,
        headers: &[(String, String)],
        oauth: Option<&OAuth>,
    ) -> Result<Self, String> {
        let url = oauth::server_url(url)?;
        let mut parsed = HashMap::new();
        for (name, value) in headers {
            let invalid = || format!("its header {name:?} has a character that HTTP does not allow");
            let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            parsed.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }
        let http = if is_loopback(&url) { client().no_proxy() } else { client() };
        let http = http.build().map_err(|error| root_cause(&error))?;
        let client = AuthClient::new(http, oauth::tokens(name, &url, oauth).await?);
        Ok(Self { url, headers: parsed, client })
    }

    pub fn streamable(&self) -> StreamableHttpClientTransport<Client> {
        let config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        StreamableHttpClientTransport::with_client(
            self.client.clone(),
            config.custom_headers(self.headers.clone()),
        )
    }
}
