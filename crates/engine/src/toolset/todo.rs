//! The `todowrite` tool. The list is the metadata of its latest result.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_tools::{Need, Output, spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::calls::{Call, CallEnd, CallError, Check, Descriptor, Prepared, Ran, Tool, output};
use crate::guard::{Grant, Needs};
use crate::sessions::Journal;

const NAME: &str = "todowrite";

#[derive(Deserialize, JsonSchema)]
pub struct Todos {
    todos: Vec<Todo>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Todo {
    content: String,
    status: Status,
    #[serde(default)]
    priority: Priority,
}

#[derive(PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
    Cancelled,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Priority {
    High,
    #[default]
    Medium,
    Low,
}

pub struct TodoTool(Descriptor);

impl TodoTool {
    pub fn new() -> Self {
        let description = "Replace the to-do list that the user sees. Use it for work of three steps or more, keep \
                           one item in progress, and mark each as completed when it is.";
        Self(Descriptor::new(spec::<Todos>(NAME, description)))
    }
}

#[async_trait]
impl Tool for TodoTool {
    type Input = Todos;
    type Plan = Output;

    fn descriptor(&self) -> &Descriptor {
        &self.0
    }

    async fn prepare(&self, Todos { todos }: Todos, _: &Call) -> Result<Prepared<Output>, CallError> {
        let open =
            todos.iter().filter(|todo| matches!(todo.status, Status::Pending | Status::InProgress)).count();
        let title = format!("{open} todos");
        let text = format!("The list is saved, with {open} of {} items open.", todos.len());
        let plan = Output { metadata: json!({"todos": todos}), ..output(&title, text) };
        Ok(Prepared { needs: Needs::reading(Need::new(NAME, vec!["*".to_owned()])), title, plan })
    }

    async fn run(&self, result: Output, _: Grant, _: &Call) -> Result<Ran<Output>, CallError> {
        Ok(Ran::completed(result))
    }
}

/// Tells the clients of the list once the log has it.
pub struct TodoAnnouncer(pub Arc<Journal>);

#[async_trait]
impl Check for TodoAnnouncer {
    fn after(&self, call: &Call, _: &CallEnd) {
        if call.name == NAME {
            self.0.announce_todos();
        }
    }
}
