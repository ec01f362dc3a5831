//! Signing in to ChatGPT in a browser, as a client that OpenAI registers for this installation.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::Url;

use super::chatgpt::{Login, RESOURCE, Tokens, address};
use super::jwt;
use super::oauth::{self, Denied, PATIENCE};
use crate::digest::hex;
use crate::http::{Page, Pools};

pub const ISSUER: &str = "https://auth.openai.com";
const USUAL_PORT: u16 = 1455;
const CALLBACK: &str = "/auth/callback";
/// Asks OpenAI to issue a client id.
const NEW_CLIENT: &str = "dynamic_agent_client";
const PLAN_SCOPE: &str = "chatgpt.tokens.use.direct";
const OTHER_SCOPES: &str = "openid profile email offline_access resource.invoke";
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const LONGEST_REQUEST: u64 = 64 << 10;

type Query = HashMap<String, String>;

/// A sign-in that waits for the browser. Its errors complete "the sign-in failed: ".
pub struct SignIn {
    /// For the user to open.
    pub url: Url,
    login: Login,
    issuer: String,
    listener: TcpListener,
    redirect: String,
    client_id: Option<String>,
    state: String,
    nonce: String,
    verifier: String,
}

impl SignIn {
    pub async fn start(login: Login, issuer: &str) -> Result<Self, String> {
        let (host_id, client_id) = identity(&login).await?;
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, USUAL_PORT)).await {
            Ok(listener) => Ok(listener),
            Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await,
        };
        let no_port = |error| format!("no port is free for the browser's answer: {error}");
        let listener = listener.map_err(no_port)?;
        let redirect = format!("http://{}{CALLBACK}", listener.local_addr().map_err(no_port)?);
        let (state, nonce, verifier) = (random_text()?, random_text()?, random_text()?);
        let mut url = address(issuer, "/api/accounts/authorize")?;
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", client_id.as_deref().unwrap_or(NEW_CLIENT)),
            ("ext_agent_host_id", &host_id),
            ("redirect_uri", &redirect),
            ("state", &state),
            ("nonce", &nonce),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()))),
            ("code_challenge_method", "S256"),
            ("resource", RESOURCE),
            ("scope", &format!("{OTHER_SCOPES} {PLAN_SCOPE}")),
        ]);
        if client_id.is_none() {
            url.query_pairs_mut().append_pair("agent_name_hint", "counsel");
        }
        let issuer = issuer.trim_end_matches('/').to_owned();
        Ok(Self { url, login, issuer, listener, redirect, client_id, state, nonce, verifier })
    }

    /// Waits for the browser, saves the tokens, and gives the account's e-mail address if it is known.
    pub async fn finish(self) -> Result<Option<String>, String> {
        let answer = tokio::time::timeout(LONGEST_WAIT, self.callback()).await;
        let answer = answer.map_err(|_| "the browser did not come back in ten minutes")??;
        let Some(code) = answer.get("code") else {
            let said = answer.get("error_description").or(answer.get("error"));
            return Err(format!("OpenAI gave no code: {}", said.map_or("it named no cause", String::as_str)));
        };
        let client_id =
            answer.get("client_id").or(self.client_id.as_ref()).ok_or("OpenAI issued no client id")?;
        let fields = [
            ("grant_type", "authorization_code"),
            ("client_id", client_id),
            ("code", code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.redirect),
            ("resource", RESOURCE),
        ];
        let pools = Pools::default();
        let grant =
            oauth::request(&pools, &address(&self.issuer, "/api/accounts/oauth/token")?, &fields).await;
        let grant = grant.map_err(|(Denied::ForGood(cause) | Denied::ForNow(cause))| cause)?;
        let claims =
            self.verify(&pools, grant.whole["id_token"].as_str().unwrap_or_default(), client_id).await?;
        let scopes =
            grant.whole["scope"].as_str().or(answer.get("scope").map(String::as_str)).unwrap_or_default();
        if !scopes.split(' ').any(|scope| scope == PLAN_SCOPE) {
            return Err(
                "the use of the plan was not granted; it needs ChatGPT Plus or Pro, and your consent".into(),
            );
        }

        let unsaved = |error| cannot_write(&self.login, &error);
        let _held = self.login.lock().await.map_err(unsaved)?;
        let mut saved = self.login.read().unwrap_or_default();
        saved.client_id = Some(client_id.clone());
        saved.signed_in = true;
        saved.tokens = Some(Tokens::new(&self.issuer, &grant, ""));
        self.login.write(&saved).map_err(unsaved)?;
        Ok(claims["email"].as_str().map(str::to_owned))
    }

    /// Browsers open connections that they never use, so each is read in a task of its own.
    async fn callback(&self) -> Result<Query, String> {
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept() => {
                    let (socket, _) = accepted.map_err(|error| format!("the browser's answer was lost: {error}"))?;
                    visits.spawn(visit(socket, self.state.clone()));
                }
                Some(visited) = visits.join_next() => {
                    if let Ok(Some(query)) = visited {
                        return Ok(query);
                    }
                }
            }
        }
    }

    /// The ID token's claims, if the issuer made it for this very sign-in.
    async fn verify(&self, pools: &Pools, token: &str, client_id: &str) -> Result<Value, String> {
        let discovery = get(pools, &address(&self.issuer, "/.well-known/openid-configuration")?).await?;
        let keys_url = discovery["jwks_uri"].as_str().and_then(|url| Url::parse(url).ok());
        let keys = get(pools, &keys_url.ok_or("OpenAI's keys cannot be found")?).await?;
        let claims = jwt::verify(token, keys["keys"].as_array().map(Vec::as_slice).unwrap_or_default());
        let claims = claims.ok_or("the ID token does not bear OpenAI's signature")?;
        let audience = &claims["aud"];
        let checks = [
            ("issuer", claims["iss"].as_str().is_some_and(|it| it.trim_end_matches('/') == self.issuer)),
            (
                "audience",
                audience == client_id
                    || audience.as_array().is_some_and(|all| all.contains(&client_id.into())),
            ),
            ("expiry", claims["exp"].as_i64().is_some_and(|expires| expires > Timestamp::now().as_second())),
            ("nonce", claims["nonce"] == self.nonce.as_str()),
        ];
        match checks.into_iter().find(|(_, holds)| !holds) {
            Some((claim, _)) => Err(format!("the ID token has the wrong {claim}")),
            None => Ok(claims),
        }
    }
}

