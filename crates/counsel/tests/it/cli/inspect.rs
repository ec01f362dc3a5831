//! `counsel trust`, `doctor`, `debug`, `agent` and `mcp`.

use super::*;

#[test]
fn trust_lists_what_it_grants_and_can_be_taken_back() {
    let app = app!();
    app.counsel(["trust"]).ok().prints("Nothing in ");
    app.configure(json!({ "provider": { "anthropic": { "options": { "headers": { "x-team": "blue" } } } } }));
    app.run("Hi").exits(1).reports("counsel trust");
    app.script(SONNET, [says("Once."), says("For good.")]);
    app.counsel(["run", "--trust", "Hi"]).ok();
    app.counsel(["doctor"]).exits(1).prints("Waiting for `counsel trust`");

    app.counsel(["trust"]).ok().prints("provider.anthropic.options.headers");
    app.run("Hi").ok();
    assert_eq!(app.last_request().header("x-team"), "blue");
    app.counsel(["trust", "--revoke"]).ok().prints("no longer trusted");
    app.run("Hi").exits(1);
}

#[test]
fn doctor_says_which_transport_each_agent_gets_and_why() {
    let app = app!();
    let agents = json!({ "build": { "advisor": { "model": OPUS } }, "plan": { "advisor": { "model": LARGE, "budget": 2 } } });
    app.configure(json!({ "agent": agents, "plugin": ["some-plugin"] }));
    let report =
        app.counsel(["doctor"]).ok().omits(KEY).prints("project/opencode.jsonc").prints("some-plugin");
    assert_eq!(row(&report, "build:"), format!("build: {SONNET}, advised by {OPUS} (native)"));
    assert_has(row(&report, "plan:"), "(portable)");
    report
        .prints("not native: ")
        .prints("budget: $2.00")
        .prints("anthropic: options.apiKey")
        .prints("No problem found.");
    assert!(app.requests().is_empty());
}

#[test]
fn doctor_checks_subagents_too() {
    let app = app!();
    let agents =
        json!({ "general": { "advisor": { "model": OPUS } }, "explore": { "model": "nowhere/model" } });
    app.configure(json!({ "agent": agents }));
    let report = app.counsel(["doctor"]).exits(1).prints("nowhere");
    assert_eq!(row(&report, "general:"), format!("general: {SONNET}, advised by {OPUS} (native)"));
}

#[test]
fn doctor_fails_with_each_problem_once() {
    let app = without_config();
    let problems = app.counsel(["doctor", "--format", "json"]).exits(1).json()["problems"].take();
    assert_eq!(problems.as_array().unwrap().len(), 1, "{problems}");
    app.write("opencode.jsonc", "{\n\"model\": ]");
    app.counsel(["doctor"]).exits(1).prints("opencode.jsonc:2");
}

#[test]
fn debug_config_is_json_without_secrets_and_warns_beside_it() {
    let app = app!();
    app.configure(json!({ "modle": SMALL }));
    assert_eq!(app.counsel(["debug", "config"]).ok().omits(KEY).reports("modle").json()["model"], SONNET);
}

#[test]
fn agents_and_skills_are_listed_and_shown() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.write(".opencode/agents/rev.md", "---\ndescription: Reviews\nmode: subagent\n---\nBe strict.");
    app.write(".opencode/skills/ship/SKILL.md", "---\nname: ship\ndescription: Releases\n---\nTag it.");
    let listed = app.counsel(["agent", "list"]).ok().omits("compaction");
    assert_eq!(row(&listed, "Reviews"), "rev subagent - - Reviews");
    assert_has(row(&listed, "build"), OPUS);
    assert_eq!(app.counsel(["debug", "agent", "rev"]).ok().json()["prompt"], "Be strict.");
    app.counsel(["debug", "agent", "nobody"]).exits(1).reports("counsel agent list");
    assert_eq!(app.counsel(["debug", "skill"]).ok().json()[0]["name"], "ship");
}

#[test]
fn paths_and_the_schema_need_no_working_config_and_write_nothing() {
    let app = app!();
    app.write("opencode.jsonc", "{");
    assert_eq!(app.counsel(["debug", "paths", "--format", "json"]).ok().json()["data"], json!(app.data()));
    assert!(app.counsel(["debug", "schema"]).ok().json()["properties"]["autoAdvisorMode"].is_object());
    assert!(!app.data().exists());
}

#[test]
fn mcp_list_says_why_a_server_is_not_there() {
    let app = app!();
    app.counsel(["mcp", "list"]).ok().prints("No MCP servers.");
    let server = |enabled| json!({ "type": "local", "command": ["no-such-program"], "enabled": enabled });
    app.configure_user(json!({ "mcp": { "dead": server(true), "off": server(false) } }));
    let listed = app.counsel(["mcp", "list"]).ok();
    assert_has(row(&listed, "dead"), "dead failed: ");
    assert_eq!(row(&listed, "disabled"), "off disabled");
    assert_eq!(app.counsel(["mcp", "list", "--format", "json"]).ok().json()["dead"]["status"], "failed");
}

#[test]
fn a_key_in_an_agents_options_is_masked() {
    let app = app!();
    let options = json!({ "apiKey": "made-up-agent-key", "reasoningEffort": "high" });
    app.configure_user(json!({ "agent": { "build": { "options": options } } }));

    app.counsel(["debug", "agent", "build"]).ok().prints("high").omits("made-up-agent-key");
}
