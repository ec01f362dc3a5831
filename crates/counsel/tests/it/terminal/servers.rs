//! MCP servers in the interface.

use super::*;
use crate::mcp::with_server;

#[test]
fn prompts_and_resources_are_completed_and_a_server_is_switched_off_and_on() {
    let app = with_server(0);
    app.script(SONNET, [says("Planned.")]);
    let terminal = open(&app, &[]);
    ask(&terminal, "/mcp restart rail", "rail: connected");

    terminal.send("/rail:tr");
    terminal.wait_for("Plans a trip");
    terminal.send("ip Oslo @rail:no");
    terminal.wait_for("The plan");
    terminal.send("\t");
    terminal.wait_until_gone("The plan");
    ask(&terminal, "now", "Planned.");

    assert_has(app.last_request().history(), "Leave at dawn.");
    ask(&terminal, "/mcp off rail", "rail: disabled");
}

#[test]
fn a_servers_question_takes_a_typed_answer() {
    let app = with_server(0);
    app.script(SONNET, [calls("rail_book", json!({})), says("Booked.")]);
    let terminal = open(&app, &[]);

    terminal.enter("Book");
    terminal.wait_for("rail asks: How many?");
    ask(&terminal, "12", "Booked.");

    assert_has(app.last_request().last_result(), "'seats':12");
}
