//! What the user sends from the editor: prompts with their attachments, and commands.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema as acp;
use counsel_api::{CommandInput, PartInput, PromptInput, Turn};
use url::Url;

use super::chat::Chat;
use super::error::{invalid, refusal};
use crate::lock;

/// Understood in a prompt's text, and not among a workspace's commands: name, description and hint.
const SPOKEN: [(&str, &str, Option<&str>); 3] = [
    ("advisor", "Show or choose this session's advisor", Some("provider/model, or off")),
    ("compact", "Replace the older conversation with a summary", Some("what to keep above all")),
    ("retry", "Go on after an error", None),
];

impl Chat {
    pub fn offer_commands(&self) {
        let commands = self.workspace.commands();
        let mut all = Vec::new();
        for command in &commands {
            let hint = if command.hints.is_empty() { None } else { Some("arguments") };
            all.push(offer(&command.name, command.description.as_deref().unwrap_or_default(), hint));
        }
        for (name, description, hint) in SPOKEN {
            if commands.iter().all(|command| command.name != name) {
                all.push(offer(name, description, hint));
            }
        }
        self.editor
            .update(acp::SessionUpdate::AvailableCommandsUpdate(acp::AvailableCommandsUpdate::new(all)));
    }

    pub async fn submit(&self, blocks: Vec<acp::ContentBlock>) -> Result<Turn> {
        let mut typed = String::new();
        let mut parts = Vec::new();
        for block in blocks {
            take(block, &mut typed, &mut parts)?;
        }
        let selection = lock(&self.selection).clone();
        let started = match self.command_in(&typed) {
            Some((command, arguments)) => {
                let input = CommandInput { message_id: None, command, arguments, parts, selection };
                self.workspace.command(self.id(), input).await
            }
            None => {
                if !typed.is_empty() {
                    parts.insert(0, PartInput::text(typed));
                }
                self.workspace
                    .prompt(self.id(), PromptInput { parts, selection, ..PromptInput::default() })
                    .await
            }
        };
        started.map_err(refusal)
    }

    /// Any other text that starts with a slash, such as a path, is a prompt.
    fn command_in(&self, typed: &str) -> Option<(String, String)> {
        let line = typed.trim().strip_prefix('/')?;
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if self.workspace.has_command(name) {
            Some((name.to_owned(), arguments.trim().to_owned()))
        } else {
            None
        }
    }
}

fn offer(name: &str, description: &str, hint: Option<&str>) -> acp::AvailableCommand {
    let input =
        hint.map(|hint| acp::AvailableCommandInput::Unstructured(acp::UnstructuredCommandInput::new(hint)));
    acp::AvailableCommand::new(name, description).input(input)
}

/// An editor cuts a sentence at each mention, so the mention's name goes back into its place.
fn take(block: acp::ContentBlock, typed: &mut String, parts: &mut Vec<PartInput>) -> Result<()> {
    use acp::EmbeddedResourceResource::{BlobResourceContents, TextResourceContents};
    let inline =
        |mime: &str, data: &str, name| PartInput::file(mime, format!("data:{mime};base64,{data}"), name);
    match block {
        acp::ContentBlock::Text(text) => typed.push_str(&text.text),
        acp::ContentBlock::Image(image) => parts.push(inline(&image.mime_type, &image.data, None)),
        acp::ContentBlock::ResourceLink(link) => {
            typed.push_str(&name_of(&link.uri));
            if link.uri.starts_with("file:") {
                parts.push(PartInput::file("text/plain", link.uri, Some(link.name)));
            }
        }
        acp::ContentBlock::Resource(acp::EmbeddedResource {
            resource: TextResourceContents(file), ..
        }) => {
            let name = name_of(&file.uri);
            typed.push_str(&name);
            let text = format!("The user attached {name}, as it is in their editor:\n{}", file.text);
            parts.push(PartInput::synthetic(text));
        }
        acp::ContentBlock::Resource(acp::EmbeddedResource {
            resource: BlobResourceContents(file), ..
        }) => {
            let mime = file.mime_type.as_deref().unwrap_or("application/octet-stream");
            parts.push(inline(mime, &file.blob, Some(name_of(&file.uri))));
        }
        _ => return Err(invalid("A prompt can hold text, images and files only.")),
    }
    Ok(())
}

/// A file's path with the lines selected in it, or else the address as it is.
fn name_of(uri: &str) -> String {
    if let Ok(url) = Url::parse(uri)
        && url.scheme() == "file"
        && let Ok(path) = url.to_file_path()
    {
        return match url.fragment() {
            Some(lines) => format!("{}#{lines}", path.display()),
            None => path.display().to_string(),
        };
    }
    uri.to_owned()
}
