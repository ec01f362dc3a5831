//! OAuth, against a server that is its own login service.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use counsel_tools::mcp::{Login, OAuth, log_in, log_out};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;

use super::*;

#[derive(Default)]
struct Service {
    /// The query of the page on which the user agreed.
    agreed: HashMap<String, String>,
    /// Only the latest token and refresh token are good.
    issued: usize,
    is_revoked: bool,
    authorizations: Vec<String>,
}

struct Hosted {
    service: Arc<Mutex<Service>>,
    config: ServerConfig,
    logins: TempDir,
}

fn origin(headers: &HeaderMap) -> String {
    format!("http://{}", headers["host"].to_str().unwrap())
}

fn query(text: &str) -> HashMap<String, String> {
    url::form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

impl Service {
    fn token(&mut self, headers: &HeaderMap, form: &HashMap<String, String>) -> Response {
        assert_eq!(headers["authorization"], format!("Basic {}", BASE64_STANDARD.encode("client:secret")));
        assert_eq!(form["resource"], format!("{}/mcp", origin(headers)));
        let is_good = match form.get("code_verifier") {
            Some(verifier) => {
                BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)) == self.agreed["code_challenge"]
            }
            None => form["refresh_token"] == format!("refresh{}", self.issued),
        };
        if !is_good {
            return (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" }))).into_response();
        }
        self.issued += 1;
        self.is_revoked = false;
        let (access, refresh) = (format!("token{}", self.issued), format!("refresh{}", self.issued));
        Json(json!({ "access_token": access, "token_type": "Bearer", "refresh_token": refresh }))
            .into_response()
    }

    /// The tool `save` needs the scope `write`.
    fn refusal(&mut self, headers: &HeaderMap, message: &Value) -> Option<Response> {
        let sent = headers.get("authorization").map(|value| value.to_str().unwrap().to_owned());
        self.authorizations.extend(sent.clone());
        let (status, challenge) = if self.is_revoked || sent != Some(format!("Bearer token{}", self.issued)) {
            (StatusCode::UNAUTHORIZED, r#"scope="read""#)
        } else if message["params"]["name"] == "save" && !self.agreed["scope"].contains("write") {
            (StatusCode::FORBIDDEN, r#"error="insufficient_scope", scope="write""#)
        } else {
            return None;
        };
        Some((status, [("www-authenticate", format!("Bearer {challenge}"))]).into_response())
    }
}

impl Hosted {
    async fn new() -> Self {
        let service = Arc::new(Mutex::new(Service::default()));
        let (issuer, guard, server) =
            (service.clone(), service.clone(), Scripted::new([tool("look"), tool("save")]));
        let resource = async |headers: HeaderMap| {
            let origin = origin(&headers);
            Json(json!({ "resource": format!("{origin}/mcp"), "authorization_servers": [origin] }))
        };
        let metadata = async |headers: HeaderMap| {
            let at = |path| format!("{}{path}", origin(&headers));
            Json(json!({
                "issuer": at(""),
                "authorization_endpoint": at("/agree"),
                "token_endpoint": at("/token"),
                "registration_endpoint": at("/clients"),
            }))
        };
        let register =
            async || Json(json!({ "client_id": "client", "client_secret": "secret", "redirect_uris": [] }));
        let token = async move |headers: HeaderMap, form: String| {
            issuer.lock().unwrap().token(&headers, &query(&form))
        };
        let mcp = async move |headers: HeaderMap, Json(message): Json<Value>| {
            guard.lock().unwrap().refusal(&headers, &message).unwrap_or_else(|| {
                match server.answer(&message) {
                    Some(reply) => Json(reply).into_response(),
                    None => StatusCode::ACCEPTED.into_response(),
                }
            })
        };
        let routes = Router::new()
            .route("/.well-known/oauth-protected-resource/mcp", get(resource))
            .route("/.well-known/oauth-authorization-server", get(metadata))
            .route("/clients", post(register))
            .route("/token", post(token))
            .route("/mcp", post(mcp));
        let logins = TempDir::new().unwrap();
        let oauth = Some(OAuth { logins: logins.path().join("logins"), ..OAuth::default() });
        let transport = Transport::Remote { url: serve(routes).await + "/mcp", headers: Vec::new(), oauth };
        Self { service, config: ServerConfig { transport, ..shell("s", "") }, logins }
    }

    /// Agrees as the user would, and returns where the browser is sent.
    async fn agree(&self) -> (Login, Url) {
        let login = log_in(self.config.clone()).await.unwrap();
        let agreed = query(login.url.query().unwrap());
        let back = format!("{}?code=c&state={}", agreed["redirect_uri"], agreed["state"]);
        self.service.lock().unwrap().agreed = agreed;
        (login, back.parse().unwrap())
    }

    async fn log_in(&self) {
        let (login, back) = self.agree().await;
        login.finish(back.as_str()).await.unwrap();
    }

    async fn start(&self) -> Started {
        Started::settled(vec![self.config.clone()]).await
    }
}

async fn visit(url: &Url, target: &str) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", url.port().unwrap())).await.unwrap();
    stream.write_all(format!("GET {target} HTTP/1.1\r\nHost: x\r\n\r\n").as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    answer
}

#[tokio::test]
async fn a_login_goes_through_the_browser_is_kept_privately_and_can_be_ended() {
    let hosted = Hosted::new().await;
    let started = hosted.start().await;
    assert!(started.status() == Status::NeedsLogin && started.noticed("counsel mcp auth s"));

    let (login, back) = hosted.agree().await;
    let (address, ()) = tokio::join!(login.redirected(), async {
        let _silent = TcpStream::connect(("127.0.0.1", back.port().unwrap())).await.unwrap();
        assert!(visit(&back, "/mcp/oauth/callback?code=x&state=other").await.contains("404"));
        assert!(visit(&back, &back[url::Position::BeforePath..]).await.contains("200 OK"));
    });
    login.finish(&address).await.unwrap();

    assert_eq!(hosted.service.lock().unwrap().agreed["scope"], "read");
    assert_eq!(started.servers.switch("s", true).await.unwrap().status, Status::Connected);
    let folder = hosted.logins.path().join("logins");
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for path in files.filter(|path| path.extension().unwrap() == "json").chain([folder.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    assert_eq!(
        [log_out(&hosted.config).await.unwrap(), log_out(&hosted.config).await.unwrap()],
        [true, false]
    );
    assert!(started.call("s_look", says("")).await.unwrap_err().to_string().contains("counsel mcp auth s"));
}

#[tokio::test]
async fn a_token_that_is_no_longer_good_is_refreshed_until_that_is_refused_too() {
    let hosted = Hosted::new().await;
    hosted.log_in().await;
    for _ in 0..2 {
        hosted.service.lock().unwrap().is_revoked = true;
        assert_eq!(hosted.start().await.call("s_look", says("seen")).await.unwrap().text, "seen");
    }
    hosted.service.lock().unwrap().issued += 1;
    assert_eq!(hosted.start().await.status(), Status::NeedsLogin);
}

#[tokio::test]
async fn the_next_login_adds_the_scope_that_a_call_lacked() {
    let hosted = Hosted::new().await;
    hosted.log_in().await;
    let started = hosted.start().await;
    started.call("s_save", says("")).await.unwrap_err();

    hosted.log_in().await;

    assert_eq!(hosted.service.lock().unwrap().agreed["scope"], "write read");
    assert_eq!(started.call("s_save", says("saved")).await.unwrap().text, "saved");
}

#[tokio::test]
async fn a_token_does_not_follow_its_servers_name_to_another_url() {
    let (hosted, mut other) = (Hosted::new().await, Hosted::new().await);
    hosted.log_in().await;
    let Transport::Remote { oauth: Some(oauth), .. } = &mut other.config.transport else {
        panic!("no OAuth")
    };
    oauth.logins = hosted.logins.path().join("logins");

    assert_eq!(other.start().await.status(), Status::NeedsLogin);
    assert!(other.service.lock().unwrap().authorizations.is_empty());
}

#[tokio::test]
async fn a_login_that_fails_says_why_and_leaves_the_earlier_one() {
    let hosted = Hosted::new().await;
    hosted.log_in().await;
    for (query, reason) in [("error=access_denied", "access_denied"), ("code=c&state=other", "another login")]
    {
        let (login, mut back) = hosted.agree().await;
        back.set_query(Some(query));
        assert!(login.finish(back.as_str()).await.unwrap_err().contains(reason));
    }
    assert_eq!(hosted.start().await.status(), Status::Connected);
}
