//! Writes a Converse request.

use std::ops::Range;

use counsel_session::conversation::{Input, Message, Output};

use crate::claude::Claude;
use crate::content::{MOST_MARKS, Part, cache_marks, call_name, outputs, runs};
use crate::json::Json;
use crate::{Cache, Request};

pub(crate) fn open(json: &mut Json, request: &Request<'_>) {
    let mut writer = Writer::new(json, request, 0);
    writer.tools();
    writer.system();
    writer.json.next(r#""messages":["#);
}

/// `documents` counts on from the messages before.
pub(crate) fn write_messages(
    json: &mut Json,
    request: &Request<'_>,
    range: Range<usize>,
    documents: &mut usize,
) {
    let mut writer = Writer::new(json, request, *documents);
    let mut index = range.start;
    for run in runs(&request.messages[range]) {
        match run {
            [Message::User(inputs)] => writer.user(index, inputs),
            _ => writer.assistant(run),
        }
        index += run.len();
    }
    *documents = writer.documents;
}

struct Writer<'a> {
    json: &'a mut Json,
    request: &'a Request<'a>,
    is_claude: bool,
    /// Bedrock refuses calls and results in a request that offers no tools, so they then go as text.
    has_tools: bool,
    marks: Vec<(usize, usize)>,
    /// Each document needs a name of its own.
    documents: usize,
}

impl<'a> Writer<'a> {
    fn new(json: &'a mut Json, request: &'a Request<'a>, documents: usize) -> Self {
        let is_claude = Claude::parse(&request.model.wire_id).is_some();
        let marks = if is_claude { cache_marks(request) } else { Vec::new() };
        Self { json, request, is_claude, has_tools: !request.offered_tools().is_empty(), marks, documents }
    }

    fn tools(&mut self) {
        if !self.has_tools {
            return;
        }
        self.json.next(r#""toolConfig":{"tools":["#);
        for tool in self.request.offered_tools() {
            self.json.next(r#"{"toolSpec":{"#).member("name", &tool.name);
            if !tool.description.trim().is_empty() {
                self.json.member("description", &tool.description);
            }
            self.json.next(r#""inputSchema":{"json":"#).value(&tool.parameters).raw("}}}");
        }
        self.json.raw("]}");
    }

    fn system(&mut self) {
        if self.request.system.trim().is_empty() {
            return;
        }
        self.json.next(r#""system":["#);
        self.text(self.request.system);
        if (1..MOST_MARKS).contains(&self.marks.len()) {
            self.cache_point();
        }
        self.json.raw("]");
    }

    fn user(&mut self, index: usize, inputs: &'a [Input<'a>]) {
        self.json.next(r#"{"role":"user","content":["#);
        for input in inputs {
            self.result(input);
        }
        for (place, input) in inputs.iter().enumerate() {
            for part in Part::beside_results(input, self.request.model) {
                self.part(&part);
            }
            if self.marks.contains(&(index, place)) {
                self.cache_point();
            }
        }
        self.json.raw("]}");
    }

    fn result(&mut self, input: &Input<'_>) {
        let Input::Result { id, name, text, is_error, .. } = input else { return };
        if !self.has_tools {
            return self.text(&format!("[The result of {name}:]\n{text}"));
        }
        self.json.next(r#"{"toolResult":{"#).member("toolUseId", id).next(r#""content":["#);
        self.text(text);
        self.json.raw("]");
        // Most other models refuse a status.
        if *is_error && self.is_claude {
            self.json.member("status", "error");
        }
        self.json.raw("}}");
    }

    fn part(&mut self, part: &Part<'_>) {
        let file = match part {
            Part::Text(text) => return self.text(text),
            Part::Image(file) => {
                self.json.next(r#"{"image":{"#).member("format", file.mime.trim_start_matches("image/"));
                file
            }
            Part::Pdf(file) => {
                self.documents += 1;
                self.json
                    .next(r#"{"document":{"format":"pdf""#)
                    .member("name", &format!("document-{}", self.documents));
                file
            }
        };
        self.json.next(r#""source":{"bytes":"#).value(&file.data).raw("}}}");
    }

    fn assistant(&mut self, run: &'a [Message<'a>]) {
        self.json.next(r#"{"role":"assistant","content":["#);
        for output in run.iter().flat_map(outputs) {
            match output {
                Output::Text { text, .. } => self.text(text),
                Output::Reasoning { native, .. } if self.request.model.capabilities.reasoning => {
                    self.json.next(native.get());
                }
                Output::Call { id, call, .. } if self.has_tools => {
                    self.json
                        .next(r#"{"toolUse":{"#)
                        .member("toolUseId", id)
                        .member("name", &call_name(call));
                    self.json.member("input", &call.input).raw("}}");
                }
                Output::Call { call, .. } => {
                    self.text(&format!("[Called {} with {}]", call.name, call.input))
                }
                Output::Reasoning { .. } | Output::Advisor(_) | Output::Opaque(_) => {}
            }
        }
        self.json.raw("]}");
    }

    fn text(&mut self, text: &str) {
        self.json.next(r#"{"text":"#).value(text).raw("}");
    }

    fn cache_point(&mut self) {
        self.json.next(match self.request.cache {
            Cache::OneHour => r#"{"cachePoint":{"type":"default","ttl":"1h"}}"#,
            _ => r#"{"cachePoint":{"type":"default"}}"#,
        });
    }
}
