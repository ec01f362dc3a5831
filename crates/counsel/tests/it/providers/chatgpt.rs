//! Signing in to ChatGPT, against a server that plays OpenAI.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use counsel_testkit::*;
use ring::digest::{SHA256, digest};
use ring::signature::RsaPublicKeyComponents;
use url::Url;

use super::service::{Asked, Service, answers, rsa_key, signature};

#[derive(Default)]
struct Account {
    origin: String,
    /// The query of the latest address that the user opened.
    opened: HashMap<String, String>,
    /// How many pairs of tokens it has issued. Only the latest refresh token works.
    issued: u32,
    /// It takes access tokens from this number on.
    oldest_valid: u32,
    lasts: u32,
    is_revoked: bool,
    /// It refuses each refresh for a cause that is not about the grant.
    is_abroad: bool,
    /// A claim of the ID token, or another part of the grant, to get wrong.
    fault: &'static str,
}

impl Account {
    fn answer(&mut self, asked: &Asked) -> (u16, Value) {
        match asked.path.as_str() {
            "/.well-known/openid-configuration" => {
                (200, json!({ "jwks_uri": format!("{}/keys", self.origin) }))
            }
            "/keys" => {
                let key = RsaPublicKeyComponents::<Vec<u8>>::from(rsa_key().public());
                (
                    200,
                    json!({ "keys": [{ "n": URL_SAFE_NO_PAD.encode(key.n), "e": URL_SAFE_NO_PAD.encode(key.e) }] }),
                )
            }
            "/api/accounts/oauth/token" => self.grant(&asked.form()),
            "/api/accounts/oauth/revoke" => (200, json!({})),
            _ if !self.takes(asked) => {
                (401, json!({ "error": format!("Bad {}", asked.header("authorization")) }))
            }
            "/v1/models" => {
                let models = json!([{ "slug": "gpt-5.5", "visibility": "list" }, { "slug": "inner", "visibility": "hide" }]);
                (200, json!({ "models": models }))
            }
            _ => answers(asked, "Hello."),
        }
    }

    fn takes(&self, asked: &Asked) -> bool {
        let number = asked.header("authorization").strip_prefix("Bearer access-token-");
        number.and_then(|number| number.parse().ok()).is_some_and(|number: u32| number >= self.oldest_valid)
    }

    fn grant(&mut self, form: &HashMap<String, String>) -> (u16, Value) {
        if self.is_abroad {
            return (403, json!({ "error": "unsupported_country_region_territory" }));
        }
        let is_valid = match form.get("code_verifier") {
            Some(verifier) => {
                URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes())) == self.opened["code_challenge"]
            }
            None => !self.is_revoked && form["refresh_token"] == format!("refresh-token-{}", self.issued),
        };
        if !is_valid || form["client_id"] != "issued-id" {
            return (
                400,
                json!({ "error": "refresh_token_reused", "error_description": form.get("refresh_token") }),
            );
        }
        self.issued += 1;
        let mut claims = json!({
            "iss": self.origin, "aud": ["issued-id"], "exp": 9_000_000_000_u64, "nonce": self.opened["nonce"],
            "email": "user@example.com",
        });
        claims[self.fault] = 1.into();
        let signed = [json!({ "alg": "RS256" }), claims]
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let signature = signature(if self.fault == "signature" { "something else" } else { &signed });
        let grant = json!({
            "access_token": format!("access-token-{}", self.issued),
            "refresh_token": format!("refresh-token-{}", self.issued),
            "expires_in": std::mem::replace(&mut self.lasts, 3600),
            "id_token": format!("{signed}.{signature}"),
            "scope": if self.fault == "scope" { "openid" } else { &self.opened["scope"] },
        });
        (200, grant)
    }
}

struct Story {
    app: App,
    openai: Service,
    account: Arc<Mutex<Account>>,
}

impl Story {
    fn new() -> Self {
        let account = Arc::new(Mutex::new(Account { lasts: 3600, ..Account::default() }));
        let shared = account.clone();
        let openai = Service::start(move |asked| shared.lock().expect("the account").answer(asked));
        let app = app!();
        let options = json!({ "baseURL": format!("{}/v1", openai.origin) });
        app.configure_user(
            json!({ "model": "openai/gpt-5.5", "provider": { "openai": { "options": options } } }),
        );
        let story = Self { app, openai, account };
        story.account().origin = story.openai.origin.clone();
        story
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().expect("the account")
    }

    /// Plays the user and their browser.
    fn sign_in(&self) -> Output {
        let login =
            self.app.command(["auth", "login", "chatgpt"]).env("COUNSEL_CHATGPT_ISSUER", &self.openai.origin);
        let mut login = login.spawn();
        login.wait_until("the address is shown", |login| login.stderr().contains("tokens.use.direct"));
        let shown = login.stderr().lines().find_map(|line| Url::parse(line).ok()).expect("an address");
        let opened: HashMap<_, _> = shown.query_pairs().into_owned().collect();
        self.account().opened = opened.clone();
        let back = Url::parse(&opened["redirect_uri"]).expect("a callback");
        let visit = |state: &str| {
            let mut socket = TcpStream::connect(back.authority()).expect("counsel listens");
            write!(socket, "GET {}?code=c&client_id=issued-id&state={state} HTTP/1.1\r\n\r\n", back.path())
                .expect("a visit");
            let mut page = String::new();
            socket.read_to_string(&mut page).expect("a page");
            page
        };
        assert_has(visit("of-an-older-tab"), "404");
        assert_has(visit(&opened["state"]), "200");
        login.finish()
    }

