//! The tools of all servers, under names that every provider accepts.

use std::collections::HashSet;
use std::sync::Arc;

use counsel_session::ToolSpec;
use rmcp::model::Tool;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::schema::Schema;
use super::server::Server;
use crate::limits::clip;

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 8 << 10;

pub struct Listed<'a> {
    /// What the model calls it.
    pub name: String,
    pub server: &'a Server,
    pub tool: Arc<Tool>,
}

impl Listed<'_> {
    pub fn is_read_only(&self) -> bool {
        self.tool.annotations.as_ref().is_some_and(|annotations| annotations.read_only_hint == Some(true))
    }

    pub fn spec(&self) -> ToolSpec {
        let description = match self.tool.description.as_deref() {
            Some(text) if !text.trim().is_empty() => text,
            _ => &self.tool.name,
        };
        ToolSpec {
            name: self.name.clone(),
            description: clip(description, MAX_DESCRIPTION_BYTES).to_owned(),
            parameters: Schema::of(&self.tool.input_schema).parameters,
        }
    }

    /// The model's arguments, under the names that the server expects.
    pub fn arguments(&self, input: &Value) -> Map<String, Value> {
        let schema = Schema::of(&self.tool.input_schema);
        let mut arguments = input.as_object().cloned().unwrap_or_default();
        for (name, own) in schema.own_names {
            if let Some(value) = arguments.shift_remove(&name) {
                arguments.insert(own, value);
            }
        }
        arguments
    }
}

pub fn list<'a>(servers: &'a [Arc<Server>], taken: &[String]) -> Vec<Listed<'a>> {
    let mut taken: HashSet<String> = taken.iter().cloned().collect();
    let mut listed = Vec::new();
    for server in servers {
        for tool in &server.offer().tools {
            let name = name(&server.config.name, &tool.name, &mut taken);
            listed.push(Listed { name, server, tool: tool.clone() });
        }
    }
    listed
}

/// `name` with `_` for each character that a provider refuses.
pub fn plain_name(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_")
}

/// How the names of a server's tools begin. None may begin with a digit or a dash.
pub fn name_prefix(server: &str) -> String {
    let server = plain_name(server);
    if server.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        format!("_{server}_")
    } else {
        format!("{server}_")
    }
}

/// `SERVER_TOOL`, or if that is too long or taken, its start and a hash.
fn name(server: &str, tool: &str, taken: &mut HashSet<String>) -> String {
    let mut name = name_prefix(server) + &plain_name(tool);
    while name.len() > MAX_NAME || !taken.insert(name.clone()) {
        let hash = Sha256::digest(format!("{server}\0{tool}\0{name}"));
        name = format!("{}_{hash:.8x}", clip(&name, MAX_NAME - 9));
    }
    name
}
