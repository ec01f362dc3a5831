//! One tool of an MCP server.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_tools::mcp::{OfferedTool, Servers};
use counsel_tools::{Need, Toolbox};
use serde_json::{Value, json};

use super::asker::Asker;
use crate::calls::{Call, CallError, Descriptor, Prepared, Ran, Tool};
use crate::guard::{Effect, Grant, Needs};
use crate::sessions::Journal;

pub struct McpTool {
    descriptor: Descriptor,
    is_read_only: bool,
    servers: Arc<Servers>,
    toolbox: Arc<Toolbox>,
    journal: Arc<Journal>,
}

impl McpTool {
    pub fn new(
        offered: &OfferedTool,
        servers: &Arc<Servers>,
        toolbox: &Arc<Toolbox>,
        journal: &Arc<Journal>,
    ) -> Self {
        Self {
            descriptor: Descriptor { takes_any_argument: true, ..Descriptor::new(offered.spec.clone()) },
            is_read_only: offered.is_read_only,
            servers: servers.clone(),
            toolbox: toolbox.clone(),
            journal: journal.clone(),
        }
    }
}

#[async_trait]
impl Tool for McpTool {
    type Input = Value;
    /// The arguments.
    type Plan = Value;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Value, _: &Call) -> Result<Prepared<Value>, CallError> {
        let name = &self.descriptor.spec.name;
        let need = Need { metadata: json!({"input": input}), ..Need::new(name, vec!["*".to_owned()]) };
        let effect = if self.is_read_only { Effect::Read } else { Effect::Write };
        Ok(Prepared { needs: Needs { permissions: vec![need], effect }, title: name.clone(), plan: input })
    }

    async fn run(&self, input: Value, _: Grant, call: &Call) -> Result<Ran<Value>, CallError> {
        let asker = Asker {
            clients: self.journal.clients.clone(),
            session: self.journal.id().to_owned(),
            tool: call.reference.clone(),
            cancel: call.cancel.clone(),
        };
        let name = &self.descriptor.spec.name;
        Ok(Ran::completed(self.servers.call(name, &input, &self.toolbox, asker.caller()).await?))
    }
}
