//! Reads a Messages response. Blocks and fields that counsel does not know are kept as they came.

use counsel_session::{Advice, Block, Failure, FailureKind, Meaning, Stop};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::usage::Account;
use crate::blocks::{Blocks, call_id, is_malformed};
use crate::dialogue::{Dialogue, ended_early, garbage, parse, parse_event};
use crate::{Cache, Error, Finish, Opening, refusal};

const EVENTS: &[&str] =
    &["message_start", "content_block_start", "content_block_delta", "content_block_stop", "message_delta"];

#[derive(Deserialize)]
struct Frame<'a> {
    r#type: Option<&'a str>,
    #[serde(default)]
    index: u64,
    #[serde(borrow)]
    content_block: Option<&'a RawValue>,
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    usage: Option<Box<Account>>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(alias = "thinking")]
    text: Option<String>,
    partial_json: Option<String>,
    signature: Option<String>,
    #[serde(borrow)]
    citation: Option<&'a RawValue>,
    stop_reason: Option<String>,
    stop_details: Option<StopDetails>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<Vec<&'a RawValue>>,
    stop_reason: Option<String>,
    stop_details: Option<StopDetails>,
    usage: Option<Account>,
}

#[derive(Deserialize)]
struct StopDetails {
    category: Option<String>,
    explanation: Option<String>,
}

#[derive(Default, Deserialize)]
struct Answer {
    text: Option<String>,
    error_code: Option<String>,
}

pub(crate) struct Reader {
    cache: Cache,
    open: Vec<Open>,
    account: Option<Account>,
    /// The closing account has come.
    settled: bool,
    finish: Option<Finish>,
}

impl Dialogue for Reader {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error> {
        if let Some((index, text)) = usual_text_delta(data) {
            return self.block(index)?.say(&text, blocks);
        }
        let Some(frame) = parse_event::<Frame>(data, EVENTS)? else { return Ok(()) };
        match frame.r#type.unwrap_or(if frame.error.is_some() { "error" } else { "" }) {
            "content_block_delta" => {
                let delta = frame.delta.ok_or_else(|| garbage("a delta without its block"))?;
                self.block(frame.index)?.extend(delta, blocks)?;
            }
            "content_block_start" => {
                let block = frame.content_block.ok_or_else(|| garbage("a block without content"))?;
                self.open.push(Open::new(frame.index, block, blocks)?);
            }
            "content_block_stop" => {
                if let Some(place) = self.open.iter().rposition(|open| open.wire_index == frame.index) {
                    self.open.remove(place).close(blocks)?;
                }
            }
            "message_start" => {
                self.start(parse(frame.message.map_or("{}", RawValue::get))?, blocks)?;
                self.report(blocks);
            }
            "message_delta" => {
                if let Some(delta) = frame.delta {
                    self.stop(delta.stop_reason, delta.stop_details);
                }
                if let Some(account) = frame.usage {
                    self.settled = account.has_output();
                    self.account = Some(self.account.take().unwrap_or_default().updated(*account));
                    self.report(blocks);
                }
            }
            "message_stop" => self.end(blocks)?,
            "error" => return Err(refusal::in_stream(data)),
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, blocks: &mut Blocks) -> Result<(), Error> {
        self.start(parse(body)?, blocks)?;
        if self.finish.is_none() {
            return Err(garbage("it is no Anthropic message"));
        }
        self.settled = true;
        self.end(blocks)
    }
}

impl Reader {
    pub fn new(cache: Cache) -> Self {
        Self { cache, open: Vec::new(), account: None, settled: false, finish: None }
    }

    fn block(&mut self, wire_index: u64) -> Result<&mut Open, Error> {
        let open = self.open.iter_mut().rfind(|open| open.wire_index == wire_index);
        open.ok_or_else(|| garbage("a delta without its block"))
    }

    fn start(&mut self, message: Message<'_>, blocks: &mut Blocks) -> Result<(), Error> {
        for block in message.content.into_iter().flatten() {
            Open::new(0, block, blocks)?.close(blocks)?;
        }
        self.stop(message.stop_reason, message.stop_details);
        self.account = message.usage;
        Ok(())
    }

