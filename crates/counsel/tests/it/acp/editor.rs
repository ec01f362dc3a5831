//! An editor that speaks JSON-RPC lines to the binary, with no help from an SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};

use counsel_testkit::*;

pub struct Editor {
    child: Child,
    lines: Receiver<String>,
    last_id: u64,
    directory: Value,
    pub session: Value,
    /// Every `session/update` so far.
    pub updates: Vec<Value>,
}

impl Editor {
    pub fn connect(app: &App, abilities: Value) -> Self {
        let mut command = app.command(["acp"]).into_command();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the binary starts");
        let output = BufReader::new(child.stdout.take().expect("a pipe"));
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut editor = Self {
            child,
            lines,
            last_id: 0,
            directory: json!(app.project),
            session: Value::Null,
            updates: Vec::new(),
        };
        editor.call("initialize", json!({ "protocolVersion": 1, "clientCapabilities": abilities }));
        editor
    }

    /// Connected, with a new session.
    pub fn start(app: &App) -> Self {
        let mut editor = Self::connect(app, json!({}));
        editor.open("session/new", json!([]));
        editor
    }

    /// Makes, loads or resumes the session.
    pub fn open(&mut self, method: &str, servers: Value) -> Value {
        let response = self.call(method, json!({ "cwd": self.directory, "mcpServers": servers }));
        self.session = response["result"]["sessionId"].clone();
        response
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_mut().expect("a pipe"), "{line}").expect("the binary reads");
    }

    /// Sends a request about the session, and returns its id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if !self.session.is_null() {
            params["sessionId"] = self.session.clone();
        }
        self.last_id += 1;
        self.write(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    /// Reads on until a message is wanted. Every line has to be JSON.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self
                .lines
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("silence after {:#?}", self.updates));
            let message: Value = serde_json::from_str(&line).expect("only JSON on standard output");
            if message["method"] == "session/update" {
                self.updates.push(message["params"]["update"].clone());
            }
            if is_wanted(&message) {
                return message;
            }
        }
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    pub fn begin(&mut self, text: &str) -> u64 {
        self.send("session/prompt", json!({ "prompt": [{ "type": "text", "text": text }] }))
    }

    #[track_caller]
    pub fn ends(&mut self, turn: u64, reason: &str) {
        let response = self.response(turn);
        assert_eq!(response["result"]["stopReason"], reason, "{response}");
    }

    #[track_caller]
    pub fn prompt(&mut self, text: &str) {
        let turn = self.begin(text);
        self.ends(turn, "end_turn");
    }

    pub fn cancel(&mut self) {
        self.write(
            json!({ "jsonrpc": "2.0", "method": "session/cancel", "params": { "sessionId": self.session } }),
        );
    }

    /// The next request from the binary.
    pub fn asked(&mut self) -> Value {
        self.wait_for(|message| message["method"].is_string() && !message["id"].is_null())
    }

    pub fn answer(&mut self, request: &Value, result: Value) {
        self.write(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
    }

    /// Presses the button whose name starts so in the next request, and returns what that showed.
    #[track_caller]
    pub fn press(&mut self, name: &str) -> Value {
        let request = self.asked();
        let mut options = request["params"]["options"].as_array().into_iter().flatten();
        let option =
            options.find(|option| option["name"].as_str().is_some_and(|shown| shown.starts_with(name)));
        let id = &option.unwrap_or_else(|| panic!("no {name} in {request}"))["optionId"];
        self.answer(&request, json!({ "outcome": { "outcome": "selected", "optionId": id } }));
        request["params"].clone()
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.updates.iter().filter(|update| update["sessionUpdate"] == kind).collect()
    }

    /// The chunks of one kind, joined.
    pub fn text(&self, kind: &str) -> String {
        self.all(kind).iter().filter_map(|chunk| chunk["content"]["text"].as_str()).collect()
    }

    /// Each tool call as it now stands.
    pub fn calls(&self) -> Vec<Value> {
        let latest = |first: &Value| {
            let changes = self.updates.iter().filter(|update| update["toolCallId"] == first["toolCallId"]);
            Value::Object(changes.filter_map(Value::as_object).flat_map(Clone::clone).collect())
        };
        self.all("tool_call").into_iter().map(latest).collect()
    }

    /// Closes the binary's input, and says whether it then ended well.
    pub fn hang_up(mut self) -> bool {
        drop(self.child.stdin.take());
        wait_until("the binary ends", || self.child.try_wait().is_ok_and(|status| status.is_some()));
        self.child.wait().is_ok_and(|status| status.success())
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
