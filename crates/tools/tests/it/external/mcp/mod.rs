mod login;
mod questions;
mod server;
mod tools;
mod transports;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use counsel_tools::mcp::{Caller, Host, ServerConfig, Servers, Status, Transport};
use counsel_tools::{Output, ToolError};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{serve, toolbox};
use server::{Scripted, remote, shell, tool};

struct Started {
    servers: Servers,
    notices: Arc<Mutex<String>>,
    cancel: CancellationToken,
}

impl Started {
    fn new(configs: Vec<ServerConfig>) -> Self {
        let notices = Arc::new(Mutex::new(String::new()));
        let heard = notices.clone();
        let notify = Arc::new(move |notice| *heard.lock().unwrap() += &format!("{notice}\n"));
        let host = Host { taken: vec!["apply_patch".to_owned()], is_attended: true, notify };
        Self { servers: Servers::start(configs, host), notices, cancel: CancellationToken::new() }
    }

    async fn settled(configs: Vec<ServerConfig>) -> Self {
        let started = Self::new(configs);
        started.servers.settled().await;
        started
    }

    fn names(&self) -> Vec<String> {
        self.servers.tools().into_iter().map(|tool| tool.spec.name).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.names().iter().any(|other| other == name)
    }

    fn status(&self) -> Status {
        self.servers.statuses().remove(0).status
    }

    fn noticed(&self, text: &str) -> bool {
        self.notices.lock().unwrap().contains(text)
    }

    fn alone(&self) -> Caller<'_> {
        Caller { cancel: &self.cancel, user: None }
    }

    async fn call(&self, name: &str, input: Value) -> Result<Output, ToolError> {
        self.servers.call(name, &input, &toolbox().1, self.alone()).await
    }
}

fn says(text: &str) -> Value {
    json!({ "result": { "content": [{ "type": "text", "text": text }] } })
}

async fn until(condition: impl Fn() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened");
}
