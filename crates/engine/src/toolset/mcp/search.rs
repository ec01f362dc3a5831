//! The two tools that stand in for a large set of MCP tools.

use std::convert::Infallible;
use std::sync::Arc;

use async_trait::async_trait;
use counsel_tools::mcp::{Instructions, OfferedTool, list_names, search};
use counsel_tools::{Toolbox, spec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::calls::{Batch, Call, CallError, Descriptor, Prepared, Ran, Tool, output};
use crate::guard::{Grant, Needs};

pub const SEARCH: &str = "mcp_search";
pub const CALL: &str = "mcp_call";

pub fn headed(Instructions { server, text }: &Instructions) -> String {
    format!("# What the MCP server {server} says about its tools\n{text}\n\n")
}

#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// Names of tools, or a few words for what you need
    query: String,
}

pub struct SearchTool {
    descriptor: Descriptor,
    tools: Vec<OfferedTool>,
    instructions: Vec<Instructions>,
    toolbox: Arc<Toolbox>,
}

impl SearchTool {
    pub fn new(tools: Vec<OfferedTool>, instructions: Vec<Instructions>, toolbox: &Arc<Toolbox>) -> Self {
        let description = format!(
            "Get the description and arguments of MCP tools, to run with {CALL}. The tools:\n{}",
            list_names(&tools)
        );
        let descriptor = Descriptor::new(spec::<Query>(SEARCH, &description)).in_batch(Batch::Reads);
        Self { descriptor, tools, instructions, toolbox: toolbox.clone() }
    }
}

#[async_trait]
impl Tool for SearchTool {
    type Input = Query;
    type Plan = String;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, Query { query }: Query, _: &Call) -> Result<Prepared<String>, CallError> {
        Ok(Prepared { needs: Needs::nothing(), title: query.clone(), plan: query })
    }

    async fn run(&self, query: String, _: Grant, _: &Call) -> Result<Ran<String>, CallError> {
        let (found, more) = search(&self.tools, &query);
        let mut text = String::new();
        for instructions in &self.instructions {
            if found.iter().any(|tool| tool.server == instructions.server) {
                text += &headed(instructions);
            }
        }
        for OfferedTool { spec, .. } in &found {
            text += &format!("# {}\n{}\nArguments: {}\n\n", spec.name, spec.description, spec.parameters);
        }
        if found.is_empty() {
            text += "No tool fits. Try other words, or the name of a server.";
        } else if more > 0 {
            text += &format!("{more} more fit less well. To see others, use other words or their names.");
        }
        Ok(Ran::completed(output(query, self.toolbox.bound(text.trim_end()).text)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Wanted {
    tool: String,
    /// As mcp_search shows them
    #[serde(default)]
    arguments: Map<String, Value>,
}

/// The registry turns its calls into those of the tools that they name, so rules and hooks see only those.
pub struct CallTool(Descriptor);

impl CallTool {
    pub fn new() -> Self {
        let description = format!("Run an MCP tool. Get its arguments from {SEARCH} first.");
        Self(Descriptor::new(spec::<Wanted>(CALL, &description)))
    }
}

#[async_trait]
impl Tool for CallTool {
    type Input = Wanted;
    type Plan = Infallible;

    fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    fn stands_for(&self, input: &Value) -> Option<(String, Value)> {
        let Wanted { tool, arguments } = Wanted::deserialize(input).ok()?;
        Some((tool, arguments.into()))
    }

    /// Only a call that names no tool gets here.
    async fn prepare(&self, wanted: Wanted, _: &Call) -> Result<Prepared<Infallible>, CallError> {
        Err(CallError::failed(format!("You have no MCP tool named `{}`. Use {SEARCH}.", wanted.tool)))
    }

    async fn run(&self, plan: Infallible, _: Grant, _: &Call) -> Result<Ran<Infallible>, CallError> {
        match plan {}
    }
}
