//! Writes a Chat Completions request.

use std::borrow::Cow;
use std::ops::Range;

use counsel_session::ToolCall;
use counsel_session::conversation::{Input, Message, Output};
use indexmap::IndexMap;
use serde_json::json;
use serde_json::value::RawValue;

use super::decode::THINKING_PART;
use crate::claude::Claude;
use crate::content::{MOST_MARKS, Part, cache_marks, call_name, data_url, outputs, pdf_name, runs};
use crate::json::Json;
use crate::{Quirks, Request, Vendor};

/// Gemini takes this in place of a signature on a call that another model made.
const UNSIGNED: &str = r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;
/// Mistral refuses a user message straight after a tool's.
const BRIDGE: &str = r#"{"role":"assistant","content":"I have the results."}"#;

/// Members of an assistant message or of a call, as the provider sent them.
type Members<'a> = IndexMap<Cow<'a, str>, &'a RawValue>;

pub(crate) fn open(json: &mut Json, request: &Request<'_>, quirks: Quirks) {
    json.member("model", &request.model.wire_id).member("stream", &true);
    let mut writer = Writer::new(json, request, quirks);
    writer.tools();
    writer.json.next(r#""messages":["#);
    writer.system();
}

pub(crate) fn write_messages(json: &mut Json, request: &Request<'_>, range: Range<usize>, quirks: Quirks) {
    let mut writer = Writer::new(json, request, quirks);
    let mut index = range.start;
    for run in runs(&request.messages[range]) {
        match run {
            [Message::User(inputs)] => writer.user(index, inputs),
            _ => writer.assistant(run),
        }
        index += run.len();
    }
}

struct Writer<'a> {
    json: &'a mut Json,
    request: &'a Request<'a>,
    quirks: Quirks,
    marks: Vec<(usize, usize)>,
}

impl<'a> Writer<'a> {
    fn new(json: &'a mut Json, request: &'a Request<'a>, quirks: Quirks) -> Self {
        // OpenRouter passes marks on to Anthropic. Other vendors cache without them.
        let takes_marks =
            quirks.vendor == Vendor::OpenRouter && Claude::parse(&request.model.wire_id).is_some();
        let marks = if takes_marks { cache_marks(request) } else { Vec::new() };
        Self { json, request, quirks, marks }
    }