    fn report(&self, blocks: &mut Blocks) {
        if let Some(account) = &self.account {
            blocks.usage(account.usage(self.cache, self.settled));
        }
    }

    fn stop(&mut self, reason: Option<String>, details: Option<StopDetails>) {
        let Some(reason) = reason else { return };
        self.finish = Some(match reason.as_str() {
            "end_turn" | "stop_sequence" => Finish::Stopped(Stop::Done),
            "tool_use" => Finish::Stopped(Stop::ToolCalls),
            "pause_turn" => Finish::Stopped(Stop::Pause),
            "max_tokens" => Finish::Stopped(Stop::Length),
            "model_context_window_exceeded" => Finish::Stopped(Stop::ContextFull),
            "refusal" => Finish::refused(details.and_then(|it| it.explanation.or(it.category)).as_deref()),
            "schema_enforcement_failed" => Finish::Discarded(Failure::new(
                FailureKind::Api,
                "The model's output broke its schema and was discarded. Send the prompt again.",
            )),
            _ => Finish::Stopped(Stop::Other(reason)),
        });
    }

    fn end(&mut self, blocks: &mut Blocks) -> Result<(), Error> {
        let finish = self.finish.take().ok_or_else(ended_early)?;
        for open in self.open.drain(..) {
            open.close(blocks)?;
        }
        blocks.end(finish, self.account.as_ref().map(|account| account.usage(self.cache, self.settled)));
        Ok(())
    }
}

