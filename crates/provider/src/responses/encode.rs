//! Writes a Responses request.

use std::ops::Range;

use counsel_session::conversation::{Input, Message, Output};
use serde_json::value::RawValue;

use crate::content::{Part, call_name, data_url, pdf_name};
use crate::json::Json;
use crate::{Model, Quirks, Request, Vendor};

/// A ChatGPT plan takes functions only in a group.
const NAMESPACE: &str = "counsel";

pub(crate) fn open(json: &mut Json, request: &Request<'_>, quirks: Quirks) {
    json.member("model", &request.model.wire_id).member("stream", &true);
    let is_grouped = quirks.vendor == Vendor::ChatGpt;
    if !request.offered_tools().is_empty() {
        json.next(r#""tools":["#);
        if is_grouped {
            json.next(r#"{"type":"namespace""#).member("name", NAMESPACE);
            json.member("description", "Tools for working on the user's project.").next(r#""tools":["#);
        }
        for tool in request.offered_tools() {
            json.next(r#"{"type":"function""#)
                .member("name", &tool.name)
                .member("description", &tool.description);
            json.member("parameters", &tool.parameters).member("strict", &false).raw("}");
        }
        json.raw(if is_grouped { "]}]" } else { "]" });
    }
    if !request.system.trim().is_empty() {
        json.member("instructions", request.system);
    }
    json.next(r#""input":["#);
}

pub(crate) fn write_messages(json: &mut Json, request: &Request<'_>, range: Range<usize>, quirks: Quirks) {
    for message in &request.messages[range] {
        match message {
            Message::User(inputs) => user(json, inputs, request.model),
            Message::Assistant(outputs) => assistant(json, outputs, quirks.vendor == Vendor::ChatGpt),
        }
    }
}

fn user(json: &mut Json, inputs: &[Input<'_>], model: &Model) {
    for input in inputs {
        if let Input::Result { id, text, .. } = input {
            json.next(r#"{"type":"function_call_output","call_id":"#)
                .value(id)
                .member("output", text)
                .raw("}");
        }
    }
    let mut parts = inputs.iter().flat_map(|input| Part::beside_results(input, model)).peekable();
    if parts.peek().is_none() {
        return;
    }
    json.next(r#"{"role":"user","content":["#);
    for part in parts {
        match part {
            Part::Text(text) => json.next(r#"{"type":"input_text","text":"#).value(&text),
            Part::Image(file) => json.next(r#"{"type":"input_image","image_url":"#).value(&data_url(file)),
            Part::Pdf(file) => {
                json.next(r#"{"type":"input_file""#).member("filename", pdf_name(file));
                json.member("file_data", &data_url(file))
            }
        };
        json.raw("}");
    }
    json.raw("]}");
}

/// The server checks that a response's items come back together, so they go either all as they came, or
/// all without their ids and reasoning.
fn assistant(json: &mut Json, outputs: &[Output<'_>], is_grouped: bool) {
    let intact = outputs.iter().all(|output| native(output).is_some());
    for output in outputs {
        match (native(output).filter(|_| intact), output) {
            (Some(item), _) => json.next(item.get()),
            (None, Output::Text { text, .. }) => {
                json.next(r#"{"type":"message","role":"assistant","content":[{"type":"output_text","text":"#);
                json.value(text).raw("}]}")
            }
            (None, Output::Call { id, call, .. }) => {
                json.next(r#"{"type":"function_call""#)
                    .member("call_id", id)
                    .member("name", &call_name(call));
                if is_grouped {
                    json.member("namespace", NAMESPACE);
                }
                json.member("arguments", &call.input.to_string()).raw("}")
            }
            (None, _) => continue,
        };
    }
}

fn native<'a>(output: &Output<'a>) -> Option<&'a RawValue> {
    match *output {
        Output::Text { native, .. } | Output::Call { native, .. } => native,
        Output::Reasoning { native, .. } | Output::Advisor(native) | Output::Opaque(native) => Some(native),
    }
}
