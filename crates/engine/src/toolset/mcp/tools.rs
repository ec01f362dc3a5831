//! The tools that servers have at one time, and how the model is offered them.

use std::collections::HashSet;
use std::sync::Arc;

use counsel_session::ToolSpec;
use counsel_tools::Toolbox;
use counsel_tools::mcp::{Instructions, OfferedTool, Servers};

use super::search::{CallTool, SearchTool, headed};
use super::tool::McpTool;
use crate::calls::Registry;
use crate::sessions::Journal;

/// Two are equal if they hold the same tools.
#[derive(Clone, Default)]
pub struct McpTools {
    /// Each with its revision.
    sets: Vec<(Arc<Servers>, u64)>,
}

impl PartialEq for McpTools {
    fn eq(&self, other: &Self) -> bool {
        let identity = |(servers, revision): &(Arc<Servers>, u64)| (Arc::as_ptr(servers), *revision);
        self.sets.iter().map(identity).eq(other.sets.iter().map(identity))
    }
}

impl McpTools {
    pub(super) fn of(sets: Vec<Arc<Servers>>) -> Self {
        Self { sets: sets.iter().map(|servers| (servers.clone(), servers.revision())).collect() }
    }

    pub fn names(&self) -> Vec<String> {
        self.all().into_iter().map(|(tool, _)| tool.spec.name).collect()
    }

    /// `with_search` keeps their schemas out of requests.
    pub fn add_to(
        &self,
        registry: &mut Registry,
        toolbox: &Arc<Toolbox>,
        journal: &Arc<Journal>,
        with_search: bool,
    ) {
        for (offered, servers) in self.all() {
            let tool = McpTool::new(&offered, servers, toolbox, journal);
            if with_search {
                registry.add_unlisted(tool);
            } else {
                registry.add(tool);
            }
        }
    }

    /// Adds a tool that finds those which the rules have left, and one that calls them. Looking one up then does not
    /// change the request's list of tools, so caches hit.
    pub fn add_search(&self, registry: &mut Registry, toolbox: &Arc<Toolbox>) {
        let mut tools: Vec<OfferedTool> = self.all().into_iter().map(|(tool, _)| tool).collect();
        tools.retain(|tool| registry.offers(&tool.spec.name));
        if !tools.is_empty() {
            registry.add(SearchTool::new(tools, self.instructions(), toolbox));
            registry.add(CallTool::new());
        }
    }

    /// For the system text: the instructions of the servers that have a tool among `offered`.
    pub fn instructions_for(&self, offered: &[ToolSpec]) -> String {
        let mut instructions = self.instructions();
        if !instructions.is_empty() {
            let mut tools = self.all();
            tools.retain(|(tool, _)| offered.contains(&tool.spec));
            instructions.retain(|wanted| tools.iter().any(|(tool, _)| tool.server == wanted.server));
        }
        instructions.iter().map(headed).collect()
    }

    fn instructions(&self) -> Vec<Instructions> {
        self.sets.iter().flat_map(|(servers, _)| servers.instructions()).collect()
    }

    /// Names are distinct within a set. Between sets, the first has the name.
    fn all(&self) -> Vec<(OfferedTool, &Arc<Servers>)> {
        let mut names = HashSet::new();
        let mut all = Vec::new();
        for (servers, _) in &self.sets {
            for tool in servers.tools() {
                if names.insert(tool.spec.name.clone()) {
                    all.push((tool, servers));
                }
            }
        }
        all
    }
}