    fn refreshes(&self) -> usize {
        self.openai
            .asked("/token")
            .iter()
            .filter(|asked| asked.form()["grant_type"] == "refresh_token")
            .count()
    }
}

#[test]
fn a_plan_is_used_within_its_rules_and_signed_out_of() {
    let story = Story::new();
    story.sign_in().ok().prints("user@example.com").omits("access-token");
    let first = story.account().opened.clone();
    assert_eq!([&first["client_id"], &first["agent_name_hint"]], ["dynamic_agent_client", "counsel"]);
    assert!(
        first["redirect_uri"].starts_with("http://127.0.0.1:")
            && first["ext_agent_host_id"].starts_with("urn:uuid:")
    );
    let file = story.app.data().join("chatgpt-auth.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    story.app.command(["run", "Hi"]).env("OPENAI_API_KEY", "billed-key").output().ok().prints("Hello.");
    let body = story.openai.asked("/responses")[0].json();
    assert_eq!(
        [&body["tools"][0]["type"], &body["store"], &body["max_output_tokens"]],
        [&json!("namespace"), &json!(false), &Value::Null]
    );
    story.app.assert_cost(0.0);
    story.app.counsel(["models", "openai"]).ok().prints("openai/gpt-5.5").omits("inner").omits("openai/o3");
    story.app.counsel(["auth", "list"]).ok().prints("ChatGPT sign-in");

    story.app.counsel(["auth", "logout", "chatgpt"]).ok();
    assert_eq!(story.openai.asked("/revoke")[0].form()["token"], "refresh-token-1");
    assert_lacks(story.app.read(&file), "token-1");
    story.sign_in().ok();
    let second = story.account().opened.clone();
    assert_eq!(
        [&second["client_id"], &second["ext_agent_host_id"]],
        ["issued-id", &first["ext_agent_host_id"]]
    );
    assert!(!second.contains_key("agent_name_hint"));
}

#[test]
fn a_grant_that_does_not_hold_is_not_saved() {
    let faults = [
        ("iss", "issuer"),
        ("aud", "audience"),
        ("exp", "expiry"),
        ("nonce", "nonce"),
        ("signature", "signature"),
        ("scope", "Plus"),
    ];
    let story = Story::new();
    for (fault, named) in faults {
        story.account().fault = fault;
        assert_has(story.sign_in().exits(1).stderr.rsplit("failed").next().unwrap(), named);
        assert_lacks(story.app.read(story.app.data().join("chatgpt-auth.json")), "access-token");
    }
}

#[test]
fn processes_that_find_the_token_expired_renew_it_once_between_them() {
    let story = Story::new();
    story.account().lasts = 0;
    story.sign_in().ok();
    story.account().oldest_valid = 2;
    let runs: Vec<_> = (0..4).map(|_| story.app.spawn(["run", "Hi"])).collect();
    for run in runs {
        run.finish().ok().prints("Hello.");
    }
    assert_eq!(story.refreshes(), 1);
}

#[test]
fn a_refused_token_is_renewed_and_a_revoked_sign_in_never_gives_way_to_a_key() {
    let story = Story::new();
    story.sign_in().ok();
    story.account().oldest_valid = 2;
    story.app.run("Hi").ok().prints("Hello.");
    assert_eq!(story.refreshes(), 1);

    story.account().oldest_valid = 3;
    story.account().is_revoked = true;
    for _ in 0..2 {
        let run = story.app.command(["run", "Hi"]).env("OPENAI_API_KEY", "billed-key").output();
        run.exits(1).reports("counsel auth login chatgpt").omits("token-2");
    }
    assert_eq!(story.refreshes(), 2);
    assert_lacks(story.app.export().to_string(), "token-2");
    assert!(story.openai.asked("").iter().all(|asked| !asked.header("authorization").contains("billed")));
    story.app.counsel(["doctor"]).exits(1).prints("lapsed");
}

#[test]
fn a_refresh_that_is_refused_for_another_cause_keeps_the_sign_in() {
    let story = Story::new();
    story.account().lasts = 0;
    story.sign_in().ok();
    story.account().oldest_valid = 2;
    story.account().is_abroad = true;
    let mut run = story.app.spawn(["run", "Hi"]);
    run.wait_until("the refusal is told", |run| run.stderr().contains("unsupported_country"));
    run.kill();

    story.account().is_abroad = false;

    story.app.run("Hi").ok().prints("Hello.");
}

/// The gateway is reached through a proxy, which the server plays too.
#[test]
fn a_gateway_gets_the_key_and_never_the_sign_in() {
    let story = Story::new();
    story.sign_in().ok();
    let options = json!({ "baseURL": "http://gateway.invalid/v1" });
    story.app.configure_user(
        json!({ "model": "openai/gpt-5.5", "provider": { "openai": { "options": options } } }),
    );

    let run = story.app.command(["run", "Hi"]).env("HTTP_PROXY", &story.openai.origin);
    run.env("OPENAI_API_KEY", "gateways-key").output().exits(1);

    let sent = story.openai.asked("/responses");
    assert!(
        !sent.is_empty() && sent.iter().all(|asked| asked.header("authorization") == "Bearer gateways-key")
    );
}