/// Nearly every event is a piece of text, written just so. This finds its block and its text without parsing the rest.
fn usual_text_delta(data: &str) -> Option<(u64, String)> {
    let (index, rest) = data.strip_prefix(r#"{"type":"content_block_delta","index":"#)?.split_once(',')?;
    let rest = rest.strip_prefix(r#""delta":{"type":"text_delta","text":"#)?;
    // Anthropic pads an event with spaces.
    let text = rest.strip_suffix('}')?.trim_ascii_end().strip_suffix('}')?;
    Some((index.parse().ok()?, serde_json::from_str(text).ok()?))
}

/// A block between its start and its stop.
struct Open {
    wire_index: u64,
    index: usize,
    kind: Opening,
    fields: IndexMap<String, Box<RawValue>>,
    text: String,
    signature: String,
    arguments: String,
    citations: Vec<Box<RawValue>>,
}

impl Open {
    fn new(wire_index: u64, start: &RawValue, blocks: &mut Blocks) -> Result<Self, Error> {
        blocks.hold_json(start.get())?;
        let fields = parse(start.get())?;
        let (text, signature, arguments, citations) = Default::default();
        let mut open = Self {
            wire_index,
            index: 0,
            kind: Opening::Other,
            fields,
            text,
            signature,
            arguments,
            citations,
        };
        let name = open.string("name").unwrap_or_default();
        open.kind = match open.string("type").ok_or_else(|| garbage("a block without a type"))?.as_str() {
            "text" => Opening::Text,
            "thinking" | "redacted_thinking" => Opening::Reasoning,
            "tool_use" => Opening::ToolCall { id: call_id(open.string("id")), name },
            "server_tool_use" if name == "advisor" => {
                Opening::AdvisorCall { id: open.string("id").unwrap_or_default() }
            }
            _ => Opening::Other,
        };
        open.index = blocks.open(open.kind.clone())?;
        if let Some(text) = open.string("text").or_else(|| open.string("thinking")) {
            open.say(&text, blocks)?;
        }
        Ok(open)
    }

    fn field<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Option<T> {
        serde_json::from_str(self.fields.get(name)?.get()).ok()
    }

    fn string(&self, name: &str) -> Option<String> {
        self.field(name)
    }

    fn set(&mut self, name: &str, value: Box<RawValue>) {
        self.fields.insert(name.to_owned(), value);
    }

    fn say(&mut self, text: &str, blocks: &mut Blocks) -> Result<(), Error> {
        match self.kind {
            Opening::Text | Opening::Reasoning => blocks.extend(self.index, &mut self.text, text),
            _ => Ok(()),
        }
    }

    fn extend(&mut self, delta: Delta<'_>, blocks: &mut Blocks) -> Result<(), Error> {
        for (whole, more) in
            [(&mut self.arguments, delta.partial_json), (&mut self.signature, delta.signature)]
        {
            if let Some(more) = more {
                blocks.hold(more.len())?;
                whole.push_str(&more);
            }
        }
        if let Some(citation) = delta.citation {
            blocks.hold_json(citation.get())?;
            self.citations.push(citation.to_owned());
        }
        self.say(&delta.text.unwrap_or_default(), blocks)
    }

    fn close(mut self, blocks: &mut Blocks) -> Result<(), Error> {
        self.gather().map_err(garbage)?;
        let is_bare_text = self.kind == Opening::Text && self.fields.len() <= 2;
        let meaning = self.meaning(blocks)?;
        // The encoder writes these two from their meaning.
        let native = (!is_bare_text && !is_malformed(&meaning)).then(|| to_raw_value(&self.fields));
        blocks.close(self.index, Block { meaning, native: native.transpose().map_err(garbage)? });
        Ok(())
    }

    /// Puts what the deltas brought into the block's fields.
    fn gather(&mut self) -> serde_json::Result<()> {
        match self.string("type").as_deref() {
            Some(name @ ("text" | "thinking")) => self.set(name, to_raw_value(&self.text)?),
            Some("tool_use") if !self.fields.contains_key("input") => self.set("input", parse_raw("{}")?),
            _ => {}
        }
        if let Opening::ToolCall { id, .. } = &self.kind {
            self.set("id", to_raw_value(id)?);
        }
        if !self.signature.is_empty() {
            self.set("signature", to_raw_value(&self.signature)?);
        }
        if !self.citations.is_empty() {
            self.set("citations", to_raw_value(&self.citations)?);
        }
        if let Ok(input) = parse_raw(&self.arguments) {
            self.set("input", input);
        }
        Ok(())
    }

    fn meaning(&mut self, blocks: &mut Blocks) -> Result<Meaning, Error> {
        Ok(match self.kind.clone() {
            Opening::Text => Meaning::Text(std::mem::take(&mut self.text)),
            Opening::Reasoning => Meaning::Reasoning(std::mem::take(&mut self.text)),
            Opening::ToolCall { id, name } => {
                let whole = self.fields.get("input").filter(|_| self.arguments.trim().is_empty());
                Meaning::ToolCall(blocks.call(
                    id,
                    name,
                    whole.map_or(&self.arguments, |input| input.get()),
                )?)
            }
            Opening::AdvisorCall { id } => Meaning::AdvisorCall { id },
            Opening::Other => {
                match (self.string("type").as_deref(), self.string("id"), self.string("tool_use_id")) {
                    (Some("advisor_tool_result"), _, Some(id)) => {
                        Meaning::Advice { id, advice: self.advice() }
                    }
                    (_, _, Some(id)) => Meaning::ServerResult { id },
                    (Some(kind), Some(id), _) if kind.ends_with("_tool_use") => Meaning::ServerCall { id },
                    _ => Meaning::Unknown,
                }
            }
        })
    }

    fn advice(&self) -> Advice {
        match self.field("content").unwrap_or_default() {
            Answer { error_code: Some(code), .. } => Advice::Error(code),
            Answer { text: Some(text), .. } => Advice::Readable(text),
            _ => Advice::Encrypted,
        }
    }
}

fn parse_raw(json: &str) -> serde_json::Result<Box<RawValue>> {
    serde_json::from_str(json)
}

#[cfg(test)]
mod tests {
    use super::usual_text_delta;

    #[test]
    fn only_a_delta_with_nothing_but_text_is_read_the_short_way() {
        let read = |rest: &str| {
            let opening = r#"{"type":"content_block_delta","index":2,"delta":{"type":"text_delta","text":"#;
            usual_text_delta(&format!("{opening}{rest}"))
        };
        assert_eq!(read(r#""a}},\n"}   }"#), Some((2, "a}},\n".to_owned())));
        for unusual in [r#""a","signature":"b"}}"#, r#""a"},"usage":{"b":"c"}}"#, r#""cut}}"#, "null}}"] {
            assert_eq!(read(unusual), None, "{unusual}");
        }
    }
}
