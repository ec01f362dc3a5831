//! A small MCP server, reached over HTTP or through a child process that relays its standard streams.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use counsel_tools::mcp::{ServerConfig, Transport};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

/// Any of its tools answers with the call's `result` argument. Without one it never answers; `exit` ends the
/// server, and `add` gives it another tool.
#[derive(Clone)]
pub struct Scripted {
    tools: Arc<Mutex<Vec<Value>>>,
    received: Arc<Mutex<Vec<Value>>>,
}

pub fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

pub fn shell(name: &str, script: &str) -> ServerConfig {
    let command = ["bash", "-c", script].map(String::from).to_vec();
    let transport =
        Transport::Local { command, cwd: "/".into(), environment: vec![("GREETING".into(), "hello".into())] };
    ServerConfig { name: name.into(), enabled: true, timeout: None, transport }
}

impl Scripted {
    pub fn new(tools: impl IntoIterator<Item = Value>) -> Self {
        Self { tools: Arc::new(Mutex::new(tools.into_iter().collect())), received: Arc::default() }
    }

    /// The parameters of each message of `method`.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let received = self.received.lock().unwrap();
        received
            .iter()
            .filter(|message| message["method"] == method)
            .map(|message| message["params"].clone())
            .collect()
    }

    fn answer(&self, message: &Value) -> Option<Value> {
        self.received.lock().unwrap().push(message.clone());
        let params = &message["params"];
        let result = match message["method"].as_str()? {
            "initialize" => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": { "tools": { "listChanged": true } },
                "serverInfo": { "name": "scripted", "version": "1" }
            }),
            // One tool to a page.
            "tools/list" => {
                let tools = self.tools.lock().unwrap();
                let page: usize = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
                json!({ "tools": [tools[page]], "nextCursor": (page + 1 < tools.len()).then(|| (page + 1).to_string()) })
            }
            _ => params["arguments"].get("result")?.clone(),
        };
        Some(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
    }

    /// The child runs the shell line `first` before it starts to relay.
    pub async fn local(&self, name: &str, first: &str) -> ServerConfig {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let this = self.clone();
        tokio::spawn(async move {
            let (input, mut output) = listener.accept().await.unwrap().0.into_split();
            let mut lines = BufReader::new(input).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let message: Value = serde_json::from_str(&line).unwrap();
                let arguments = &message["params"]["arguments"];
                if arguments["exit"] == true {
                    return;
                }
                let changed = arguments["add"].as_str().map(|name| {
                    this.tools.lock().unwrap().push(tool(name));
                    json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" })
                });
                for reply in this.answer(&message).into_iter().chain(changed) {
                    output.write_all(format!("{reply}\n").as_bytes()).await.ok();
                }
            }
        });
        shell(name, &format!("{first}\nexec 3<>/dev/tcp/127.0.0.1/{port}; cat <&0 >&3 2>&- & exec cat <&3"))
    }

    /// The server wants the token `right`, and the config sends `token`.
    pub async fn remote(&self, name: &str, token: &str) -> ServerConfig {
        let this = self.clone();
        let handle = async move |headers: HeaderMap, Json(message): Json<Value>| {
            if headers["authorization"] != "Bearer right" {
                return StatusCode::UNAUTHORIZED.into_response();
            }
            this.answer(&message)
                .map_or(StatusCode::ACCEPTED.into_response(), |reply| Json(reply).into_response())
        };
        let url = super::serve(Router::new().route("/mcp", post(handle))).await + "/mcp?key=secret";
        let transport =
            Transport::Remote { url, headers: vec![("Authorization".into(), format!("Bearer {token}"))] };
        ServerConfig { name: name.into(), enabled: true, timeout: None, transport }
    }
}
