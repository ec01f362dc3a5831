//! Whoever pastes a config from a page gets no warning.

use counsel_testkit::*;
use regex::Regex;

use super::assert_none;
use super::page::{self, Block};
use super::scenarios::{ADVISOR, EXECUTOR};

/// Has two models, and a key for each provider that the pages use. The local servers are the scripted one.
fn with_every_key() -> App {
    let app = app!();
    let keyed = ["anthropic", "openai", "azure", "amazon-bedrock"].map(|id| (id, json!({ "apiKey": KEY })));
    let others =
        [("google-vertex", json!({ "authToken": KEY })), ("ollama", json!({ "baseURL": app.url() }))];
    let providers = keyed.into_iter().chain(others).map(|(id, options)| (id, json!({ "options": options })));
    let agents = json!({ "advisor": { "model": ADVISOR } });
    let config = json!({ "model": EXECUTOR, "agent": agents, "provider": Value::from_iter(providers) });
    app.write(app.user_config().with_file_name("config.json"), config.to_string());
    app.write(app.user_config(), "{}");
    app
}

/// What `counsel doctor` holds against the block, once its project is trusted.
fn complaints(block: &Block) -> Vec<String> {
    let app = with_every_key();
    let file = block.file(&app.home).unwrap_or_else(|| app.user_config().with_file_name("counsel.jsonc"));
    let loopback = Regex::new(r"http://127\.0\.0\.1:\d+/v1").expect("a valid pattern");
    app.write(file, loopback.replace_all(&block.text, app.url()).as_ref());
    app.counsel(["trust"]);

    let doctor = app.command(["doctor", "--format", "json"]);
    let findings =
        doctor.env("AZURE_API_KEY", KEY).env("OFFICE_KEY", KEY).env("DOCS_TOKEN", KEY).output().json();
    // A local server is asked for its list of models, which the scripted one does not have.
    app.take_refusals();
    let found = ["skipped", "problems", "untrusted"]
        .into_iter()
        .flat_map(|kind| findings[kind].as_array().expect("a list"));
    found.map(|complaint| format!("{}: {complaint}", block.place)).collect()
}

#[test]
fn a_stale_config_is_found() {
    let block = page::blocks_in(&["jsonc"]).remove(0);
    for text in
        [r#"{ "verify": { "chek": "make" } }"#, r#"{ "maxTime": "soon" }"#, r#"{ "model": "nobody/x" }"#]
    {
        assert!(!complaints(&Block { text: text.to_owned(), ..block.clone() }).is_empty(), "{text}");
    }
}

#[test]
fn every_config_loads_with_no_warning() {
    assert_none(page::blocks_in(&["jsonc"]).iter().flat_map(complaints).collect());
}

#[test]
fn every_json_block_is_json() {
    for block in page::blocks_in(&["json"]) {
        assert!(serde_json::from_str::<Value>(&block.text).is_ok(), "{}", block.place);
    }
}

#[test]
fn every_hosted_model_is_in_the_catalogue() {
    let catalogue = app!().counsel(["models", "--all"]).ok().stdout;
    let known: Vec<_> = catalogue.lines().filter_map(|line| line.split(' ').next()).collect();
    let model = Regex::new(r#"[ "`]((?:anthropic|openai|google)/(?:claude|gpt|gemini)-[\w.-]*\d[\w-]*)"#)
        .expect("a valid pattern");
    let mut faults = Vec::new();
    for page in page::all() {
        for (_, [name]) in model.captures_iter(&page.source).map(|found| found.extract()) {
            // Groq and OpenRouter put a vendor's name in front of their own ids.
            if !known.iter().any(|known| known.ends_with(name)) {
                faults.push(format!("{}: {name} is not in the catalogue", page.name));
            }
        }
    }
    assert_none(faults);
}
