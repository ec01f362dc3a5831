//! MCP servers: their tools, their faults and their end.

use super::*;

const SERVER: &str = include_str!("server.sh");
const EVERYTHING: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/clients/node_modules/@modelcontextprotocol/server-everything/dist/index.js"
);

/// That server would listen on every interface. This moves it to a free port on loopback, and prints its URL.
const ON_LOOPBACK: &str = "data:text/javascript,import { Server } from 'node:net';\
    const listen = Server.prototype.listen;\
    Server.prototype.listen = function () {\
        return listen.call(this, 0, '127.0.0.1', () => console.log(`http://127.0.0.1:${this.address().port}/mcp`));\
    };";

/// The config of `server.sh`, with the shell line `first` before it.
fn server(app: &App, first: &str) -> Value {
    let environment = json!({ "GREETING": "Good day", "PIDS": app.temporary().join("pids") });
    json!({ "type": "local", "command": ["sh", "-c", format!("{first}\n{SERVER}")], "environment": environment })
}

fn with_server(permission: Value) -> App {
    let app = app!();
    app.configure_user(json!({ "mcp": { "my.desk": server(&app, "") }, "permission": permission }));
    app
}

fn uses(tool: &str) -> Reply {
    calls(tool, json!({}))
}

#[track_caller]
fn assert_none_is_left(app: &App) {
    let pids = app.read(app.temporary().join("pids"));
    assert!(!pids.is_empty());
    wait_until("every server and child has ended", || !pids.lines().any(is_running));
}

#[test]
fn a_servers_tools_are_offered_and_called_and_it_ends_with_the_run() {
    let app = with_server(json!({}));
    assert_eq!(told(&app, uses("my_desk_greet")), "Good day");
    assert_has(app.request(0).text(), "It can greet");
    assert!(app.request(1).extends(&app.request(0)));
    assert_none_is_left(&app);
}

#[test]
fn no_server_is_left_however_a_run_ends_in_the_middle_of_a_call() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let app = with_server(json!({}));
        app.script(SONNET, [uses("my_desk_hang")]);
        let mut running = app.spawn(["run", "Go"]);
        running.wait_until("the call arrives", |_| app.exists(app.temporary().join("pids.hanging")));
        running.signal(signal);
        running.finish();

        assert_none_is_left(&app);
        assert!(sent(&app, SONNET, &["--continue", "Go on"]).results()[0].is_error);
    }
}

#[test]
fn a_cancel_does_not_wait_for_a_server_that_is_starting() {
    let app = app!();
    app.configure_user(json!({ "mcp": { "slow": server(&app, "echo $$ > \"$PIDS\"; sleep 600") } }));
    let mut running = app.spawn(["run", "Go"]);
    running.wait_until("the server starts", |_| app.exists(app.temporary().join("pids")));
    running.interrupt().exits(130);
    assert_none_is_left(&app);
}

#[test]
fn its_tools_are_under_permissions() {
    let app = with_server(json!({ "my_desk_*": "ask", "my_desk_crash": "deny" }));
    stopped(&app, uses("my_desk_greet")).reports("my_desk_greet");
    assert!(!app.last_request().offers("my_desk_crash"));
    assert_eq!(told_with(&app, &["--auto"], uses("my_desk_greet")), "Good day");
    assert_none_is_left(&app);
}

#[test]
fn a_subagent_shares_the_server_and_explore_is_not_offered_its_tools() {
    let app = with_server(json!({}));
    app.script(SONNET, [delegates("general", "Greet"), uses("my_desk_greet"), says("Greeted.")]);
    app.script(SONNET, [delegates("explore", "Look")]);
    told(&app, says("Looked."));

    assert_eq!(app.request(2).last_result(), "Good day");
    assert!(!app.request(4).offers("my_desk_greet"));
    assert_eq!(app.read(app.temporary().join("pids")).lines().count(), 2, "one server and its child");
}

