//! A small MCP server, reached over HTTP or through a child process that relays its standard streams.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use counsel_tools::mcp::{ServerConfig, Transport};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// Any of its tools answers with the call's `result` argument. Without one it never answers; `exit` ends the
/// server, `add` gives it another tool, and `ask` is put to the user, whose answer is then the result.
#[derive(Clone)]
pub struct Scripted {
    tools: Arc<Mutex<Vec<Value>>>,
    received: Arc<Mutex<Vec<Value>>>,
    pub instructions: Option<String>,
    /// It speaks revision 2026-07-28 and no other.
    pub stateless: bool,
}

const STATELESS: &str = "2026-07-28";
const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

pub fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

pub fn shell(name: &str, script: &str) -> ServerConfig {
    let command = ["bash", "-c", script].map(String::from).to_vec();
    let transport =
        Transport::Local { command, cwd: "/".into(), environment: vec![("GREETING".into(), "hello".into())] };
    ServerConfig { name: name.into(), enabled: true, timeout: None, transport }
}

pub fn remote(name: &str, url: String, token: &str) -> ServerConfig {
    let headers = vec![("Authorization".into(), format!("Bearer {token}"))];
    let transport = Transport::Remote { url, headers, oauth: None };
    ServerConfig { name: name.into(), enabled: true, timeout: None, transport }
}

fn text(text: impl ToString) -> Value {
    json!({ "type": "text", "text": text.to_string() })
}

impl Scripted {
    pub fn new(tools: impl IntoIterator<Item = Value>) -> Self {
        Self {
            tools: Arc::new(Mutex::new(tools.into_iter().collect())),
            received: Arc::default(),
            instructions: None,
            stateless: false,
        }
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

    pub fn answer(&self, message: &Value) -> Option<Value> {
        self.received.lock().unwrap().push(message.clone());
        let params = &message["params"];
        if self.stateless && params["_meta"]["io.modelcontextprotocol/protocolVersion"] != STATELESS {
            let error =
                json!({ "code": -32022, "message": "Unsupported", "data": { "supported": [STATELESS] } });
            return Some(json!({ "jsonrpc": "2.0", "id": message.get("id")?, "error": error }));
        }
        if let Some(call) = message["id"].as_str().and_then(|id| id.strip_prefix("question of ")) {
            let result = json!({ "content": [text(&message["result"])] });
            return Some(json!({ "jsonrpc": "2.0", "id": call.parse::<Value>().unwrap(), "result": result }));
        }
        let question = json!({ "method": "elicitation/create", "params": params["arguments"]["ask"] });
        let mut result = match message["method"].as_str()? {
            "tools/call" if params["requestState"] == "asked" => {
                json!({ "content": [text(&params["inputResponses"]["form"])] })
            }
            "tools/call" if question["params"].is_object() && self.stateless => {
                json!({ "resultType": "input_required", "inputRequests": { "form": question }, "requestState": "asked" })
            }
            "tools/call" if question["params"].is_object() => {
                let id = format!("question of {}", message["id"]);
                return Some(
                    json!({ "jsonrpc": "2.0", "id": id, "method": question["method"], "params": question["params"] }),
                );
            }
            "prompts/list" => {
                let arguments = json!([{ "name": "city", "required": true }, { "name": "note" }]);
                json!({ "prompts": [{ "name": "trip", "arguments": arguments }, { "name": "plain" }] })
            }
            "prompts/get" => {
                json!({ "messages": [{ "role": "user", "content": text(&params["arguments"]) }] })
            }
            "resources/list" => json!({ "resources": [{ "uri": "note://a", "name": "a" }] }),
            "resources/read" => json!({ "contents": [{ "uri": params["uri"], "text": "A note" }] }),
            "server/discover" => json!({
                "supportedVersions": [STATELESS],
                "capabilities": { "tools": { "listChanged": true } },
                "instructions": self.instructions,
            }),
            "subscriptions/listen" => {
                let params = json!({ "notifications": params["notifications"], "_meta": { SUBSCRIPTION: message["id"] } });
                return Some(
                    json!({ "jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": params }),
                );
            }
            "initialize" => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": { "tools": { "listChanged": true }, "prompts": {}, "resources": {} },
                "instructions": self.instructions,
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
        if self.stateless && result.get("resultType").is_none() {
            result["resultType"] = "complete".into();
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        Some(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
    }

    async fn talk(&self, stream: TcpStream) {
        let (input, mut output) = stream.into_split();
        let mut lines = BufReader::new(input).lines();
        let mut changed = json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" });
        while let Ok(Some(line)) = lines.next_line().await {
            let message: Value = serde_json::from_str(&line).unwrap();
            let arguments = &message["params"]["arguments"];
            if arguments["exit"] == true {
                self.answer(&message);
                return;
            }
            if message["method"] == "subscriptions/listen" {
                changed["params"] = json!({ "_meta": { SUBSCRIPTION: message["id"] } });
            }
            let mut replies = Vec::from_iter(self.answer(&message));
            if let Some(name) = arguments["add"].as_str() {
                self.tools.lock().unwrap().push(tool(name));
                replies.push(changed.clone());
            }
            for reply in replies {
                output.write_all(format!("{reply}\n").as_bytes()).await.ok();
            }
        }
    }

    /// The child runs the shell line `first` before it starts to relay.
    pub async fn local(&self, name: &str, first: &str) -> ServerConfig {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let this = self.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                this.talk(stream).await;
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
            match this.answer(&message) {
                Some(reply) if reply.get("error").is_some() => {
                    (StatusCode::BAD_REQUEST, Json(reply)).into_response()
                }
                Some(reply) => Json(reply).into_response(),
                None => StatusCode::ACCEPTED.into_response(),
            }
        };
        remote(
            name,
            crate::external::serve(Router::new().route("/mcp", post(handle))).await + "/mcp?key=secret",
            token,
        )
    }
}