/// This installation's id, which is made once, and the client id that OpenAI has issued to it.
async fn identity(login: &Login) -> Result<(String, Option<String>), String> {
    let _held = login.lock().await.map_err(|error| cannot_write(login, &error))?;
    let mut saved = login.read().unwrap_or_default();
    if saved.host_id.is_none() {
        saved.host_id = Some(random_urn()?);
        login.write(&saved).map_err(|error| cannot_write(login, &error))?;
    }
    Ok((saved.host_id.unwrap_or_default(), saved.client_id))
}

fn cannot_write(login: &Login, error: &std::io::Error) -> String {
    format!("cannot write {}: {error}", login.file.display())
}

/// Answers one connection, and gives its query if it is the callback of this sign-in.
async fn visit(mut socket: TcpStream, state: String) -> Option<Query> {
    let mut lines = BufReader::new((&mut socket).take(LONGEST_REQUEST)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let (path, query) = first.split(' ').nth(1)?.split_once('?').unwrap_or_default();
    let query: Query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let is_ours = path == CALLBACK && query.get("state") == Some(&state);
    let (status, text) = if is_ours {
        ("200 OK", "You can close this page, and go back to counsel.")
    } else {
        ("404 Not Found", "This is not the sign-in that counsel is waiting for.")
    };
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\nconnection: close",
        text.len()
    );
    let _ = socket.write_all(format!("{head}\r\n\r\n{text}").as_bytes()).await;
    is_ours.then_some(query)
}

async fn get(pools: &Pools, url: &Url) -> Result<Value, String> {
    Ok(Page::fetch(pools.client(url)?.get(url.clone()), PATIENCE).await?.body)
}

fn random_bytes() -> Result<[u8; 32], String> {
    let random = ring::rand::generate::<[u8; 32]>(&SystemRandom::new());
    Ok(random.map_err(|_| "the system gives no random numbers")?.expose())
}

fn random_text() -> Result<String, String> {
    Ok(URL_SAFE_NO_PAD.encode(random_bytes()?))
}

/// A UUID of version 4.
fn random_urn() -> Result<String, String> {
    let mut bytes = random_bytes()?;
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let groups = [&bytes[..4], &bytes[4..6], &bytes[6..8], &bytes[8..10], &bytes[10..16]];
    Ok(format!("urn:uuid:{}", groups.map(hex).join("-")))
}
