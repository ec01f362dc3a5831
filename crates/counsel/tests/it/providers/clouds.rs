//! Zen, Azure, Bedrock and Vertex, and the logins that they take.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use counsel_testkit::*;

use super::service::{RSA_KEY, Service, answers, signature};

const GOOGLE_LOGIN: &str = ".config/gcloud/application_default_credentials.json";

fn on(model: &str, base_url: String, mut options: Value) -> App {
    let app = app!();
    options["baseURL"] = base_url.into();
    let (provider, _) = model.split_once('/').expect("a full name");
    app.configure_user(json!({ "model": model, "provider": { provider: { "options": options } } }));
    app
}

/// Issues numbered tokens that last for `seconds`. Gemini calls a tool once in each turn.
fn google(seconds: u32) -> Service {
    let mut issued = 0;
    Service::start(move |asked| {
        if asked.body.contains("revoked-token") {
            return (
                400,
                json!({ "error": "invalid_grant", "error_description": "revoked-token has expired" }),
            );
        }
        if asked.path.ends_with("/token") {
            issued += 1;
            return (200, json!({ "access_token": format!("google-token-{issued}"), "expires_in": seconds }));
        }
        let (status, mut body) = answers(asked, "Hello.");
        if asked.path.contains("GenerateContent") && !asked.body.contains("functionResponse") {
            let call = json!({ "functionCall": { "name": "glob", "args": { "pattern": "*.py" } } });
            body["candidates"][0]["content"]["parts"] = json!([call]);
        }
        (status, body)
    })
}

fn user_login(google: &Service, token: &str) -> String {
    let login = json!({
        "type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": token,
        "quota_project_id": "mine", "token_uri": format!("{}/token", google.origin),
    });
    format!("\u{feff}{login}\r\n")
}

#[test]
fn a_google_token_is_kept_while_it_lasts_and_renewed_in_the_turn() {
    for (seconds, second) in [(3600, "Bearer google-token-1"), (1, "Bearer google-token-2")] {
        let google = google(seconds);
        let app =
            on("google-vertex/gemini-3.8-flash", format!("{}/publishers/google", google.origin), json!({}));
        app.write(app.home.join(GOOGLE_LOGIN), user_login(&google, "a-good-token"));
        app.run("Hi").ok().prints("Hello.");
        let asked = google.asked("/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse");
        assert_eq!(
            [&asked[0], &asked[1]].map(|it| it.header("authorization")),
            ["Bearer google-token-1", second]
        );
        assert_eq!(asked[0].header("x-goog-user-project"), "mine");
        assert_lacks(app.export().to_string(), "google-token");

        app.write(app.home.join(GOOGLE_LOGIN), user_login(&google, "revoked-token"));
        app.run("Hi").exits(1).reports("gcloud auth application-default login").omits("revoked-token");
    }
}

#[test]
fn a_service_account_signs_for_its_token_and_claude_gets_vertexs_body() {
    let google = google(3600);
    let app = on(
        "google-vertex-anthropic/claude-opus-5",
        format!("{}/publishers/anthropic/models", google.origin),
        json!({}),
    );
    let fence = |edge: &str| format!("-----{edge} PRIVATE KEY-----\n");
    let account = json!({
        "type": "service_account", "client_email": "robot@example.com", "token_uri": format!("{}/token", google.origin),
        "private_key": format!("{}{}\n{}", fence("BEGIN"), STANDARD.encode(RSA_KEY), fence("END")),
    });
    let file = app.write(app.home.join("robot.json"), account.to_string());
    app.command(["run", "Hi"]).env("GOOGLE_APPLICATION_CREDENTIALS", file).output().ok().prints("Hello.");

    let assertion = &google.asked("/token")[0].form()["assertion"];
    let (signed, given) = assertion.rsplit_once('.').unwrap();
    assert_eq!(given, signature(signed));
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split('.').nth(1).unwrap()).unwrap()).unwrap();
    assert_eq!(
        [&claims["iss"], &claims["scope"]],
        ["robot@example.com", "https://www.googleapis.com/auth/cloud-platform"]
    );
    let body = google.asked("/publishers/anthropic/models/claude-opus-5:streamRawPredict")[0].json();
    assert_eq!([&body["anthropic_version"], &body["model"]], [&json!("vertex-2023-10-16"), &Value::Null]);
}

