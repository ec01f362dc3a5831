//! Local servers, which say themselves what they have.

use counsel_testkit::*;

use super::service::{Service, answers};

fn only_a_url(provider: &str, url: &str) -> App {
    let app = app!();
    app.write(
        app.user_config(),
        json!({ "provider": { provider: { "options": { "baseURL": url } } } }).to_string(),
    );
    app
}

fn windows(app: &App) -> Value {
    let listed = app.counsel(["models", "--format", "json"]).ok().json();
    listed.as_array().expect("a list").iter().map(|model| json!([model["model"], model["context"]])).collect()
}

#[test]
fn a_url_is_all_that_llama_cpp_needs() {
    let server = Service::start(|asked| match asked.path.as_str() {
        "/v1/models" => {
            (200, json!({ "data": [{ "id": "/models/small.gguf", "meta": { "n_ctx_train": 99_000 } }] }))
        }
        "/props" => (200, json!({ "default_generation_settings": { "n_ctx": 32_000 } })),
        _ => answers(asked, "Hello."),
    });
    let app = only_a_url("llama.cpp", &server.origin);
    app.run("Hi").ok().prints("Hello.").omits("partial");
    assert_eq!(server.asked("/v1/chat/completions")[0].json()["model"], "/models/small.gguf");
    assert_eq!(windows(&app), json!([["llama.cpp//models/small.gguf", 32_000]]));
}

#[test]
fn ollamas_small_window_is_warned_of_and_its_embedders_are_left_out() {
    let server = Service::start(|asked| match asked.path.as_str() {
        "/api/tags" => (
            200,
            json!({ "models": [{ "name": "nomic-embed-text" }, { "name": "idle:8b" }, { "name": "q:latest" }] }),
        ),
        "/api/ps" => (200, json!({ "models": [{ "name": "q:latest", "context_length": 32_768 }] })),
        _ => answers(asked, "Hello."),
    });
    let app = only_a_url("ollama", &format!("{}/v1", server.origin));
    assert_eq!(windows(&app), json!([["ollama/idle:8b", null], ["ollama/q:latest", 32_768]]));
    app.counsel(["run", "-m", "ollama/idle:8b", "Hi"]).ok().reports("OLLAMA_CONTEXT_LENGTH");
    app.run("Hi").ok().omits("OLLAMA_CONTEXT_LENGTH");
    assert_eq!(server.asked("/completions")[1].json()["model"], "q:latest");
}

#[test]
fn a_server_that_is_not_in_use_is_not_asked_and_one_that_fails_is_named() {
    let server = Service::start(|_| (500, json!({})));
    let app = app!();
    app.configure_user(json!({ "provider": { "lmstudio": { "options": { "baseURL": server.origin } } } }));
    app.script(SONNET, [says("Hello.")]);
    app.run("Hi").ok();
    assert!(server.asked("").is_empty());
    only_a_url("lmstudio", &server.origin).run("Hi").exits(1).reports("provider.lmstudio.options.baseURL");
}
