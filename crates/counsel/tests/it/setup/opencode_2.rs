//! A set-up that only OpenCode 2 can read.

use counsel_testkit::*;
use rusqlite::Connection;

fn gateway(app: &App, settings: Value) -> Value {
    let mut settings = settings;
    settings["baseURL"] = app.url().into();
    json!({
        "package": "@opencode/ai/providers/openai-compatible",
        "env": ["GATE_KEY"],
        "settings": settings,
        "body": { "user": "team", "seed": 1 },
        "models": { "m": {
            "modelID": "small",
            "variants": [{ "id": "deep", "settings": { "reasoningEffort": "high" }, "body": { "seed": 2 } }],
            "cost": [{ "input": 1, "output": 0 }, { "input": 3, "output": 0, "tier": { "type": "context", "size": 500 } }],
        } },
    })
}

#[test]
fn a_variant_a_body_and_a_tier_take_effect() {
    for (model, flags) in [("gate/m#deep", &[][..]), ("gate/m", &["-m", "gate/m#deep"])] {
        let app = app!();
        app.configure_user(
            json!({ "model": model, "providers": { "gate": gateway(&app, json!({ "apiKey": KEY })) } }),
        );
        app.script(SMALL, [says("Hello.").usage(1000, 1)]);

        app.counsel([&["run"], flags, &["Hi"]].concat()).ok();

        let body = &app.last_request().body;
        assert_eq!(
            [&body["reasoning_effort"], &body["user"], &body["seed"]],
            [&json!("high"), &json!("team"), &json!(2)]
        );
        app.assert_cost(0.003);
    }
}

#[test]
fn the_saved_key_in_use_comes_after_every_other() {
    let app = app!();
    app.configure_user(json!({ "model": "gate/m", "providers": { "gate": gateway(&app, json!({})) } }));
    let database =
        Connection::open(app.write(app.home.join(".local/share/opencode/opencode.db"), "")).unwrap();
    let rows = format!(
        r#"CREATE TABLE credential (integration_id, value, active, time_created);
           INSERT INTO credential VALUES ('gate', '{{"type": "key", "key": "{KEY}"}}', 1, 1),
               ('gate', '{{"type": "key", "key": "spare"}}', NULL, 2), ('openai', '{{"type": "oauth", "key": "x"}}', 1, 3),
               ('groq', '{{', 1, 4);"#
    );
    database.execute_batch(&rows).unwrap();
    app.script(SMALL, [says("Hello.")]);

    app.run("Hi").ok();

    assert_eq!(app.last_request().header("authorization"), format!("Bearer {KEY}"));
    app.counsel(["auth", "list"]).ok().prints("OpenCode 2").omits("openai");
    app.command(["auth", "list"]).env("GATE_KEY", "other").output().ok().omits("OpenCode 2");
}

#[test]
fn doctor_names_what_the_versions_read_differently() {
    let app = app!();
    app.write(app.home.join(".config/opencode/config.json"), "{}");
    app.counsel(["doctor"]).prints("Different in OpenCode 2").prints("config.json is read");
}
