//! A server's prompts, which the user runs as slash commands.

use rmcp::model::{GetPromptRequestParams, Prompt as Offered};
use serde_json::Map;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    /// `SERVER:PROMPT`, as one word.
    pub command: String,
    pub description: Option<String>,
    /// Such as `<city>`, or `[state]` for one that can be left out.
    pub arguments: Vec<String>,
}

fn one_word(name: &str) -> String {
    name.replace(|character: char| !character.is_alphanumeric() && !"-_.".contains(character), "_")
}

impl Prompt {
    /// Whether a prompt of `server` could have this command.
    pub fn could_be_of(command: &str, server: &str) -> bool {
        command.split_once(':').is_some_and(|(start, rest)| start == one_word(server) && !rest.is_empty())
    }

    pub(super) fn of(server: &str, offered: &Offered) -> Self {
        let command = format!("{}:{}", one_word(server), one_word(&offered.name));
        let mut arguments = Vec::new();
        for argument in offered.arguments.iter().flatten() {
            let name = &argument.name;
            arguments.push(if argument.required == Some(true) {
                format!("<{name}>")
            } else {
                format!("[{name}]")
            });
        }
        Self { command, description: offered.description.clone().or(offered.title.clone()), arguments }
    }
}

/// A word of the form `NAME=VALUE` sets that argument. The other words fill the rest in order, and the last takes all
/// that remain. Also returns the words that no argument took. The error names one that is missing.
pub fn request(offered: &Offered, words: &[String]) -> Result<(GetPromptRequestParams, Vec<String>), String> {
    let declared = offered.arguments.as_deref().unwrap_or_default();
    let mut arguments = Map::new();
    let mut unnamed = Vec::new();
    for word in words {
        match word.split_once('=') {
            Some((name, value)) if declared.iter().any(|argument| argument.name == name) => {
                arguments.insert(name.to_owned(), value.into());
            }
            _ => unnamed.push(word.clone()),
        }
    }
    let open: Vec<_> = declared.iter().filter(|argument| !arguments.contains_key(&argument.name)).collect();
    for (index, argument) in open.iter().enumerate() {
        if unnamed.is_empty() {
            if argument.required == Some(true) {
                return Err(argument.name.clone());
            }
            continue;
        }
        let is_last = index + 1 == open.len();
        let value = if is_last { std::mem::take(&mut unnamed).join(" ") } else { unnamed.remove(0) };
        arguments.insert(argument.name.clone(), value.into());
    }
    let mut request = GetPromptRequestParams::new(&offered.name);
    request.arguments = Some(arguments);
    Ok((request, unnamed))
}
