//! Turns over each protocol, and where keys go.

mod chatgpt;
mod clouds;
mod fallback;
mod keys;
mod local;
mod real_model;
mod refusals;
pub mod service;

use counsel_testkit::*;

const ROUTES: [(&str, Protocol); 4] = [
    (SONNET, Protocol::Messages),
    (SMALL, Protocol::Chat),
    (REASONER, Protocol::Responses),
    (PROXIED, Protocol::Messages),
];

#[test]
fn a_bug_is_fixed_over_each_protocol_and_each_request_starts_with_the_one_before() {
    for (model, protocol) in ROUTES {
        let app = app!();
        let look = thinks("Read first.") + says("Looking.") + reads("calc.py") + bash("git log");
        let fix = thinks("A wrong sign.") + edits("calc.py", "a - b", "a + b  # «sum»");
        app.script(model, [look, fix.in_deltas_of(3), says("Fixed.")]);

        app.counsel(["run", "-m", model, "Fix add"]).ok().prints("Fixed.");

        assert_eq!(app.read("calc.py"), "def add(a, b):\n    return a + b  # «sum»\n");
        let requests = app.requests();
        assert!(requests.iter().all(|request| request.protocol == protocol));
        assert!(requests.windows(2).all(|pair| pair[1].extends(&pair[0])), "{model}");
        assert_has(&requests[1].results()[0].text, "return a - b");
        app.assert_cost(app.billed());
    }
}

#[test]
fn a_session_goes_through_every_vendor_and_back_with_all_of_its_work() {
    let app = app!();
    for (turn, (model, _)) in ROUTES.iter().chain(ROUTES.iter().rev()).enumerate() {
        let work = thinks(&format!("Thought {turn}.")) + bash(format!("echo result {turn}"));
        app.script(model, [work, says(format!("Answer {turn}."))]);
        let session = if turn == 0 { "--thinking" } else { "--continue" };
        app.counsel(["run", session, "-m", model, &format!("Prompt {turn}.")]).ok();

        let request = app.last_request();
        for earlier in 0..turn {
            assert_has(&request.results()[earlier].text, &format!("result {earlier}"));
            assert_has(request.history(), &format!("Prompt {earlier}."));
            assert_has(request.history(), &format!("Answer {earlier}."));
        }
    }
    app.assert_cost(app.billed());
}

#[test]
fn a_continued_session_keeps_its_model() {
    let app = app!();
    app.script(REASONER, [says("One."), says("Two.")]);
    app.counsel(["run", "-m", REASONER, "Count"]).ok();
    app.resume("Go on").ok().prints("Two.");
}

#[test]
fn a_package_with_no_protocol_is_named_and_only_stops_runs_that_use_it() {
    let app = app!();
    let cloud = json!({ "npm": "@ai-sdk/cohere", "options": { "baseURL": app.url(), "apiKey": KEY } });
    app.configure_user(json!({ "provider": { "cloud": cloud } }));
    let refused = app.counsel(["run", "-m", "cloud/any", "Hello"]).exits(1);
    refused.reports("@ai-sdk/cohere").reports("@ai-sdk/openai-compatible");
    assert!(app.requests().is_empty());

    app.script(SONNET, [says("Hello.")]);
    app.run("Hello").ok();
}

#[test]
fn a_models_own_id_and_headers_reach_the_wire() {
    let app = app!();
    let models = json!({ "coder": { "id": "Qwen3:8b", "headers": { "X-Tier": "fast" } } });
    let local = json!({ "options": { "headers": { "X-Team": "{env:TEAM}" } }, "models": models });
    app.configure_user(json!({ "provider": { "local": local } }));
    app.script("Qwen3:8b", [says("Hello.")]);

    app.command(["run", "-m", "local/coder", "Hello"]).env("TEAM", "blue").output().ok();

    assert_eq!(["x-team", "x-tier"].map(|name| app.last_request().header(name).to_owned()), ["blue", "fast"]);
}
