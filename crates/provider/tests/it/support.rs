//! Streams to decode, and requests to look at.

use counsel_provider::catalogue::{Catalogue, ModelEntry};
use counsel_provider::{Cache, Decoder, Endpoint, Error, Event, Finish, Model, Opening, Request, Usage};
use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{Block, Meaning, ModelRef, Protocol, Tokens, ToolCall, ToolSpec};
use serde_json::{Value, json};

pub fn sse(events: impl IntoIterator<Item = Value>) -> String {
    let line =
        |event: Value| format!("data: {}\n\n", event.as_str().map_or(event.to_string(), str::to_owned));
    events.into_iter().map(line).collect()
}

#[derive(Debug, Default)]
pub struct Decoded {
    pub blocks: Vec<Block>,
    pub finish: Option<Finish>,
    pub usage: Option<Usage>,
    pub error: Option<Error>,
}

impl Decoded {
    pub fn meanings(&self) -> Vec<Meaning> {
        self.blocks.iter().map(|block| block.meaning.clone()).collect()
    }

    pub fn natives(&self) -> Vec<Value> {
        let native =
            |block: &Block| block.native.as_ref().map(|raw| serde_json::from_str(raw.get()).unwrap());
        self.blocks.iter().map(|block| native(block).unwrap_or_default()).collect()
    }

    pub fn tokens(&self) -> Tokens {
        self.usage.as_ref().unwrap().context()
    }

    /// The exchange as it replays on its own route.
    pub fn replay(&self) -> Vec<Message<'_>> {
        let mut results = Vec::new();
        let outputs = self.blocks.iter().filter_map(|block| {
            let native = block.native.as_deref();
            Some(match &block.meaning {
                Meaning::Text(text) => Output::Text { text: text.into(), native },
                Meaning::Reasoning(text) => Output::Reasoning { text, native: native? },
                Meaning::ToolCall(call) => {
                    results.push(result(&call.id));
                    Output::Call { id: (&call.id).into(), call, native }
                }
                Meaning::AdvisorCall { .. } | Meaning::Advice { .. } => Output::Advisor(native?),
                _ => Output::Opaque(native?),
            })
        });
        let response = Message::Assistant(outputs.collect());
        results.push(Input::Text("Go on".into()));
        vec![user("Hi"), response, Message::User(results)]
    }
}

pub fn decode(protocol: Protocol, stream: &str) -> Decoded {
    decode_chunks(protocol, [stream.as_bytes()])
}

/// Also checks what [`Event`] promises about order.
pub fn decode_chunks<'a>(protocol: Protocol, chunks: impl IntoIterator<Item = &'a [u8]>) -> Decoded {
    let mut decoder = Decoder::new(protocol, Cache::FiveMinutes);
    let mut events = Vec::new();
    let pushed = chunks.into_iter().try_for_each(|chunk| {
        events.extend(decoder.take());
        decoder.push(chunk)
    });
    let mut decoded = Decoded { error: pushed.and_then(|()| decoder.finish()).err(), ..Decoded::default() };
    let mut opened: Vec<(Opening, String)> = Vec::new();
    for event in events.into_iter().chain(decoder.take()) {
        assert!(decoded.finish.is_none(), "an event came after the end");
        match event {
            Event::Opened { index, kind } => {
                assert_eq!(index, opened.len());
                opened.push((kind, String::new()));
            }
            Event::Delta { index, text } => {
                assert!(index >= decoded.blocks.len() && !text.is_empty());
                opened[index].1 += &text;
            }
            Event::Block { index, block } => {
                assert_eq!(index, decoded.blocks.len());
                match (&block.meaning, &opened[index]) {
                    (Meaning::Text(text), (Opening::Text, streamed))
                    | (Meaning::Reasoning(text), (Opening::Reasoning, streamed)) => {
                        assert_eq!(text, streamed)
                    }
                    (Meaning::ToolCall(call), (Opening::ToolCall { id, .. }, _)) => assert_eq!(&call.id, id),
                    (_, (kind, _)) => assert!(matches!(kind, Opening::AdvisorCall { .. } | Opening::Other)),
                }
                decoded.blocks.push(block);
            }
            Event::Usage(usage) => decoded.usage = Some(usage),
            Event::End { finish, usage } => {
                assert_eq!(opened.len(), decoded.blocks.len());
                (decoded.finish, decoded.usage) = (Some(finish), usage);
            }
        }
    }
    assert!(decoded.finish.is_some() || decoded.error.is_some());
    decoded
}

pub fn call(id: &str, name: &str, input: Value) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), input, malformed: None }
}

pub fn user(text: &str) -> Message<'_> {
    Message::User(vec![Input::Text(text.into())])
}

pub fn result(id: &str) -> Input<'_> {
    Input::Result { id: id.into(), name: "bash", text: "ok".into(), is_error: false, attachments: &[] }
}

pub fn tool(name: &str) -> ToolSpec {
    ToolSpec {
        name: name.into(),
        description: "Does it".into(),
        parameters: json!({ "type": "object", "properties": {} }),
    }
}

/// From the bundled catalogue, or unknown.
pub fn model(name: &str) -> Model {
    let reference = ModelRef::parse(name).unwrap();
    let entry = Catalogue::default().model(&reference.provider, &reference.id).unwrap_or_default();
    ModelEntry::read(entry).unwrap().model(reference)
}

pub fn endpoint(provider: &str, protocol: Protocol) -> Endpoint {
    Endpoint::new(provider, protocol, "http://127.0.0.1/v1".parse().unwrap())
}

/// The body and the notices, once the scripted provider's rules have accepted the body.
pub fn encode(request: Request<'_>, protocol: Protocol) -> (Value, Vec<String>) {
    use counsel_testkit::rules;
    let encoded = request.encode(&endpoint(&request.model.reference.provider, protocol));
    let body: Value = serde_json::from_slice(&encoded.body).unwrap();
    let betas = encoded.betas.join(",");
    let mut refusals = match protocol {
        Protocol::Messages => rules::messages(
            &body,
            rules::Endpoint { version: "2023-06-01", betas: &betas, knows_advisor: true },
        ),
        Protocol::Chat => rules::chat(&body),
        Protocol::Responses => rules::responses(&body),
        Protocol::Gemini => rules::gemini(&body),
        Protocol::Converse => rules::converse(&body),
    };
    // The streams here are written by hand, and so are their signatures.
    refusals.retain(|refusal| !refusal.contains("Invalid `signature`"));
    assert_eq!(refusals, [""; 0], "{body}");
    (body, encoded.notices)
}

pub fn body(name: &str, protocol: Protocol, messages: &[Message<'_>]) -> Value {
    encode(Request { tools: &[tool("bash")], ..Request::new(&model(name), "Work.", messages) }, protocol).0
}
