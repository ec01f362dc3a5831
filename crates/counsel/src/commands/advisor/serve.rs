//! `counsel advisor serve`: the advisor as an MCP server on the standard streams.

use std::collections::HashMap;
use std::path::PathBuf;

use counsel_engine::HostRequest;
use counsel_hosts::caller;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, stdin, stdout};
use tokio_util::sync::CancellationToken;

use crate::context::{Context, folder};
use crate::error::Result;

/// The newest comes first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_METHOD: i32 = -32601;
const BAD_PARAMETERS: i32 = -32602;

const INSTRUCTIONS: &str = "A stronger model can be consulted through this server. Call `advisor` once you have looked \
    around and before you commit to an approach, when you are stuck, and before you call a hard task done. Call \
    `red_team` before a step that cannot be undone. Each call costs the user money, so leave them out of simple work.";

struct Server<'a> {
    context: &'a Context,
    directory: PathBuf,
    /// Stands for the session of a host that names none.
    own_session: String,
}

pub async fn run(context: &Context) -> Result {
    let server = Server { context, directory: folder(None)?, own_session: counsel_api::ids::session() };
    let mut lines = BufReader::new(stdin()).split(b'\n');
    let mut running = FuturesUnordered::new();
    let mut cancels: HashMap<String, CancellationToken> = HashMap::new();
    let mut is_open = true;
    while is_open || !running.is_empty() {
        let reply = tokio::select! {
            Some((id, reply)) = running.next() => {
                let was_cancelled = cancels.remove(&id).is_some_and(|cancel| cancel.is_cancelled());
                if was_cancelled { None } else { Some(reply) }
            }
            line = lines.next_segment(), if is_open => match line?.as_deref().map(parse) {
                None => {
                    is_open = false;
                    None
                }
                Some(Err(error)) => Some(error),
                Some(Ok(message)) if message["method"] == "tools/call" && message.get("id").is_some() => {
                    let (id, cancel) = (message["id"].to_string(), CancellationToken::new());
                    cancels.insert(id.clone(), cancel.clone());
                    let server = &server;
                    running.push(async move { (id, server.call(&message, &cancel).await) });
                    None
                }
                Some(Ok(message)) if message["method"] == "notifications/cancelled" => {
                    if let Some(cancel) = cancels.get(&message["params"]["requestId"].to_string()) {
                        cancel.cancel();
                    }
                    None
                }
                Some(Ok(message)) => answer_at_once(&message),
            },
        };
        if let Some(reply) = reply {
            let mut output = stdout();
            output.write_all(format!("{reply}\n").as_bytes()).await?;
            output.flush().await?;
        }
    }
    Ok(())
}

/// The error is the reply.
fn parse(line: &[u8]) -> std::result::Result<Value, Value> {
    if line.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(line).map_err(|error| failure(&Value::Null, PARSE_ERROR, &error.to_string()))
}

/// A notification and a response get no reply.
fn answer_at_once(message: &Value) -> Option<Value> {
    let id = message.get("id")?;
    let result = match message["method"].as_str()? {
        "initialize" => {
            let wanted = &message["params"]["protocolVersion"];
            json!({
                "protocolVersion": VERSIONS.into_iter().find(|version| wanted == version).unwrap_or(VERSIONS[0]),
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "counsel", "version": env!("CARGO_PKG_VERSION") },
                "instructions": INSTRUCTIONS,
            })
        }
        "tools/list" => json!({ "tools": tools() }),
        "ping" => json!({}),
        _ => return Some(failure(id, NO_SUCH_METHOD, "Method not found")),
    };
    Some(success(id, result))
}

fn tools() -> [Value; 2] {
    let tool = |name: &str, description: &str, field: &str, about_field: &str, required: &[&str]| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {
                "type": "object",
                "properties": { field: { "type": "string", "description": about_field } },
                "required": required,
            },
            "annotations": { "readOnlyHint": true },
            "_meta": { "anthropic/alwaysLoad": true },
        })
    };
    [
        tool(
            "advisor",
            "Ask a stronger model for guidance. It reads this conversation where it can, and otherwise the project.",
            "question",
            "What you want to know, with the task in a sentence or two.",
            &[],
        ),
        tool(
            "red_team",
            "Have a stronger model attack a plan or an action before you carry it out. It answers with a verdict.",
            "proposal",
            "What you mean to do, and why.",
            &["proposal"],
        ),
    ]
}

impl Server<'_> {
    async fn call(&self, message: &Value, cancel: &CancellationToken) -> Value {
        let (id, params) = (&message["id"], &message["params"]);
        let field = |name: &str| {
            params["arguments"][name].as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
        };
        let request = match (params["name"].as_str(), field("proposal")) {
            (Some("advisor"), _) => HostRequest::Advice { question: field("question") },
            (Some("red_team"), Some(proposal)) => HostRequest::RedTeam { proposal },
            (Some("red_team"), None) => return success(id, content("`proposal` is empty.", true)),
            _ => return failure(id, BAD_PARAMETERS, "The tools are `advisor` and `red_team`."),
        };
        let (environment, directory, meta) =
            (self.context.environment.clone(), self.directory.clone(), params["_meta"].clone());
        let found = tokio::task::spawn_blocking(move || caller::find(&environment, &directory, &meta));
        let mut caller = found.await.unwrap_or_default();
        caller.session.get_or_insert_with(|| self.own_session.clone());
        match self.context.engine.advise_host(&self.directory, &caller, request, cancel).await {
            Ok(text) => success(id, content(&text, false)),
            Err(error) => {
                success(id, content(&format!("{error}\nGo on without the advisor, and tell the user."), true))
            }
        }
    }
}

fn content(text: &str, is_error: bool) -> Value {
    json!({ "content": [{ "type": "text", "text": text }], "isError": is_error })
}

fn success(id: &Value, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": result })
}

fn failure(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}
