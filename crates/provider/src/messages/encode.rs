//! Writes a Messages request.

use std::ops::Range;

use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{Attachment, NativeAdvisor};
use serde_json::json;

use crate::claude::Claude;
use crate::content::{MOST_MARKS, Part, cache_marks, call_name};
use crate::json::Json;
use crate::rewrite::EAGER_INPUT;
use crate::{Model, Quirks, Request, Vendor};

const VERTEX_VERSION: &str = "vertex-2023-10-16";

pub(crate) fn open(json: &mut Json, request: &Request<'_>, quirks: Quirks) {
    if quirks.vendor == Vendor::VertexClaude {
        json.member("anthropic_version", VERTEX_VERSION);
    } else {
        json.member("model", &request.model.wire_id);
    }
    json.member("stream", &true);
    tools(json, request);
    if !request.system.trim().is_empty() {
        json.next(r#""system":[{"type":"text","text":"#).value(request.system);
        close(json, request, cache_marks(request).len() < MOST_MARKS);
        json.raw("]");
    }
    json.next(r#""messages":["#);
}

pub(crate) fn write_messages(json: &mut Json, request: &Request<'_>, range: Range<usize>) {
    let marks = cache_marks(request);
    for index in range {
        match &request.messages[index] {
            Message::User(inputs) => {
                json.next(r#"{"role":"user","content":["#);
                for (place, input) in inputs.iter().enumerate() {
                    open_input(json, input, request.model);
                    close(json, request, marks.contains(&(index, place)));
                }
            }
            Message::Assistant(outputs) => {
                json.next(r#"{"role":"assistant","content":["#);
                for (place, block) in outputs.iter().enumerate() {
                    output(json, block, (index + 1, place + 1) == (request.messages.len(), outputs.len()));
                }
            }
        }
        json.raw("]}");
    }
}

fn close(json: &mut Json, request: &Request<'_>, marked: bool) {
    if let Some(control) = request.cache.control().filter(|_| marked) {
        json.next(control);
    }
    json.raw("}");
}

fn tools(json: &mut Json, request: &Request<'_>) {
    if request.offered_tools().is_empty() && request.native_advisor.is_none() {
        return;
    }
    let is_claude = Claude::parse(&request.model.wire_id).is_some();
    json.next(r#""tools":["#);
    for tool in request.offered_tools() {
        json.next("{").member("name", &tool.name).member("description", &tool.description);
        json.member("input_schema", &tool.parameters);
        // Anthropic would hold a long argument back, and the silence would pass for a stall.
        if is_claude {
            json.member(EAGER_INPUT, &true);
        }
        json.raw("}");
    }
    if let Some(NativeAdvisor { model, max_uses, max_tokens, caching }) = request.native_advisor {
        json.next(r#"{"type":"advisor_20260301","name":"advisor""#);
        json.member("model", model).member("max_uses", max_uses).member("max_tokens", max_tokens);
        if let Some(ttl) = caching {
            json.member("caching", &json!({ "type": "ephemeral", "ttl": ttl }));
        }
        json.raw("}");
    }
    json.raw("]");
}

/// Leaves the block open for a cache mark.
fn open_input(json: &mut Json, input: &Input<'_>, model: &Model) {
    match input {
        Input::Text(text) => open_part(json, &Part::Text(text.as_ref().into())),
        Input::Media(attachment) => open_part(json, &Part::media(attachment, model)),
        Input::Result { id, text, is_error, attachments, .. } => {
            json.next(r#"{"type":"tool_result","tool_use_id":"#).value(id).raw(r#","content":"#);
            if attachments.is_empty() {
                json.value(text);
            } else {
                json.raw("[");
                let media = attachments.iter().map(|attachment| Part::media(attachment, model));
                for part in [Part::Text(text.as_ref().into())].into_iter().chain(media) {
                    open_part(json, &part);
                    json.raw("}");
                }
                json.raw("]");
            }
            if *is_error {
                json.next(r#""is_error":true"#);
            }
        }
    }
}

fn open_part(json: &mut Json, part: &Part<'_>) {
    let mut media = |kind: &str, attachment: &Attachment| {
        json.next("{").member("type", kind).next(r#""source":{"type":"base64""#);
        json.member("media_type", &attachment.mime).member("data", &attachment.data).raw("}");
    };
    match part {
        Part::Image(attachment) => media("image", attachment),
        Part::Pdf(attachment) => media("document", attachment),
        Part::Text(text) => {
            json.next(r#"{"type":"text","text":"#).value(text);
        }
    }
}

/// A paused response is resumed as the request's last message, which may not end in white space.
fn output(json: &mut Json, output: &Output<'_>, ends_request: bool) {
    match output {
        Output::Text { native: Some(native), .. } if !ends_request => json.next(native.get()),
        Output::Text { text, .. } => {
            let text = if ends_request { text.trim_end() } else { text };
            json.next(r#"{"type":"text","text":"#).value(text).raw("}")
        }
        Output::Call { native: Some(native), .. }
        | Output::Reasoning { native, .. }
        | Output::Advisor(native)
        | Output::Opaque(native) => json.next(native.get()),
        Output::Call { id, call, native: None } => {
            json.next(r#"{"type":"tool_use""#).member("id", id).member("name", &call_name(call));
            json.member("input", &call.input).raw("}")
        }
    };
}
