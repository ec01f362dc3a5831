//! Turns a request into the bytes of its route's protocol.

use std::ops::Range;

use bytes::Bytes;
use counsel_session::conversation::{Bookmark, Message, Output, Route};
use counsel_session::{Log, Protocol};
use serde_json::Value;

use crate::content::outputs;
use crate::json::Json;
use crate::rewrite::OUTPUT_CAPS;
use crate::{
    Encoded, Endpoint, Model, Options, Quirks, Request, Vendor, chat, converse, gemini, messages, responses,
};

/// The most that any model is taken to write, where nothing says.
const UNKNOWN_LIMIT: u64 = 128_000;

/// Encodes one request after another, and keeps the bytes that the next one will repeat. It serves one log, and
/// requests that differ only in their messages.
#[derive(Default)]
pub struct Encoder {
    bookmark: Bookmark,
    /// The body of the latest request.
    body: Bytes,
    settled: Prefix,
}

/// The start of a body, up to the end of a message.
#[derive(Clone, Copy, Default)]
struct Prefix {
    length: usize,
    has_advice: bool,
    documents: usize,
}

impl Encoder {
    /// As [`Request::encode`], with the log's conversation on `route` as the request's messages.
    pub fn encode(
        &mut self,
        request: Request<'_>,
        log: &Log,
        route: Route<'_>,
        endpoint: &Endpoint,
    ) -> Encoded {
        let reading = self.bookmark.read_on(log, route);
        let request = Request { messages: &reading.messages, ..request };
        let earlier = std::mem::take(&mut self.body);
        let mut writer = if reading.continues {
            let json = Json::after(earlier, self.settled.length);
            Writer { json, request: &request, endpoint, written: self.settled }
        } else {
            drop(earlier);
            Writer::open(&request, endpoint)
        };
        writer.write(0..reading.settled);
        self.settled = writer.written;
        writer.write(reading.settled..reading.messages.len());
        let encoded = writer.finish();
        self.body = encoded.body.clone();
        encoded
    }
}

impl Request<'_> {
    /// Writes the request in the endpoint's protocol. `messages` must have been made for that route.
    pub fn encode(&self, endpoint: &Endpoint) -> Encoded {
        let mut writer = Writer::open(self, endpoint);
        writer.write(0..self.messages.len());
        writer.finish()
    }
}

/// In every protocol a body is an opening, a list of messages, and the parameters.
struct Writer<'a> {
    json: Json,
    request: &'a Request<'a>,
    endpoint: &'a Endpoint,
    written: Prefix,
}

impl<'a> Writer<'a> {
    fn open(request: &'a Request<'a>, endpoint: &'a Endpoint) -> Self {
        let mut json = Json::object(request.capacity());
        match endpoint.protocol {
            Protocol::Messages => messages::open(&mut json, request, endpoint.quirks),
            Protocol::Chat => chat::open(&mut json, request, endpoint.quirks),
            Protocol::Responses => responses::open(&mut json, request, endpoint.quirks),
            Protocol::Gemini => gemini::open(&mut json, request),
            Protocol::Converse => converse::open(&mut json, request),
        }
        Self { json, request, endpoint, written: Prefix::default() }
    }

    fn write(&mut self, range: Range<usize>) {
        let Self { json, request, endpoint, written } = self;
        let added = &request.messages[range.clone()];
        match endpoint.protocol {
            Protocol::Messages => {
                messages::write_messages(json, request, range);
                written.has_advice |= added.iter().any(has_advice);
            }
            Protocol::Chat => chat::write_messages(json, request, range, endpoint.quirks),
            Protocol::Responses => responses::write_messages(json, request, range, endpoint.quirks),
            Protocol::Gemini => gemini::write_messages(json, request, range),
            Protocol::Converse => converse::write_messages(json, request, range, &mut written.documents),
        }
        written.length = json.len();
    }

    fn finish(self) -> Encoded {
        let Self { mut json, request, endpoint, written } = self;
        json.raw("]");
        let (parameters, notices) = match endpoint.protocol {
            Protocol::Messages => messages::parameters(request),
            Protocol::Chat => chat::parameters(request, endpoint.quirks, json.len()),
            Protocol::Responses => responses::parameters(request, endpoint.quirks),
            Protocol::Gemini => gemini::parameters(request),
            Protocol::Converse => converse::parameters(request),
        };
        let involves_advisor =
            request.native_advisor.is_some() || (request.advice_blocks && written.has_advice);
        let mut betas = Vec::new();
        if endpoint.protocol == Protocol::Messages && involves_advisor {
            betas.push(messages::ADVISOR_BETA);
        }
        let tier = parameters.get("speed").or(parameters.get("service_tier")).and_then(Value::as_str);
        Encoded {
            body: json.finish(&parameters).into(),
            model: request.model.wire_id.clone(),
            betas,
            cache: request.cache,
            notices,
            most_output: most_output(request.model, endpoint.quirks, &parameters),
            tier: tier.map(str::to_owned),
        }
    }
}

fn has_advice(message: &Message<'_>) -> bool {
    outputs(message).iter().any(|output| matches!(output, Output::Advisor(_)))
}

/// The cap that is really sent. Where there is none, or thinking is outside it, only the model stops itself.
fn most_output(model: &Model, quirks: Quirks, parameters: &Options) -> u64 {
    let nested = [("generationConfig", "maxOutputTokens"), ("inferenceConfig", "maxTokens")];
    let nested = nested.into_iter().filter_map(|(section, name)| parameters.get(section)?.get(name));
    let caps = OUTPUT_CAPS.into_iter().filter_map(|name| parameters.get(name)).chain(nested);
    let limit = model.limits.output.or(model.limits.context).unwrap_or(UNKNOWN_LIMIT);
    let thinks_past_cap = quirks.vendor == Vendor::Xai || model.wire_id.contains("grok-");
    match caps.filter_map(Value::as_u64).max() {
        Some(cap) if thinks_past_cap => cap.max(limit),
        Some(cap) => cap,
        None => limit,
    }
}