#[test]
fn slow_dead_and_noisy_servers_give_notices_and_the_run_goes_on() {
    let app = app!();
    let mut slow = server(&app, "sleep 600");
    slow["timeout"] = json!(500);
    let mut off = server(&app, "touch marker");
    off["enabled"] = json!(false);
    app.configure_user(json!({ "mcp": {
        "slow": slow,
        "off": off,
        "dead": server(&app, "echo 'no database' >&2; exit 1"),
        "missing": { "type": "local", "command": ["no-such-program"] },
        "noisy": server(&app, "echo 'Starting up'; yes chatter | head -c 1000000 >&2"),
    } }));
    app.script(SONNET, [uses("noisy_greet"), says("Done.")]);

    let done = app.run("Go").ok().omits("chatter");

    done.reports("slow").reports("no database").reports("no-such-program").reports("noisy");
    assert_eq!(app.last_request().last_result(), "Good day");
    assert!(!app.exists("marker"));
}

#[test]
fn a_server_that_dies_in_a_call_fails_that_call_only() {
    let app = with_server(json!({}));
    app.script(SONNET, [uses("my_desk_crash")]);
    assert_eq!(told(&app, uses("my_desk_greet")), "Good day");
    assert!(app.last_request().extends(&app.request(0)));
    assert!(app.last_request().results()[0].is_error);
    assert_none_is_left(&app);
}

#[test]
fn a_server_on_loopback_is_not_reached_through_the_proxy() {
    let app = app!();
    let [server, proxy] = [(); 2].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let [url, proxy_url] = [&server, &proxy].map(|it| format!("http://{}", it.local_addr().unwrap()));
    app.configure_user(json!({ "mcp": { "near": { "type": "remote", "url": url } } }));
    let hanging_up = std::thread::spawn(move || drop(server.accept()));

    app.command(["mcp", "list"]).env("HTTP_PROXY", &proxy_url).output().prints("near");

    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
    wait_until("the server has been reached", || hanging_up.is_finished());
}

#[track_caller]
fn use_everything(app: &App, server: Value) {
    app.configure_user(json!({ "mcp": { "all": server } }));
    app.counsel(["mcp", "list"]).ok().prints("connected");
    let (sum, wrong) = (calls("all_get-sum", json!({ "a": 20, "b": 22 })), uses("all_echo"));

    told(app, sum.clone() + wrong.clone() + uses("all_get-tiny-image"));

    let request = app.last_request();
    assert_has(request.result_of(&sum), "42");
    assert_has(request.result_of(&wrong), "message");
    assert_has(request.history(), "image/png");
    for model in [SMALL, REASONER] {
        assert!(sent(app, model, &["--continue", "-m", model, "Go on"]).offers("all_echo"));
    }
    let resource = "@all:demo://resource/dynamic/text/7";
    let asked = sent(app, SONNET, &["/all:args-prompt", "city=Oslo", resource]).history();
    assert!(asked.contains("weather in Oslo") && asked.contains("Resource 7"), "{asked}");
}

#[test]
#[ignore = "needs npm ci in tests/clients"]
fn a_turn_uses_the_reference_server_over_stdio() {
    use_everything(&app!(), json!({ "type": "local", "command": ["node", EVERYTHING, "stdio"] }));
}

#[test]
#[ignore = "needs npm ci in tests/clients"]
fn a_turn_uses_the_reference_server_over_both_http_transports() {
    for (transport, path) in [("streamableHttp", "/mcp"), ("sse", "/sse")] {
        let app = app!();
        let mut server = app.program("node", ["--import", ON_LOOPBACK, EVERYTHING, transport]).spawn();
        server.wait_for("/mcp\n");
        let url = server
            .stdout()
            .lines()
            .find(|line| line.starts_with("http://"))
            .map(|url| url.replace("/mcp", path));
        use_everything(&app, json!({ "type": "remote", "url": url }));
    }
}
