//! One login through the user's browser.

use rmcp::transport::auth::{
    AuthError, AuthorizationCallback, AuthorizationManager, CredentialStore, InMemoryCredentialStore,
    OAuthClientConfig, WWWAuthenticateParams,
};
use url::Url;

use super::callback::Callback;
use super::manager::{explain, is_on_private_network, manager, server_url};
use super::store::{Saved, Store};
use crate::limits::clip;
use crate::mcp::config::{OAuth, ServerConfig, Transport};
use crate::paths::distinct;

/// Where OpenCode is sent back to, so that a client which was registered for it works here too.
const REGISTERED_PORT: u16 = 19876;
const REDIRECT_PATH: &str = "/mcp/oauth/callback";

/// A login that waits for the user. An earlier one stays until this one succeeds.
pub struct Login {
    /// The page on which the user agrees.
    pub url: Url,
    callback: Callback,
    manager: AuthorizationManager,
    issued: InMemoryCredentialStore,
    registered_secret: Option<String>,
    store: Store,
}

impl Login {
    pub(in crate::mcp) async fn begin(config: &ServerConfig) -> Result<Self, String> {
        let Transport::Remote { url, oauth: Some(oauth), .. } = &config.transport else {
            return Err(
                "it is a local server, has an Authorization header, or has \"oauth\": false".to_owned()
            );
        };
        let server = server_url(url)?;
        require_encryption(&server, "its \"url\"").await?;
        let store = Store::new(&oauth.logins, &config.name, &server);
        let mut manager = manager(&server).await.map_err(explain)?;
        let issued = InMemoryCredentialStore::new();
        manager.set_credential_store(issued.clone());
        let found = manager.resolve_metadata_from_challenge(store.challenge().as_deref()).await;
        let metadata = found.map_err(explain)?.metadata;
        for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
            let endpoint = Url::parse(endpoint).map_err(|_| "its login service has no valid address")?;
            require_encryption(&endpoint, "its login service").await?;
        }
        let takes_documents = metadata.additional_fields.get("client_id_metadata_document_supported");
        let document = oauth.client_metadata_url.as_ref().filter(|_| takes_documents == Some(&true.into()));
        let client_id = oauth.client_id.as_ref().or(document);
        manager.set_metadata(metadata);

        let port = oauth.callback_port.unwrap_or(if client_id.is_some() { REGISTERED_PORT } else { 0 });
        let usual = format!("http://127.0.0.1:{port}{REDIRECT_PATH}");
        let callback = Callback::listen(oauth.redirect_uri.as_deref().unwrap_or(&usual)).await?;
        let scopes = scopes(&manager, oauth, &store, &server).await;
        let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
        let mut registered_secret = None;
        if let Some(client_id) = client_id {
            let mut client = OAuthClientConfig::new(client_id, &callback.address);
            client.client_secret.clone_from(&oauth.client_secret);
            manager.configure_client(client).map_err(explain)?;
        } else {
            let registered = manager.register_client("counsel", &callback.address, &scopes).await;
            registered_secret = registered.map_err(explain_registration)?.client_secret;
        }
        let url = manager.get_authorization_url(&scopes).await.map_err(explain)?;
        let url = Url::parse(&url).map_err(|error| error.to_string())?;
        Ok(Self { url, callback, manager, issued, registered_secret, store })
    }

    /// Waits until the browser comes back, and returns the address that it was sent to.
    pub async fn redirected(&self) -> String {
        self.callback.wait(&parameter(&self.url, "state").unwrap_or_default()).await
    }

    /// Trades the code in the address that the browser was sent to for tokens, and saves them.
    pub async fn finish(self, address: &str) -> Result<(), String> {
        let parsed = Url::parse(address.trim()).map_err(|_| "that is not the address of the page")?;
        if let Some(error) = parameter(&parsed, "error") {
            let why = parameter(&parsed, "error_description").unwrap_or(error);
            return Err(format!("it was refused: {}", clip(&why, 300).replace(char::is_control, " ")));
        }
        if parameter(&parsed, "state") != parameter(&self.url, "state") {
            return Err("that address belongs to another login".to_owned());
        }
        let AuthorizationCallback { code, csrf_token, issuer, .. } =
            AuthorizationCallback::from_redirect_url(parsed.as_str()).map_err(explain)?;
        let exchange =
            self.manager.exchange_code_for_token_with_issuer(&code, &csrf_token, issuer.as_deref());
        exchange.await.map_err(explain)?;
        let credentials = self.issued.load().await.map_err(explain)?.ok_or("no token was issued")?;
        let saved = Saved { credentials, client_secret: self.registered_secret };
        self.store.replace(&saved).await.map_err(|error| format!("its token cannot be saved: {error}"))
    }
}

/// Those that are configured, or else those that the server asks for. If it has refused a token for too few, the
/// lacking ones are added to those that were granted.
async fn scopes(manager: &AuthorizationManager, oauth: &OAuth, store: &Store, server: &Url) -> Vec<String> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let mut scopes = match &oauth.scope {
        Some(scope) => words(scope),
        None => manager.select_initial_scopes(&[]).await,
    };
    let challenge = WWWAuthenticateParams::parse(&store.challenge().unwrap_or_default(), server);
    if challenge.is_insufficient_scope() {
        scopes.extend(words(&challenge.scope.unwrap_or_default()));
        scopes.extend(store.read().into_iter().flat_map(|saved| saved.credentials.granted_scopes));
    }
    distinct(scopes)
}

async fn require_encryption(url: &Url, what: &str) -> Result<(), String> {
    if url.scheme() == "https" || url.scheme() == "http" && is_on_private_network(url).await {
        return Ok(());
    }
    Err(format!("{what} does not use https, so a token could be read on the way"))
}

fn explain_registration(error: AuthError) -> String {
    format!(
        "{}. If you have registered a client there, set its \"oauth\": {{ \"clientId\": ... }}",
        explain(error)
    )
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