#[test]
fn a_metadata_server_is_asked_only_if_the_users_config_says_so() {
    let stand_in = google(3600);
    for allowed in [false, true] {
        let app = on(
            "google-vertex/gemini-3.8-flash",
            stand_in.origin.clone(),
            json!({ "metadataService": allowed }),
        );
        let run = app
            .command(["run", "Hi"])
            .env("GCE_METADATA_HOST", stand_in.origin.trim_start_matches("http://"));
        run.output().exits(i32::from(!allowed));
        assert_eq!(stand_in.asked("/computeMetadata").len(), usize::from(allowed));
    }
}

#[test]
fn aws_credentials_that_a_program_gives_are_renewed_when_they_are_refused() {
    let bedrock = Service::start(|asked| match asked.header("x-amz-security-token") {
        "session-token-2" => answers(asked, "Hello."),
        token => (403, json!({ "message": format!("The security token {token} is expired") })),
    });
    let options = json!({ "profile": "work", "region": "eu-west-1" });
    let app = on("amazon-bedrock/openai.gpt-5.6-luna", format!("{}/openai/v1", bedrock.origin), options);
    let script = r#"echo >> "$HOME/runs"; n=$(($(wc -l < "$HOME/runs")))
        echo "{\"AccessKeyId\": \"ID$n\", \"SecretAccessKey\": \"secret\", \"SessionToken\": \"session-token-$n\"}""#;
    let script = app.write(app.home.join("login.sh"), script);
    let config = format!("\u{feff}[profile work] ; mine\r\nCredential_Process = sh {}\r\n", script.display());
    app.write(app.home.join(".aws/config"), config);

    app.run("Hi").ok().prints("Hello.");
    let signed = &bedrock.asked("/responses")[1];
    assert_has(signed.header("authorization"), "Credential=ID2/");
    assert_has(signed.header("authorization"), "/eu-west-1/bedrock-mantle/aws4_request");

    app.run("Hi").exits(1).reports("provider.amazon-bedrock.options.profile").omits("session-token");
    assert_eq!(bedrock.asked("/responses").len(), 4);
}

#[test]
fn an_unknown_deployment_names_its_setting() {
    let azure = Service::start(|_| {
        (404, json!({ "error": { "code": "DeploymentNotFound", "message": "No such deployment" } }))
    });
    let app = on("azure/gpt-5.5", format!("{}/openai", azure.origin), json!({ "apiKey": KEY }));
    app.run("Hi").exits(1).reports("provider.azure.models.MODEL.id");
    assert_eq!(azure.asked("/openai/v1/responses")[0].header("api-key"), KEY);
}

#[test]
fn zen_is_told_the_conversation_by_executor_and_advisor() {
    let zen = Service::start(|asked| answers(asked, "Hello."));
    let app = on("opencode-go/glm-5.3", format!("{}/v1", zen.origin), json!({ "apiKey": KEY }));
    app.advise(json!({ "model": "opencode-go/minimax-m3" }));
    app.run("Hi").ok();
    app.resume("@advisor Which way?");
    assert!(!zen.asked("/messages").is_empty() && !zen.asked("/completions").is_empty());
    let session = app.session();
    assert!(zen.asked("").iter().all(|asked| asked.header("x-opencode-session") == session));
}

#[test]
fn logging_in_to_a_cloud_asks_for_its_settings() {
    let app = app!();
    let mut terminal = app.terminal(&["auth", "login", "azure"]);
    terminal.wait_for("Resource");
    terminal.enter("my-team");
    terminal.wait_for("(not shown)");
    terminal.enter(KEY);
    terminal.wait_for("Responses at https://my-team.openai.azure.com");
    assert_eq!(terminal.finish(), 0);
    app.counsel(["auth", "login", "google-vertex"]).exits(1).reports("gcloud auth application-default login");
}
