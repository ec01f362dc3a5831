//! Turns a server's result into what the model is told.

use base64::prelude::{BASE64_STANDARD, Engine};
use counsel_session::Attachment;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::json;

use crate::media;
use crate::{Output, ToolError, Toolbox};

const MAX_ATTACHMENTS: usize = 8;

pub fn output(result: CallToolResult, title: String, toolbox: &Toolbox) -> Result<Output, ToolError> {
    let mut attachments = Vec::new();
    let has_text = result.content.iter().any(|block| matches!(block, ContentBlock::Text(_)));
    let mut parts: Vec<String> =
        result.content.into_iter().map(|block| describe(block, &mut attachments)).collect();
    // A server that sends both is meant to repeat the structured result as text.
    parts.extend(result.structured_content.filter(|_| !has_text).map(|value| value.to_string()));
    let text = parts.join("\n\n");
    let bounded = toolbox.bound(if text.trim().is_empty() { "(no output)" } else { &text });
    if result.is_error == Some(true) {
        return Err(ToolError::Failed(bounded.text));
    }
    let metadata = json!({ "truncated": bounded.truncated });
    Ok(Output { text: bounded.text, title, metadata, attachments, ..Output::default() })
}

fn describe(block: ContentBlock, attachments: &mut Vec<Attachment>) -> String {
    let mut attach = |what: &str, data: &str| {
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
    };
    match block {
        ContentBlock::Text(content) => content.text,
        ContentBlock::Image(image) => attach(&image.mime_type, &image.data),
        ContentBlock::Audio(audio) => format!("[{}: left out]", audio.mime_type),
        ContentBlock::ResourceLink(link) => format!("[{}]({})", link.name, link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => format!("{uri}:\n{text}"),
            ResourceContents::BlobResourceContents { uri, blob, .. } => attach(&uri, &blob),
            _ => "[a resource of an unknown kind: left out]".to_owned(),
        },
        _ => "[content of an unknown kind: left out]".to_owned(),
    }
}
