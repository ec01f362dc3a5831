//! Against a real server that speaks all three protocols, whose base URL is in `REAL_MODEL_URL`. These check
//! the wire, and nothing about the quality of what the model says.

use super::*;

const REAL: &str = "real/model";

fn with_real_model(npm: &str) -> App {
    let url = std::env::var("REAL_MODEL_URL").expect("REAL_MODEL_URL is a base URL, with /v1");
    let model = json!({
        "id": std::env::var("REAL_MODEL_ID").unwrap_or_else(|_| "model".to_owned()),
        "limit": { "context": 8192, "output": 64 },
        "cost": { "input": 1, "output": 2 },
    });
    let options = json!({ "baseURL": url, "apiKey": KEY });
    let app = app!();
    app.configure_user(json!({
        "provider": { "real": { "npm": npm, "options": options, "models": { "model": model } } },
        // A short prompt and no tools, so that a very small model answers, and soon.
        "agent": { "chat": { "prompt": "Answer in one word.", "permission": "deny", "temperature": 0 } },
    }));
    app
}

fn two_turns(npm: &str) {
    let app = with_real_model(npm);
    app.counsel(["run", "-m", REAL, "--agent", "chat", "What is the capital of France?"])
        .ok()
        .prints("Paris");
    app.resume("What is the capital of Italy?").ok().prints("Rome").omits("partial");

    let count = |tokens: &Value| tokens.as_u64().expect("a number of tokens");
    let read =
        |message: &Value| count(&message["tokens"]["input"]) + count(&message["tokens"]["cache"]["read"]);
    let messages = app.assistant_messages();
    assert!(messages.iter().all(|message| count(&message["tokens"]["output"]) > 0), "{messages:?}");
    assert!(0 < read(&messages[0]) && read(&messages[0]) < read(&messages[1]), "{messages:?}");
}

#[test]
#[ignore = "needs REAL_MODEL_URL"]
fn it_answers_over_messages() {
    two_turns("@ai-sdk/anthropic");
}

#[test]
#[ignore = "needs REAL_MODEL_URL"]
fn it_answers_over_chat_completions() {
    two_turns("@ai-sdk/openai-compatible");
}

#[test]
#[ignore = "needs REAL_MODEL_URL"]
fn it_answers_over_responses() {
    two_turns("@ai-sdk/openai");
}

#[test]
#[ignore = "needs REAL_MODEL_URL"]
fn it_advises_a_scripted_executor_over_each_protocol() {
    for npm in ["@ai-sdk/anthropic", "@ai-sdk/openai-compatible", "@ai-sdk/openai"] {
        let app = with_real_model(npm);
        app.advise(json!({ "model": REAL }));
        app.script(SONNET, [reads("calc.py"), asks_advisor("What is wrong with add?"), says("Done.")]);

        app.run("Fix add").ok();

        assert_eq!(app.recorded(&["transport", "status"]), ["portable completed"]);
        let consultation = &app.record()[0];
        let advice = consultation["advice"].as_str().unwrap().trim();
        assert!(!advice.is_empty() && consultation["cost"].as_f64().unwrap() > 0.0, "{consultation}");
        assert_has(app.last_request().last_result(), advice);
    }
}
