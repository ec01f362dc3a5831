//! A request as the provider received it, read in the same way whatever its protocol.

use std::collections::HashMap;

use serde_json::Value;

use crate::json::{list, strings, text, unmarked};
use crate::{Reply, rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Messages,
    Chat,
    Responses,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub protocol: Protocol,
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Value,
    /// The blocks that it was answered with, in Anthropic's form.
    pub answer: Vec<Value>,
}

/// What the model is told about one of its calls.
#[derive(Clone, Debug)]
pub struct ToolResult {
    pub id: String,
    pub text: String,
    /// Only Messages has this flag.
    pub is_error: bool,
}

impl Request {
    pub fn model(&self) -> &str {
        text(&self.body["model"])
    }

    /// The header's value, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn has_advisor_beta(&self) -> bool {
        self.header("anthropic-beta").contains(rules::ADVISOR_BETA)
    }

    /// Every string in the body, one a line.
    pub fn text(&self) -> String {
        strings(&self.body)
    }

    pub fn system(&self) -> String {
        let messages = self.all_messages().iter().filter(|message| is_system(message));
        let parts = [&self.body["system"], &self.body["instructions"]].into_iter();
        parts.chain(messages.map(|message| &message["content"])).map(prose).collect()
    }

    /// Every string in the messages, one a line, without system text and tools.
    pub fn history(&self) -> String {
        self.messages().map(strings).collect()
    }

    /// The messages, or the input items of Responses, without system text.
    pub fn messages(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.all_messages().iter().filter(|message| !is_system(message))
    }

    /// The text of each user message that has any, without tool results and counsel's note on the situation.
    pub fn prompts(&self) -> Vec<String> {
        let said = self.messages().filter(|message| message["role"] == "user");
        said.map(|message| without_situation(&prose(&message["content"])))
            .filter(|text| !text.is_empty())
            .collect()
    }

    /// Every string in the last message, one a line.
    pub fn last_message(&self) -> String {
        self.messages().next_back().map(strings).unwrap_or_default()
    }

    pub fn tool_names(&self) -> Vec<&str> {
        list(&self.body["tools"])
            .iter()
            .map(|tool| text(&tool.get("function").unwrap_or(tool)["name"]))
            .collect()
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tool_names().contains(&tool)
    }

    /// The definition of the native advisor.
    pub fn advisor_tool(&self) -> Option<&Value> {
        rules::advisor_tool(&self.body)
    }

    /// The ids of the native calls that the response to this request has to answer.
    pub fn pending_calls(&self) -> Vec<String> {
        rules::pending_calls(&self.body)
    }

    /// The blocks of all messages of one role in a Messages request, without cache marks.
    pub fn blocks(&self, role: &str) -> Vec<Value> {
        rules::blocks(&self.body).into_iter().filter(|(of, _)| *of == role).map(|(_, block)| block).collect()
    }

    /// The tool results, oldest first.
    pub fn results(&self) -> Vec<ToolResult> {
        let (kind, id, content) = match self.protocol {
            Protocol::Messages => (("type", "tool_result"), "tool_use_id", "content"),
            Protocol::Chat => (("role", "tool"), "tool_call_id", "content"),
            Protocol::Responses => (("type", "function_call_output"), "call_id", "output"),
        };
        let items =
            self.messages().flat_map(|message| std::iter::once(message).chain(list(&message["content"])));
        let results = items.filter(|item| item[kind.0] == kind.1).map(|item| ToolResult {
            id: text(&item[id]).to_owned(),
            text: prose(&item[content]),
            is_error: item["is_error"] == true,
        });
        results.collect()
    }

    /// What the model is told about the first call of `reply`.
    #[track_caller]
    pub fn result_of(&self, reply: &Reply) -> String {
        let id = reply.call_id();
        let found = self.results().into_iter().find(|result| result.id == id);
        found.unwrap_or_else(|| panic!("no result for {id} in:\n{}", self.history())).text
    }

    #[track_caller]
    pub fn last_result(&self) -> String {
        self.results().pop().unwrap_or_else(|| panic!("no tool result in:\n{}", self.history())).text
    }

    /// Whether this request starts with `earlier`, so that a prompt cache would hit.
    pub fn extends(&self, earlier: &Self) -> bool {
        let same = |key: &str| unmarked(&self.body[key]) == unmarked(&earlier.body[key]);
        same("tools") && self.system() == earlier.system() && self.items().starts_with(&earlier.items())
    }

    /// The history in the units that a cache compares.
    fn items(&self) -> Vec<(&str, Value)> {
        let units = self.messages().flat_map(|message| match text(&message["role"]) {
            role if role == "user" || self.protocol == Protocol::Messages => {
                rules::content(&message["content"]).into_iter().map(|block| (role, block)).collect()
            }
            role => vec![(role, unmarked(message))],
        });
        units.collect()
    }

    fn all_messages(&self) -> &[Value] {
        list(&self.body[if self.protocol == Protocol::Responses { "input" } else { "messages" }])
    }
}

fn is_system(message: &Value) -> bool {
    matches!(text(&message["role"]), "system" | "developer")
}

/// The text of content that is a string or a list of parts.
fn prose(content: &Value) -> String {
    let parts = list(content).iter().filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

fn without_situation(text: &str) -> String {
    let Some((before, rest)) = text.split_once("<situation>") else { return text.to_owned() };
    let after = rest.split_once("</situation>").map_or("", |(_, after)| after);
    format!("{}{}", before.trim_end(), without_situation(after))
}
