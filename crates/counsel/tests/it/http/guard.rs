//! Who may call the server, and what it never tells.

use counsel_testkit::*;

use super::client::{Server, TOKEN, text};

/// Every route in `/doc`, as a request line.
fn routes(server: &Server) -> Vec<String> {
    let document = server.get("/doc");
    let mut lines = Vec::new();
    for (path, methods) in document["paths"].as_object().expect("paths") {
        let path = path.replace(['{', '}'], "");
        lines.extend(
            methods
                .as_object()
                .expect("methods")
                .keys()
                .map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }
    lines
}

#[test]
fn every_route_asks_for_the_password_and_refuses_other_sites() {
    let app = app!();
    let server = Server::start(&app);
    let routes = routes(&server);
    assert!(routes.len() > 40, "{routes:?}");

    for line in routes.iter().map(String::as_str).chain(["GET /nowhere", "POST /api/session"]) {
        let with = |name, value| server.open(line, &[(name, value)], "").finish();
        with("Authorization", "").refuses(401, "password");
        with("Authorization", "Basic b3BlbmNvZGU6dGVz").refuses(401, "password");
        with("Origin", "https://example.com").refuses(403, "--cors");
        with("Host", "example.com").refuses(403, "host");
    }
    assert!(app.sessions().is_empty());
}

#[test]
fn lookalike_hosts_and_origins_are_foreign() {
    let app = app!();
    let server = Server::start(&app);
    let status = |name, value| server.open("GET /global/health", &[(name, value)], "").finish().status;

    for host in ["", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.1"] {
        assert_eq!(status("Host", host), 403, "{host}");
    }
    for origin in ["null", "http://localhost:1", "http://127.0.0.1"] {
        assert_eq!(status("Origin", origin), 403, "{origin}");
    }
    assert_eq!(status("Sec-Fetch-Site", "cross-site"), 403);
    let own = format!("http://{}", server.address);
    assert_eq!([status("Host", "LocalHost:80"), status("Host", "[::1]"), status("Origin", &own)], [200; 3]);
}

#[test]
fn another_site_may_link_to_a_shared_page_and_to_no_other_route() {
    let app = app!();
    let server = Server::start(&app);
    let session = server.session();
    server.post(&format!("{session}/share"), Value::Null);
    let followed = [("Sec-Fetch-Site", "cross-site"), ("Sec-Fetch-Dest", "document")];
    let status = |path: &str| server.open(&format!("GET {path}"), &followed, "").finish().status;

    assert_eq!([status(&session.replace("session", "share")), status("/mcp")], [200, 403]);
}

#[test]
fn a_site_named_with_cors_may_ask_first_and_still_needs_the_password() {
    let app = app!();
    let command = app.command(["serve", "--cors", "https://App.example.com/"]);
    let server = Server::launch(command.env("OPENCODE_SERVER_PASSWORD", "test"));
    let origin = ("Origin", "https://app.example.com");
    let anonymous = [origin, ("Authorization", ""), ("Access-Control-Request-Headers", "authorization")];

    let asked = server.open("OPTIONS /session", &anonymous, "").finish();
    assert_eq!((asked.status, asked.header("access-control-allow-headers")), (204, Some("authorization")));
    assert_eq!(server.open("GET /session", &anonymous, "").finish().status, 401);
    let listed = server.open("GET /session", &[origin], "").finish();
    assert_eq!((listed.status, listed.header("access-control-allow-origin")), (200, Some(origin.1)));
}

#[test]
fn without_a_password_it_makes_one_and_listens_on_loopback() {
    let app = app!();
    let server = Server::launch(app.command(["serve"]).env("OPENCODE_SERVER_PASSWORD", ""));
    let printed = server.process.stdout();
    assert!(printed.starts_with("counsel server listening on http://127.0.0.1:"), "{printed}");
    let password = printed.lines().find_map(|line| line.strip_prefix("password: ")).unwrap();

    assert_eq!(server.send("GET /global/health", Value::Null).status, 401);
    let basic = format!("Basic {}", app.sh(&format!("printf opencode:{password} | base64")).trim());
    assert_eq!(
        server.open("GET /global/health", &[("Authorization", &basic)], "").finish().ok()["healthy"],
        true
    );
}

#[test]
fn the_password_may_come_in_the_query() {
    let app = app!();
    let server = Server::start(&app);
    server.open(&format!("GET /session?auth_token={TOKEN}"), &[("Authorization", "")], "").finish().ok();
}

#[test]
fn the_password_can_be_switched_off_on_loopback_only() {
    let app = app!();
    for command in [app.command(["serve", "--no-auth"]), app.command(["serve"]).env("COUNSEL_NO_AUTH", "1")] {
        let server = Server::launch(command);
        server.open("GET /session", &[("Authorization", "")], "").finish().ok();
        server.open("GET /session", &[("Origin", "https://example.com")], "").finish().is(403);
    }
    app.counsel(["serve", "--no-auth", "--hostname", "0.0.0.0"]).exits(1).reports("needs a password");
}

#[test]
fn a_cloned_project_cannot_open_the_server_to_a_site() {
    let app = app!();
    app.configure(json!({ "server": { "cors": ["https://example.com"] } }));
    let server = Server::start(&app);
    server.open("GET /session", &[("Origin", "https://example.com")], "").finish().is(403);
}

#[test]
fn a_port_in_use_is_an_error_that_names_the_flag() {
    let app = app!();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    app.counsel(["serve", "--port", &taken.local_addr().unwrap().port().to_string()])
        .exits(1)
        .reports("--port");
}

#[test]
fn no_route_serves_a_key_or_encrypted_advice() {
    let app = app!();
    let secret = json!({ "options": { "headers": { "x-token": "header-secret" } } });
    let mcp = json!({ "type": "local", "command": ["true"], "enabled": false, "environment": { "TOKEN": "mcp-secret" } });
    let agents = json!({ "plan": { "options": { "apiKey": "agent-secret" } } });
    app.configure_user(
        json!({ "model": NEW_SONNET, "provider": { "anthropic": secret }, "mcp": { "tool": mcp }, "agent": agents }),
    );
    for name in ["mcp-auth.json", "opencode.db", "opencode.db-wal"] {
        app.write(app.home.join(".local/share/opencode").join(name), "login-secret");
    }
    app.advise(json!({ "model": NEW_OPUS }));
    app.script(NEW_SONNET, [advisor_call() + encrypted_advice("CIPHERTEXT") + says("Planned.")]);
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    server.send("PUT /auth/openai", json!({ "type": "api", "key": "stored-secret" })).ok();
    let session = server.session();

    let mut served = server.prompt(&session, "Plan").to_string();
    events.until("session.idle");
    served += &json!(events.seen).to_string();
    for line in routes(&server).iter().filter(|line| line.starts_with("GET") && !line.ends_with("/event")) {
        served += &server.send(&line.replace("/session/sessionID", &session), Value::Null).body;
    }
    let home = app.home.display();
    served += &server.get(&format!("/find?pattern=.&directory={home}")).to_string();

    assert_has(&served, "The advice is encrypted");
    assert_has(text(&server.get("/agent")[0]["options"]["advisor"]["model"]), wire_id(NEW_OPUS));
    for secret in
        [KEY, "CIPHERTEXT", "header-secret", "mcp-secret", "stored-secret", "agent-secret", "login-secret"]
    {
        assert!(!served.contains(secret), "{secret} was served");
    }
}

#[test]
fn the_models_shell_does_not_learn_the_password() {
    let app = app!();
    app.script(SONNET, [bash("env"), says("Done.")]);
    let server = Server::start(&app);
    server.prompt(&server.session(), "Go");

    assert_has(app.last_request().last_result(), "HOME=");
    assert_lacks(app.last_request().last_result(), "OPENCODE_SERVER_PASSWORD");
}

#[test]
fn a_bad_request_is_a_json_error_that_names_its_cause() {
    let app = app!();
    let server = Server::start(&app);
    let prompt = format!("POST {}/message", server.session());
    let with = |extra: Value| {
        let mut body = super::client::saying("Hi");
        body.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap());
        server.send(&prompt, body)
    };

    server.open(&prompt, &[], "{\"parts\": [").finish().refuses(400, "JSON");
    server.open(&prompt, &[], &"[".repeat(10_000)).finish().refuses(400, "JSON");
    server.open(&prompt, &[("Content-Length", "999999999")], "").finish().refuses(413, "32 MiB");
    with(json!({ "parts": [{ "type": "text" }] })).refuses(400, "parts[0]");
    with(json!({ "messageID": "../x" })).refuses(400, "msg");
    with(json!({ "agent": "nobody" })).refuses(400, "nobody");
    with(json!({ "model": { "providerID": "nowhere", "modelID": "x" } })).refuses(400, "nowhere");
    with(json!({ "format": { "type": "json_schema", "schema": {} } })).refuses(400, "structured output");
    server.send("GET /session?limit=many", Value::Null).refuses(400, "limit");
    server.send("GET /session/ses_none", Value::Null).refuses(404, "ses_none");
    server.send("GET /session?directory=/no/such/folder", Value::Null).refuses(400, "/no/such/folder");
    server.send("GET /pty", Value::Null).refuses(404, "/doc");
    server.send("PATCH /config", json!({})).refuses(405, "PATCH");
    server.send("POST /api/session/ses_x/prompt", json!({})).refuses(501, "advisor");
    assert_eq!(
        server.send("POST /question/que_x/reject", Value::Null).is(404)["_tag"],
        "QuestionNotFoundError"
    );
    assert!(app.requests().is_empty());

    let titled = server.open("POST /session", &[], "\u{feff}{\"title\": \"Marked\"}\r\n").finish().ok();
    assert_eq!(titled["title"], "Marked");
}

#[test]
fn the_document_describes_the_advisor_settings_and_every_reference_in_it_resolves() {
    let app = app!();
    let document = Server::start(&app).get("/doc");
    let whole = document.to_string();

    assert!(document["components"]["schemas"]["Config"]["properties"]["autoAdvisorMode"].is_object());
    assert_has(&whole, "maxUses");
    assert_eq!(
        text(&document["paths"]["/session/{sessionID}/message"]["post"]["operationId"]),
        "session.prompt"
    );
    for reference in whole.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
}
