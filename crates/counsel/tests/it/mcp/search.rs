//! Large sets of tools.

use super::*;

fn with_search(tools: usize, permission: Value) -> App {
    let app = with_server(tools);
    app.configure(json!({ "mcpToolSearch": true, "permission": permission }));
    app
}

fn runs(tool: &str) -> Reply {
    calls("mcp_call", json!({ "tool": tool, "arguments": { "limit": "5" } }))
}

#[test]
fn three_hundred_tools_less_than_double_the_first_request_and_any_can_be_called() {
    let bare = app!();
    told(&bare, bash("true"));
    let app = with_search(300, json!({}));
    let by_name = calls("mcp_search", json!({ "query": "rail_tool_299" }));
    let by_words = calls("mcp_search", json!({ "query": "reserve train seats" }));
    app.script(SONNET, [by_name.clone() + by_words.clone()]);

    assert_has(told(&app, runs("rail_tool_299")), "'name':'tool_299','arguments':{'limit':5}");

    let (first, last) = (app.request(0), app.last_request());
    assert!(first.text().len() < 2 * bare.request(0).text().len(), "{} bytes", first.text().len());
    assert!(first.text().contains("rail_tool_1 ") && last.extends(&first));
    assert_has(last.result_of(&by_name), "The most rows to return");
    assert_has(last.result_of(&by_words), "Times are in UTC.\n\n# rail_book\n");
}

#[test]
fn each_tool_stays_under_its_own_rules() {
    let app = with_search(3, json!({ "rail_tool_1": "deny", "rail_tool_2": "ask" }));
    assert_has(told(&app, runs("rail_tool_1")), "no MCP tool named");
    assert!(!app.request(0).text().contains("rail_tool_1"));
    stopped(&app, runs("rail_tool_2")).reports("rail_tool_2");

    app.script(SONNET, [runs("rail_tool_3")]);
    app.counsel(["run", "--agent", "plan", "Go"]).exits(3).reports("rail_tool_3");
}

#[test]
fn a_hook_for_a_tool_sees_a_call_that_is_made_through_mcp_call() {
    let app = with_search(1, json!({}));
    let refuse = json!({ "type": "command", "command": "echo 'Not that table' >&2; exit 2" });
    let hooks = json!({ "hooks": { "PreToolUse": [{ "matcher": "mcp__rail__tool_1", "hooks": [refuse] }] } });
    app.write(app.user_config().with_file_name("counsel.json"), hooks.to_string());
    assert_has(told(&app, runs("rail_tool_1")), "Not that table");
}

#[test]
fn doctor_offers_it_until_it_is_on() {
    with_server(0).counsel(["doctor"]).prints("mcpToolSearch");
    with_search(0, json!({})).counsel(["doctor"]).omits("mcpToolSearch");
}
