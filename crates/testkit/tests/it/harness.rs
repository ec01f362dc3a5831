use std::io::{Read, Write};
use std::net::TcpStream;

use counsel_testkit::*;

fn post(provider: &Provider, model: &str) -> String {
    let body = json!({ "model": model, "stream": true, "messages": [{ "role": "user", "content": "Hi" }] })
        .to_string();
    let url = provider.url();
    let mut stream = TcpStream::connect(url.split('/').nth(2).expect("a host")).expect("a connection");
    write!(stream, "POST /v1/chat/completions HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        .expect("the request is sent");
    let mut response = String::new();
    stream.read_to_string(&mut response).expect("a response");
    response
}

#[test]
fn the_script_comes_before_the_responder_and_both_are_billed() {
    let provider = Provider::start();
    provider.script(SMALL, [says("Scripted.").usage(1000, 500)]);
    provider.respond(|request| says(format!("You said {}.", request.prompts().concat())).cut());

    assert_has(post(&provider, "small"), "[DONE]");
    let cut = post(&provider, "small");

    assert_has(&cut, "You said Hi.");
    assert_lacks(&cut, "[DONE]");
    assert!((provider.billed() - 0.002_120).abs() < 1e-12);
}

#[test]
#[should_panic(expected = "small has no reply left")]
fn a_request_too_many_fails_the_test() {
    post(&Provider::start(), "small");
}

#[test]
#[should_panic(expected = "never asked for")]
fn a_reply_left_over_fails_the_test() {
    Provider::start().script(SMALL, [says("Unheard.")]);
}

#[test]
fn the_binary_sees_only_the_scratch_environment() {
    let output = App::new("env").counsel([""; 0]).ok();
    let mut names: Vec<&str> = output.stdout.lines().filter_map(|line| line.split('=').next()).collect();
    names.sort_unstable();
    assert_eq!(names, ["HOME", "LANG", "PATH", "TMPDIR"]);
}

#[test]
fn a_dropped_process_is_killed() {
    let app = App::new("sleep");
    let process = app.spawn(["600"]);
    let pid = process.id().to_string();
    assert!(is_running(&pid));
    drop(process);
    assert!(!is_running(&pid));
}

#[test]
fn the_terminal_takes_keys_answers_queries_and_keeps_scrollback() {
    let app = App::new("sh");
    let script = r"stty -echo; seq 70; printf '\033[6n\033]11;?\007ready\n'; read -r line; printf %s $line | tr '\033' '^'";
    let mut terminal = app.terminal(&["-c", script]);
    terminal.wait_for("ready");
    terminal.enter("typed");

    assert_eq!(terminal.finish(), 0);
    assert_has(terminal.screen(), "^[30;1R^]11;rgb:1111/1111/1111^\\typed");
    let numbers: Vec<String> = (1..=70).map(|number| number.to_string()).collect();
    assert!(terminal.transcript().starts_with(&numbers.join("\n")));
}
