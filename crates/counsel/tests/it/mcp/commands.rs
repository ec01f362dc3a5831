//! `counsel mcp add`, `remove`, `auth` and `logout`.

use super::*;

#[test]
fn adding_and_removing_a_server_leaves_the_file_as_it_was() {
    let app = app!();
    let old = r#""old": { "type": "local", "command": ["false"], "enabled": false }"#;
    for original in [
        format!(
            "\u{feff}{{\r\n  // Mine\r\n  \"mcp\": {{\r\n    // Kept\r\n    {old}, // why\r\n  }},\r\n}}\r\n"
        ),
        format!("{{\n  \"mcp\": {{\n    {old} /* , */\n  }}\n}}\n"),
    ] {
        let file = app.write(app.user_config(), &original);

        app.counsel(["mcp", "add", "rail", "--env", "TOOLS=1", "--", "sh", "-c", SERVER]).ok();
        assert_eq!(app.counsel(["mcp", "list", "--format", "json"]).json()["rail"]["status"], "connected");
        app.counsel(["mcp", "add", "Rail", "--", "true"]).exits(1).reports("already");
        app.counsel(["mcp", "remove", "rail"]).ok();

        assert_eq!(app.read(&file), original);
    }
}

#[test]
fn the_last_of_several_servers_is_removed_with_the_comma_before_it() {
    let app = app!();
    let file = app.write(
        app.user_config(),
        "{\"mcp\": {\n  \"a\": {\"url\": \"x\"}, // a\n  \"b\": {\"url\": \"y\"}\n}}",
    );
    app.counsel(["mcp", "remove", "b"]).ok();
    assert_eq!(app.read(&file), "{\"mcp\": {\n  \"a\": {\"url\": \"x\"} // a\n}}");
    app.counsel(["mcp", "remove", "b"]).exits(1).reports("named b");
}

#[test]
fn a_projects_new_server_waits_for_trust_unless_the_project_has_it() {
    let app = app!();
    let add = |name| app.counsel(["mcp", "add", name, "--project", "--", "touch", name]).ok();
    add("first").reports("counsel trust");
    app.counsel(["mcp", "list"]).ok();
    assert!(!app.exists("first"));

    app.counsel(["trust"]).ok();
    add("second");
    app.counsel(["mcp", "list"]).ok();
    assert!(app.exists("first") && app.exists("second"));
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let app = with_server(0);
    let before = app.read(app.user_config());
    app.counsel(["mcp", "add", "web"]).exits(2);
    app.counsel(["mcp", "add", "web", "--url", "example.com"]).exits(2).reports("https://");
    app.counsel(["mcp", "add", "web", "--url", "https://example.com", "--header", "sk-1"])
        .exits(2)
        .omits("sk-1");
    app.counsel(["mcp", "auth", "web"]).exits(1).reports("rail");
    app.counsel(["mcp", "auth", "rail"]).exits(1).reports("local server");
    app.counsel(["mcp", "logout", "rail"]).ok().prints("no login");
    assert_eq!(app.read(app.user_config()), before);
}
