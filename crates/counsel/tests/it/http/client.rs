//! A running server, and a client that blocks and may send any header.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use counsel_testkit::*;

/// `opencode:test`, the credentials that [`Server::start`] sets.
pub const TOKEN: &str = "b3BlbmNvZGU6dGVzdA==";

pub struct Server {
    pub process: Process,
    /// `127.0.0.1:PORT`
    pub address: String,
}

impl Server {
    pub fn start(app: &App) -> Self {
        Self::launch(app.command(["serve", "--port", "0"]).env("OPENCODE_SERVER_PASSWORD", "test"))
    }

    pub fn launch(invocation: Invocation) -> Self {
        let mut process = invocation.spawn();
        process.wait_until("the listening line", |process| process.stdout().ends_with('\n'));
        let printed = process.stdout();
        let address =
            printed.lines().find_map(|line| line.split_once("listening on http://")).expect(&printed).1;
        Self { process, address: address.to_owned() }
    }

    /// Sends a request and leaves the response unread. A header with no value is left out.
    pub fn open(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Pending {
        let (basic, length) = (format!("Basic {TOKEN}"), body.len().to_string());
        let usual = [("Host", self.address.as_str()), ("Authorization", &basic), ("Content-Length", &length)];
        let usual = usual.into_iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let lines = usual.chain(headers.iter().copied()).filter(|(_, value)| !value.is_empty());
        let lines: String = lines.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).expect("the server accepts");
        stream.set_read_timeout(Some(PATIENCE)).expect("a timeout");
        // With HTTP/1.0 a body is not chunked, and ends with the connection.
        stream
            .write_all(format!("{line} HTTP/1.0\r\n{lines}\r\n{body}").as_bytes())
            .expect("the request is sent");
        Pending(BufReader::new(stream))
    }

    pub fn send(&self, line: &str, body: Value) -> Response {
        self.open(line, &[], &if body.is_null() { String::new() } else { body.to_string() }).finish()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send(&format!("GET {path}"), Value::Null).ok()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.send(&format!("POST {path}"), body).ok()
    }

    /// Creates a session, and returns its path: `/session/ID`.
    #[track_caller]
    pub fn session(&self) -> String {
        path_of(&self.post("/session", Value::Null))
    }

    #[track_caller]
    pub fn prompt(&self, session: &str, text: &str) -> Value {
        self.post(&format!("{session}/message"), saying(text))
    }

    /// Returns as soon as the prompt is accepted.
    #[track_caller]
    pub fn begin(&self, session: &str, text: &str) {
        let response = self.send(&format!("POST {session}/prompt_async"), saying(text));
        assert_eq!(response.status, 204, "{}", response.body);
    }

    /// The stream, from its `server.connected` event on.
    pub fn events(&self, path: &str, last: &str) -> Events {
        let mut pending = self.open(&format!("GET {path}"), &[("Last-Event-ID", last)], "");
        assert_has(pending.head(), "text/event-stream");
        Events { reader: pending.0, last_id: String::new(), seen: Vec::new() }
    }

    /// Stops it as a service manager does.
    #[track_caller]
    pub fn stop(mut self) -> Output {
        self.process.signal(Signal::TERM);
        self.process.finish().ok()
    }
}

pub struct Pending(BufReader<TcpStream>);

impl Pending {
    fn head(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(
                self.0.read_line(&mut head).expect("a response"),
                0,
                "the response ended after {head}"
            );
        }
        head
    }

    pub fn finish(mut self) -> Response {
        let (head, mut body) = (self.head(), String::new());
        self.0.read_to_string(&mut body).expect("a body");
        let status = head.split(' ').nth(1).and_then(|status| status.parse().ok()).expect("a status");
        Response { status, head, body }
    }
}

pub struct Response {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        self.is(200)
    }

    /// The JSON body of a response that must have this status.
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).expect(&self.body)
    }

    #[track_caller]
    pub fn refuses(self, status: u16, naming: &str) {
        assert_has(text(&self.is(status)["data"]["message"]), naming);
    }
}

pub struct Events {
    reader: BufReader<TcpStream>,
    pub last_id: String,
    pub seen: Vec<Value>,
}

impl Iterator for Events {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        for line in self.reader.by_ref().lines() {
            match line.expect("an event").split_once(": ") {
                Some(("id", id)) => self.last_id = id.to_owned(),
                Some(("data", data)) => {
                    self.seen.push(serde_json::from_str(data).expect(data));
                    return self.seen.last().cloned();
                }
                _ => {}
            }
        }
        None
    }
}

impl Events {
    /// The properties of the next event of this type.
    #[track_caller]
    pub fn until(&mut self, kind: &str) -> Value {
        let deadline = std::time::Instant::now() + PATIENCE;
        let found =
            self.take_while(|_| std::time::Instant::now() < deadline).find(|event| event["type"] == kind);
        found.unwrap_or_else(|| panic!("no {kind} came in {:#}", json!(self.seen)))["properties"].clone()
    }
}

pub fn saying(text: &str) -> Value {
    json!({ "parts": [{ "type": "text", "text": text }] })
}

pub fn path_of(session: &Value) -> String {
    format!("/session/{}", text(&session["id"]))
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// One field of each item of a list, by its JSON pointer.
#[track_caller]
pub fn column(list: &Value, pointer: &str) -> Vec<Value> {
    let items = list.as_array().unwrap_or_else(|| panic!("{list} is not a list"));
    items.iter().filter_map(|item| item.pointer(pointer)).cloned().collect()
}

/// The text of a message.
pub fn said(message: &Value) -> String {
    column(&message["parts"], "/text").iter().map(text).collect()
}
