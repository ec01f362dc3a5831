//! Turns a server's result into what the model is told.

use base64::prelude::{BASE64_STANDARD, Engine};
use counsel_session::Attachment;
use rmcp::model::{CallToolResult, ContentBlock, PromptMessage, ResourceContents, Role};
use serde_json::{Value, json};

use crate::media;
use crate::{Output, ToolError, Toolbox};

const MAX_ATTACHMENTS: usize = 8;

pub fn output(result: CallToolResult, title: String, toolbox: &Toolbox) -> Result<Output, ToolError> {
    let mut attachments = Vec::new();
    let mut parts: Vec<String> =
        result.content.into_iter().map(|block| describe(block, &mut attachments)).collect();
    // A server that sends both is meant to repeat the data as text, but some only sum it up there.
    if let Some(data) = result.structured_content
        && !repeats(&parts, &data)
    {
        parts.push(data.to_string());
    }
    let text = parts.join("\n\n");
    let bounded = toolbox.bound(if text.trim().is_empty() { "(no output)" } else { &text });
    if result.is_error == Some(true) {
        return Err(ToolError::Failed(bounded.text));
    }
    let metadata = json!({ "truncated": bounded.truncated });
    Ok(Output { text: bounded.text, title, metadata, attachments, ..Output::default() })
}

/// A prompt or a resource, for the user's message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content {
    pub text: String,
    pub attachments: Vec<Attachment>,
}

/// A prompt may be a dialogue. It goes into one message, with the speakers named.
pub fn of_prompt(messages: Vec<PromptMessage>) -> Content {
    let is_dialogue = messages.iter().any(|message| message.role == Role::Assistant);
    let mut attachments = Vec::new();
    let mut parts = Vec::new();
    for message in messages {
        let speaker = match message.role {
            _ if !is_dialogue => "",
            Role::User => "User: ",
            Role::Assistant => "Assistant: ",
        };
        parts.push(format!("{speaker}{}", describe(message.content, &mut attachments)));
    }
    Content { text: parts.join("\n\n"), attachments }
}

pub fn of_resource(contents: Vec<ResourceContents>) -> Content {
    let mut attachments = Vec::new();
    let parts: Vec<String> =
        contents.into_iter().map(|part| describe_resource(part, &mut attachments)).collect();
    Content { text: parts.join("\n\n"), attachments }
}

fn repeats(parts: &[String], data: &Value) -> bool {
    let is = |part: &String, value: &Value| {
        value == part || serde_json::from_str::<Value>(part).is_ok_and(|parsed| parsed == *value)
    };
    if parts.iter().any(|part| is(part, data)) {
        return true;
    }
    // The data must be an object, so servers wrap any other result in one. Its items may each be a part.
    let members: Vec<&Value> = data.as_object().into_iter().flat_map(|members| members.values()).collect();
    match members[..] {
        [only] if parts.iter().any(|part| is(part, only)) => true,
        [Value::Array(items)] if !items.is_empty() && items.len() == parts.len() => {
            parts.iter().zip(items).all(|(part, item)| is(part, item))
        }
        _ => false,
    }
}

fn describe(block: ContentBlock, attachments: &mut Vec<Attachment>) -> String {
    match block {
        ContentBlock::Text(content) => content.text,
        ContentBlock::Image(image) => attach(&image.mime_type, &image.data, attachments),
        ContentBlock::Audio(audio) => format!("[{}: left out]", audio.mime_type),
        ContentBlock::ResourceLink(link) => format!("[{}]({})", link.name, link.uri),
        ContentBlock::Resource(embedded) => describe_resource(embedded.resource, attachments),
        _ => "[content of an unknown kind: left out]".to_owned(),
    }
}

fn describe_resource(resource: ResourceContents, attachments: &mut Vec<Attachment>) -> String {
    match resource {
        ResourceContents::TextResourceContents { uri, text, .. } => format!("{uri}:\n{text}"),
        ResourceContents::BlobResourceContents { uri, blob, mime_type, .. } => {
            let is_text = mime_type.is_some_and(|kind| kind.starts_with("text/"));
            match BASE64_STANDARD.decode(&blob) {
                Ok(bytes) if is_text => format!("{uri}:\n{}", String::from_utf8_lossy(&bytes)),
                _ => attach(&uri, &blob, attachments),
            }
        }
        _ => "[a resource of an unknown kind: left out]".to_owned(),
    }
}

/// Returns the words that stand for the file in the text.
fn attach(what: &str, data: &str, attachments: &mut Vec<Attachment>) -> String {
    let decoded = BASE64_STANDARD.decode(data).map_err(|_| "it is not valid base64");
    match decoded.and_then(|bytes| media::attachment(&bytes)) {
        Ok(_) if attachments.len() == MAX_ATTACHMENTS => {
            format!("[{what}: left out, as a result holds at most {MAX_ATTACHMENTS} files]")
        }
        Ok(attachment) => {
            attachments.push(attachment);
            format!("[{what}: attached]")
        }
        Err(why) => format!("[{what}: left out, as {why}]"),
    }
}
