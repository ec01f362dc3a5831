//! The tools of one lineup, in the order in which the model is offered them.

use std::sync::Arc;

use counsel_session::ToolSpec;
use counsel_tools::conform;
use serde_json::Value;

use super::call::CallError;
use super::tool::{AnyTool, Batch, Descriptor, Tool};
use crate::guard::Caller;

#[derive(Clone, Default)]
pub struct Registry {
    tools: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    tool: Arc<dyn AnyTool>,
    /// The user and their templates can also call a tool that no model is offered.
    offered: bool,
    /// Whether requests hold its schema.
    listed: bool,
}

impl Registry {
    pub fn add(&mut self, tool: impl Tool) {
        self.tools.push(Entry { tool: Arc::new(tool), offered: true, listed: true });
    }

    /// For a tool that the model looks up, and calls through another.
    pub fn add_unlisted(&mut self, tool: impl Tool) {
        self.tools.push(Entry { tool: Arc::new(tool), offered: true, listed: false });
    }

    pub fn offers(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| entry.offered)
    }

    /// The call as everything that judges it sees it: arguments whose meaning is plain have the form that the tool takes,
    /// and a call made through another tool is a call of the tool itself.
    pub(super) fn as_meant(&self, name: &str, mut input: Value) -> (String, Value) {
        if let Some(entry) = self.entry(name) {
            conform(&mut input, &entry.tool.descriptor().spec.parameters);
            if let Some((other, arguments)) = entry.tool.stands_for(&input)
                && self.entry(&other).is_some_and(|other| other.offered && !other.listed)
            {
                return self.as_meant(&other, arguments);
            }
        }
        (name.to_owned(), input)
    }

    /// Stops offering the tools so far that `is_withheld` picks.
    pub fn withhold(&mut self, is_withheld: impl Fn(&Descriptor) -> bool) {
        for entry in &mut self.tools {
            if is_withheld(entry.tool.descriptor()) {
                entry.offered = false;
            }
        }
    }

    /// Stops offering the last of the tools that `may_go`, until `most` are left. Gives their names.
    pub fn trim_to(&mut self, most: usize, may_go: impl Fn(&str) -> bool) -> Vec<String> {
        let excess = self.offered().count().saturating_sub(most);
        let spare = self
            .tools
            .iter_mut()
            .rev()
            .filter(|entry| entry.offered && entry.listed && may_go(&entry.tool.descriptor().spec.name));
        let mut names = Vec::new();
        for entry in spare.take(excess) {
            entry.offered = false;
            names.insert(0, entry.tool.descriptor().spec.name.clone());
        }
        names
    }

    /// What the model is offered.
    pub fn specs(&self) -> Vec<ToolSpec> {
        self.offered().map(|descriptor| descriptor.spec.clone()).collect()
    }

    pub(super) fn descriptor(&self, name: &str) -> Option<&Descriptor> {
        Some(self.entry(name)?.tool.descriptor())
    }

    pub(super) fn batch_of(&self, name: &str) -> Option<Batch> {
        self.descriptor(name)?.batch
    }

    pub(super) fn find(&self, name: &str, caller: Caller) -> Result<&dyn AnyTool, CallError> {
        if let Some(entry) = self.entry(name)
            && (entry.offered || matches!(caller, Caller::User | Caller::Template | Caller::Verification))
        {
            return Ok(&*entry.tool);
        }
        if caller == Caller::Advisor {
            return Err(CallError::failed(format!("You have no tool named `{name}`, and can only read.")));
        }
        let names: Vec<&str> = self.offered().map(|descriptor| descriptor.spec.name.as_str()).collect();
        Err(CallError::failed(format!("You have no tool named `{name}`. Your tools: {}.", names.join(", "))))
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.tools.iter().find(|entry| entry.tool.descriptor().spec.name == name)
    }

    fn offered(&self) -> impl Iterator<Item = &Descriptor> {
        self.tools.iter().filter(|entry| entry.offered && entry.listed).map(|entry| entry.tool.descriptor())
    }
}
