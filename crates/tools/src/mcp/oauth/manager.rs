//! The SDK's source of tokens for one server.

use std::sync::Arc;

use counsel_provider::{is_loopback, proxy_obstacle};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, OAuthClientConfig, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRequest,
};
use url::Url;

use super::store::Store;
use crate::http::{install_tls, root_cause};
use crate::limits::clip;
use crate::mcp::config::OAuth;
use crate::web::is_private;

/// The error is why no request can go there.
pub fn server_url(url: &str) -> Result<Url, String> {
    let url = match Url::parse(url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        _ => return Err("its \"url\" does not start with http:// or https://".to_owned()),
    };
    match proxy_obstacle(&url) {
        Some(obstacle) if !is_loopback(&url) => Err(obstacle),
        _ => Ok(url),
    }
}

/// Gives the saved login's token, and refreshes it. Without a login that fits the server, it gives none.
pub async fn tokens(name: &str, url: &Url, oauth: Option<&OAuth>) -> Result<AuthorizationManager, String> {
    if let Some(oauth) = oauth
        && let Some(manager) =
            restore(Store::new(&oauth.logins, name, url), url, oauth).await.map_err(explain)?
    {
        return Ok(manager);
    }
    AuthorizationManager::new_with_oauth_http_client(url.clone(), Arc::new(NoLogin)).await.map_err(explain)
}

async fn restore(store: Store, url: &Url, oauth: &OAuth) -> Result<Option<AuthorizationManager>, AuthError> {
    let Some(saved) = store.read() else { return Ok(None) };
    let mut manager = manager(url).await?;
    manager.set_credential_store(store);
    if !manager.initialize_from_store().await? {
        return Ok(None);
    }
    let mut client = OAuthClientConfig::new(saved.credentials.client_id, url.as_str());
    let is_configured = oauth.client_id.as_ref() == Some(&client.client_id);
    client.client_secret = if is_configured { oauth.client_secret.clone() } else { saved.client_secret };
    manager.configure_client(client)?;
    Ok(Some(manager))
}

/// Only a server that is on a private network itself can send discovery there.
pub async fn manager(url: &Url) -> Result<AuthorizationManager, AuthError> {
    install_tls();
    if is_on_private_network(url).await {
        AuthorizationManager::new_allowing_private_addresses(url.clone()).await
    } else {
        AuthorizationManager::new(url.clone()).await
    }
}

pub async fn is_on_private_network(url: &Url) -> bool {
    let url = url.clone();
    let found = tokio::task::spawn_blocking(move || url.socket_addrs(|| None)).await;
    matches!(found, Ok(Ok(addresses)) if addresses.iter().all(|address| is_private(address.ip())))
}

pub fn explain(error: AuthError) -> String {
    let reason = match &error {
        // Its own text holds the URL, which may hold a key.
        AuthError::DiscoveryRequestFailed { .. } | AuthError::HttpError(_) => {
            format!("its login service cannot be reached: {}", root_cause(&error))
        }
        _ => error.to_string(),
    };
    clip(&reason, 500).replace(char::is_control, " ")
}

/// Stands in for the SDK's HTTP clients, which take time to build, where no token will be asked for.
struct NoLogin;

impl OAuthHttpClient for NoLogin {
    fn execute(&self, _: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async { Err("there is no login".into()) })
    }
}
