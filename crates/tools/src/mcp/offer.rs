//! What a server offers: its tools, its prompts and its instructions.

use std::sync::Arc;

use rmcp::ServiceError;
use rmcp::model::{Prompt, Tool};
use rmcp::service::{Peer, RoleClient};

use crate::limits::clip;

/// They go into every request.
const MAX_INSTRUCTION_BYTES: usize = 4 << 10;

#[derive(Default, PartialEq)]
pub struct Offer {
    /// Sorted by name.
    pub tools: Vec<Arc<Tool>>,
    pub prompts: Vec<Prompt>,
    pub instructions: Option<String>,
    pub has_resources: bool,
}

impl Offer {
    pub async fn of(peer: &Peer<RoleClient>) -> Result<Self, ServiceError> {
        let info = peer.peer_info().ok_or(ServiceError::TransportClosed)?;
        let mut tools = match peer.list_all_tools().await {
            Err(ServiceError::McpError(_)) if info.capabilities.tools.is_none() => Vec::new(),
            listed => listed?,
        };
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        tools.dedup_by(|a, b| a.name == b.name);
        let mut prompts = Vec::new();
        if info.capabilities.prompts.is_some() {
            // A server whose prompts cannot be listed is still good for its tools.
            prompts = peer.list_all_prompts().await.unwrap_or_default();
        }
        Ok(Self {
            tools: tools.into_iter().map(Arc::new).collect(),
            prompts,
            instructions: bounded(info.instructions.as_deref().unwrap_or_default().trim()),
            has_resources: info.capabilities.resources.is_some(),
        })
    }
}

fn bounded(instructions: &str) -> Option<String> {
    match instructions.len() {
        0 => None,
        1..=MAX_INSTRUCTION_BYTES => Some(instructions.to_owned()),
        _ => Some(format!("{}\n[The rest is left out.]", clip(instructions, MAX_INSTRUCTION_BYTES))),
    }
}