    fn tools(&mut self) {
        if self.request.offered_tools().is_empty() {
            return;
        }
        self.json.next(r#""tools":["#);
        for tool in self.request.offered_tools() {
            self.json.next(r#"{"type":"function","function":{"#).member("name", &tool.name);
            self.json
                .member("description", &tool.description)
                .member("parameters", &tool.parameters)
                .raw("}}");
        }
        self.json.raw("]");
    }

    fn system(&mut self) {
        let system = self.request.system;
        if !system.trim().is_empty() {
            self.json
                .next("{")
                .member("role", if self.quirks.developer_role { "developer" } else { "system" });
            self.content(&[(Part::Text(system.into()), (1..MOST_MARKS).contains(&self.marks.len()))]);
        }
    }

    fn user(&mut self, index: usize, inputs: &'a [Input<'a>]) {
        let mut parts = Vec::new();
        for (place, input) in inputs.iter().enumerate() {
            let mut marked = self.marks.contains(&(index, place));
            if let Input::Result { id, text, .. } = input {
                self.json.next(r#"{"role":"tool""#).member("tool_call_id", &call_id(id, self.quirks));
                self.content(&[(Part::Text(text.as_ref().into()), std::mem::take(&mut marked))]);
            }
            parts.extend(
                Part::beside_results(input, self.request.model).into_iter().map(|part| (part, marked)),
            );
        }
        if parts.is_empty() {
            return;
        }
        if self.quirks.vendor == Vendor::Mistral && matches!(inputs.first(), Some(Input::Result { .. })) {
            self.json.next(BRIDGE);
        }
        self.json.next(r#"{"role":"user""#);
        self.content(&parts);
    }

    /// Ends a message. Text alone goes as one string, which every server takes.
    fn content(&mut self, parts: &[(Part<'_>, bool)]) {
        self.json.next(r#""content":"#);
        if let [(Part::Text(text), false)] = parts {
            self.json.value(text).raw("}");
            return;
        }
        let texts = parts.iter().map(|(part, _)| match part {
            Part::Text(text) if self.marks.is_empty() => Some(text.as_ref()),
            _ => None,
        });
        if let Some(texts) = texts.collect::<Option<Vec<_>>>() {
            self.json.value(&texts.join("\n\n")).raw("}");
            return;
        }
        self.json.raw("[");
        for (part, marked) in parts {
            self.open_part(part);
            if let Some(control) = self.request.cache.control().filter(|_| *marked) {
                self.json.next(control);
            }
            self.json.raw("}");
        }
        self.json.raw("]}");
    }

    fn open_part(&mut self, part: &Part<'_>) {
        let json = &mut self.json;
        match (part, self.quirks.vendor) {
            (Part::Text(text), _) => json.next(r#"{"type":"text","text":"#).value(text),
            (Part::Image(file), _) | (Part::Pdf(file), Vendor::Gemini) => {
                json.next(r#"{"type":"image_url","image_url":{"url":"#).value(&data_url(file)).raw("}")
            }
            (Part::Pdf(file), Vendor::Mistral) => {
                json.next(r#"{"type":"document_url","document_url":"#).value(&data_url(file))
            }
            (Part::Pdf(file), _) => {
                json.next(r#"{"type":"file","file":{"#).member("filename", pdf_name(file));
                json.member("file_data", &data_url(file)).raw("}")
            }
        };
    }

    fn assistant(&mut self, run: &'a [Message<'a>]) {
        let mut turn = Turn::default();
        for output in run.iter().flat_map(outputs) {
            turn.add(output);
        }
        let content = (!turn.texts.is_empty() || turn.calls.is_empty()).then(|| turn.texts.join("\n\n"));
        self.json.next(r#"{"role":"assistant""#);
        let model = self.request.model;
        let may_think = model.capabilities.reasoning || model.family.is_none();
        if turn.members.shift_remove(THINKING_PART).is_some() && may_think {
            let thinking = [json!({ "type": "text", "text": turn.reasoning.concat() })];
            let mut parts = vec![json!({ "type": "thinking", "thinking": thinking })];
            parts.extend(turn.texts.iter().map(|text| json!({ "type": "text", "text": text })));
            self.json.member("content", &parts);
        } else {
            self.json.member("content", &content);
        }
        let demanded = (self.quirks.vendor == Vendor::DeepSeek).then_some("reasoning_content");
        let demanded = self.request.model.reasoning_field.as_deref().or(demanded);
        let said =
            ["reasoning_content", "reasoning"].map(|field| turn.members.shift_remove(field).map(|_| field));
        if let Some(field) = demanded.or(said.into_iter().flatten().next()) {
            self.json.member(field, &turn.reasoning.concat());
        }
        for (name, value) in &turn.members {
            self.json.member(name, value);
        }
        if !turn.calls.is_empty() {
            self.calls(&turn);
        }
        self.json.raw("}");
    }

    fn calls(&mut self, turn: &Turn<'_>) {
        let mut signs =
            self.quirks.vendor == Vendor::Gemini || self.request.model.wire_id.starts_with("gemini");
        self.json.next(r#""tool_calls":["#);
        for (id, call, extra) in &turn.calls {
            self.json.next("{").member("id", &call_id(id, self.quirks));
            self.json.next(r#""type":"function","function":{"#).member("name", &call_name(call));
            self.json.member("arguments", &call.input.to_string()).raw("}");
            for (name, value) in extra {
                self.json.member(name, value);
            }
            // Gemini looks for the signature on the first call, even if it sent it on the message.
            if std::mem::take(&mut signs) && !extra.contains_key("extra_content") {
                let signature =
                    turn.members.get("extra_content").map_or(UNSIGNED, |signature| signature.get());
                self.json.next(r#""extra_content":"#).raw(signature);
            }
            self.json.raw("}");
        }
        self.json.raw("]");
    }
}

/// Blocks, sorted into the fields of one assistant message.
#[derive(Default)]
struct Turn<'a> {
    texts: Vec<&'a str>,
    reasoning: Vec<&'a str>,
    members: Members<'a>,
    calls: Vec<(&'a str, &'a ToolCall, Members<'a>)>,
}

impl<'a> Turn<'a> {
    fn add(&mut self, output: &'a Output<'a>) {
        let members = |native: Option<&'a RawValue>| -> Members<'a> {
            native.and_then(|native| serde_json::from_str(native.get()).ok()).unwrap_or_default()
        };
        match output {
            Output::Text { text, native } => {
                self.texts.push(text);
                self.members.extend(members(*native));
            }
            Output::Reasoning { text, native } => {
                self.reasoning.push(text);
                self.members.extend(members(Some(native)));
            }
            Output::Call { id, call, native } => {
                self.members.extend(members(*native));
                self.calls.push((id, call, members(self.members.shift_remove("call"))));
            }
            Output::Advisor(_) | Output::Opaque(_) => {}
        }
    }
}

/// Mistral takes exactly nine letters and digits. Any other id is hashed to that, the same way each time.
fn call_id(id: &str, quirks: Quirks) -> Cow<'_, str> {
    const LENGTH: usize = 9;
    if quirks.vendor != Vendor::Mistral
        || (id.len() == LENGTH && id.bytes().all(|it| it.is_ascii_alphanumeric()))
    {
        return id.into();
    }
    let fnv = id
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, it| (hash ^ u64::from(it)).wrapping_mul(0x100_0000_01b3));
    let digits = std::iter::successors(Some(fnv), |rest| Some(rest / 36));
    digits.filter_map(|rest| char::from_digit((rest % 36) as u32, 36)).take(LENGTH).collect()
}
