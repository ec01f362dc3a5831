//! Writes a Gemini request.

use std::ops::Range;

use counsel_session::conversation::{Input, Message, Output};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::decode::SIGNATURE;
use crate::content::{Part, call_name, fit_name, outputs, runs};
use crate::json::Json;
use crate::{Model, Request};

/// Gemini takes this in place of a signature on a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(crate) fn open(json: &mut Json, request: &Request<'_>) {
    if !request.offered_tools().is_empty() {
        json.next(r#""tools":[{"functionDeclarations":["#);
        for tool in request.offered_tools() {
            json.next("{").member("name", &tool.name).member("description", &tool.description);
            json.member("parametersJsonSchema", &tool.parameters).raw("}");
        }
        json.raw("]}]");
    }
    if !request.system.trim().is_empty() {
        json.next(r#""systemInstruction":{"parts":[{"text":"#).value(request.system).raw("}]}");
    }
    json.next(r#""contents":["#);
}

pub(crate) fn write_messages(json: &mut Json, request: &Request<'_>, range: Range<usize>) {
    let mut own_ids = Vec::new();
    for run in runs(&request.messages[range]) {
        match run {
            [Message::User(inputs)] => {
                results(json, inputs, &own_ids);
                user(json, inputs, request.model);
            }
            _ => own_ids = model(json, run),
        }
    }
}

/// Results stand alone in their turn, in the order of their calls. One has an id only if Gemini gave its call one.
fn results(json: &mut Json, inputs: &[Input<'_>], own_ids: &[&str]) {
    if !matches!(inputs.first(), Some(Input::Result { .. })) {
        return;
    }
    json.next(r#"{"role":"user","parts":["#);
    for input in inputs {
        let Input::Result { id, name, text, is_error, .. } = input else { continue };
        json.next(r#"{"functionResponse":{"#);
        if own_ids.contains(&id.as_ref()) {
            json.member("id", id);
        }
        json.member("name", &fit_name(name)).next(r#""response":{"#);
        json.member(if *is_error { "error" } else { "output" }, text).raw("}}}");
    }
    json.raw("]}");
}

fn user(json: &mut Json, inputs: &[Input<'_>], model: &Model) {
    let parts: Vec<_> = inputs.iter().flat_map(|input| Part::beside_results(input, model)).collect();
    if parts.is_empty() {
        return;
    }
    json.next(r#"{"role":"user","parts":["#);
    for part in parts {
        match part {
            Part::Text(text) => json.next(r#"{"text":"#).value(&text).raw("}"),
            Part::Image(file) | Part::Pdf(file) => json
                .next(r#"{"inlineData":{"#)
                .member("mimeType", &file.mime)
                .member("data", &file.data)
                .raw("}}"),
        };
    }
    json.raw("]}");
}

/// Gives the ids that Gemini itself gave to the calls.
fn model<'a>(json: &mut Json, run: &'a [Message<'a>]) -> Vec<&'a str> {
    let mut own_ids = Vec::new();
    let mut is_first_call = true;
    json.next(r#"{"role":"model","parts":["#);
    for output in run.iter().flat_map(outputs) {
        match output {
            Output::Text { text, native: None } => {
                json.next(r#"{"text":"#).value(text).raw("}");
            }
            Output::Text { native: Some(native), .. }
            | Output::Reasoning { native, .. }
            | Output::Opaque(native) => {
                for part in parts(native) {
                    json.next("").value(&part);
                }
            }
            Output::Call { id, call, native } => {
                let own = native
                    .and_then(|native| parts(native).pop())
                    .filter(|part| part["functionCall"].is_object());
                let mut part = own.unwrap_or_else(|| json!({ "functionCall": { "args": call.input } }));
                part["functionCall"]["name"] = call_name(call).into();
                if part["functionCall"]["id"] == id.as_ref() {
                    own_ids.push(id.as_ref());
                }
                if std::mem::take(&mut is_first_call) && part.get(SIGNATURE).is_none() {
                    part[SIGNATURE] = UNSIGNED.into();
                }
                json.next("").value(&part);
            }
            Output::Advisor(_) => {}
        }
    }
    json.raw("]}");
    own_ids
}

fn parts(native: &RawValue) -> Vec<Value> {
    serde_json::from_str(native.get()).unwrap_or_default()
}
