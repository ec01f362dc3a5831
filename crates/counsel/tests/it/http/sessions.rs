//! Sessions, their history and their directories.

use counsel_testkit::*;

use super::client::{Server, column, path_of, said, saying, text};

#[test]
fn sessions_are_created_renamed_listed_and_deleted() {
    let app = app!();
    let server = Server::start(&app);
    let mut events = server.events("/event", "");
    let first = server.post("/session", json!({ "title": "Importer", "metadata": { "ticket": 7 } }));
    let child = server.post("/session", json!({ "title": "Child", "parentID": first["id"] }));
    let session = path_of(&first);

    let renamed = server.send(&format!("PATCH {session}"), json!({ "title": "CSV importer" })).ok();
    assert_eq!((&renamed["title"], &renamed["metadata"]["ticket"]), (&json!("CSV importer"), &json!(7)));
    assert_eq!(column(&server.get("/session?roots=true"), "/title"), ["CSV importer"]);
    assert_eq!(column(&server.get("/session?search=child"), "/title"), ["Child"]);
    assert_eq!(column(&server.get("/session?limit=1"), "/id").len(), 1);
    assert_eq!(column(&server.get(&format!("{session}/children")), "/title"), ["Child"]);

    assert_eq!(server.send(&format!("DELETE {session}"), Value::Null).ok(), true);
    events.until("session.deleted");
    assert_eq!(server.send(&format!("GET {}", path_of(&child)), Value::Null).status, 404);
}

#[test]
fn history_is_paged_from_the_newest_and_keeps_a_clients_ids_in_the_order_sent() {
    let app = app!();
    app.script(SONNET, [says("One."), says("Two.")]);
    let server = Server::start(&app);
    let messages = format!("{}/message", server.session());
    let under = |id: &str| json!({ "messageID": id, "parts": [{ "id": format!("prt_{id}"), "type": "text", "text": id }] });
    assert_eq!(server.post(&messages, under("msg_z"))["info"]["parentID"], "msg_z");
    server.post(&messages, under("msg_a"));
    server.send(&format!("POST {messages}"), under("msg_a")).refuses(400, "msg_a");

    let page = server.send(&format!("GET {messages}?limit=3"), Value::Null);
    let cursor = page.header("x-next-cursor").unwrap().to_owned();
    assert_eq!(page.ok().as_array().unwrap().iter().map(said).collect::<Vec<_>>(), ["One.", "msg_a", "Two."]);
    let rest = server.send(&format!("GET {messages}?limit=3&before={cursor}"), Value::Null);
    assert_eq!(rest.header("x-next-cursor"), None);
    assert_eq!(column(&rest.ok(), "/info/id"), ["msg_z"]);
    assert_eq!(server.get(&format!("{messages}/msg_a"))["parts"][0]["id"], "prt_msg_a");
}

#[test]
fn a_turn_is_undone_and_redone_with_its_files() {
    let app = app!();
    app.script(SONNET, [edits("calc.py", "a - b", "a + b"), says("Fixed.")]);
    let server = Server::start(&app);
    let session = server.session();
    let reply = server.prompt(&session, "Fix it")["info"].clone();
    assert_eq!(column(&server.get(&format!("{session}/diff")), "/file"), ["calc.py"]);

    let undone = server.post(&format!("{session}/revert"), json!({ "messageID": reply["id"] }));
    assert_eq!(undone["revert"]["messageID"], reply["parentID"]);
    assert_has(app.read("calc.py"), "a - b");
    assert_eq!(server.post(&format!("{session}/unrevert"), Value::Null)["revert"], Value::Null);
    assert_has(app.read("calc.py"), "a + b");
}

#[test]
fn one_server_works_in_several_directories_and_a_session_stays_in_its_own() {
    let app = app!();
    let other = app.home.join("other 日本");
    app.write(other.join("opencode.json"), json!({ "model": SMALL }).to_string());
    app.script(SMALL, [writes("made.txt", "Here."), says("Made.")]);
    let server = Server::start(&app);
    let (mut all, mut own) = (server.events("/global/event", ""), server.events("/event", ""));
    let encoded = format!("{}/other%20%E6%97%A5%E6%9C%AC", app.home.display());

    let created = server.open("POST /session", &[("x-opencode-directory", &encoded)], "").finish().ok();
    server.post(&format!("{}/message", path_of(&created)), saying("Make it"));

    assert_eq!(app.read(other.join("made.txt")), "Here.");
    let idle = all.find(|event| event["payload"]["type"] == "session.idle").unwrap();
    assert_eq!(
        (text(&idle["directory"]), &idle["project"]),
        (other.to_str().unwrap(), &created["projectID"])
    );
    assert_eq!(column(&server.get(&format!("/session?directory={encoded}")), "/id"), [created["id"].clone()]);
    assert_eq!(server.get("/session"), json!([]));
    let local = server.post("/session", Value::Null);
    assert_eq!(own.until("session.created")["sessionID"], local["id"]);
}

#[test]
fn the_catalogue_routes_say_what_can_be_chosen() {
    let app = app!();
    let server = Server::start(&app);

    assert_eq!(server.get("/config")["model"], SONNET);
    assert_eq!(server.get("/agent")[0]["name"], "build");
    let commands = column(&server.get("/command"), "/name");
    assert!(
        commands.contains(&json!("auto-advisor")) && commands.contains(&json!("red-team")),
        "{commands:?}"
    );
    let usable = server.get("/config/providers");
    let local =
        usable["providers"].as_array().unwrap().iter().find(|provider| provider["id"] == "local").unwrap();
    assert_eq!(local["models"]["large"]["cost"]["output"], 40.0);
    assert_eq!(json!(column(&usable["providers"], "/id")), server.get("/provider")["connected"]);
    assert_eq!(server.get("/project/current")["worktree"], json!(app.project));
    assert_eq!(server.get("/mcp"), json!({}));
}

#[test]
fn a_shared_session_is_a_page_on_this_server_until_it_is_unshared() {
    let app = app!();
    app.script(SONNET, [says("Use `<script>` tags.")]);
    let server = Server::start(&app);
    let session = server.session();
    server.prompt(&session, "How?");

    let shared = server.post(&format!("{session}/share"), Value::Null);
    let path = text(&shared["share"]["url"]).strip_prefix(&format!("http://{}", server.address)).unwrap();
    let get_page = || server.send(&format!("GET {path}"), Value::Null);
    assert_eq!(get_page().header("content-type"), Some("text/html; charset=utf-8"));
    assert_has(get_page().body, "&lt;script&gt;");

    assert_eq!(server.send(&format!("DELETE {session}/share"), Value::Null).ok()["share"], Value::Null);
    get_page().refuses(404, "not shared");
}
