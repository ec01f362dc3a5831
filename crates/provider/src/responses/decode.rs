//! Reads Responses events. Each output item becomes a block when it is done.

use counsel_session::{Block, Meaning, Stop};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::blocks::{Blocks, call_id, is_malformed};
use crate::dialogue::{Dialogue, garbage, parse, parse_event};
use crate::openai::Account;
use crate::{Cache, Error, Finish, Opening, refusal};

const EVENTS: &[&str] = &[
    "response.output_item.added",
    "response.output_item.done",
    "response.output_text.delta",
    "response.completed",
    "response.incomplete",
    "response.failed",
];

#[derive(Deserialize)]
struct Frame<'a> {
    r#type: Option<&'a str>,
    output_index: Option<u64>,
    item_id: Option<&'a str>,
    summary_index: Option<u64>,
    delta: Option<String>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Response<'a> {
    status: Option<String>,
    #[serde(borrow)]
    output: Option<Vec<&'a RawValue>>,
    usage: Option<Account>,
    service_tier: Option<String>,
    #[serde(default)]
    incomplete_details: Value,
    #[serde(default)]
    error: Value,
}

struct Open {
    wire_index: Option<u64>,
    item_id: Option<String>,
    index: usize,
    kind: Opening,
    /// Prose, or the arguments of a call.
    text: String,
    summary_index: u64,
}

#[derive(Default)]
pub(crate) struct Reader {
    open: Vec<Open>,
    /// A reasoning item cannot go back, and the server refuses the items that came with it if they do.
    reasoning_lost: bool,
}

impl Dialogue for Reader {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error> {
        if data == "[DONE]" {
            return Ok(());
        }
        let Some(frame) = parse_event::<Frame>(data, EVENTS)? else { return Ok(()) };
        let kind = frame.r#type.unwrap_or(if frame.error.is_some() { "error" } else { "" });
        let item = || frame.item.ok_or_else(|| garbage("an event without its item"));
        match kind.strip_prefix("response.").unwrap_or(kind) {
            "output_text.delta"
            | "refusal.delta"
            | "reasoning_summary_text.delta"
            | "reasoning_text.delta"
            | "function_call_arguments.delta" => self.delta(&frame, blocks),
            "output_item.added" => {
                self.open.push(Open::new(frame.output_index, &parse(item()?.get())?, blocks)?);
                Ok(())
            }
            "output_item.done" => self.done(frame.output_index, item()?, blocks),
            status @ ("completed" | "incomplete" | "failed") => {
                self.end(status, parse(frame.response.map_or("{}", RawValue::get))?, blocks)
            }
            "error" => Err(refusal::in_stream(data)),
            _ => Ok(()),
        }
    }

    fn whole(&mut self, body: &str, blocks: &mut Blocks) -> Result<(), Error> {
        let mut response: Response = parse(body)?;
        let status = response.status.take().ok_or_else(|| garbage("it is no response object"))?;
        self.end(&status, response, blocks)
    }
}

impl Reader {
    /// Some servers leave out the index, and some change an item's id between events.
    fn find(&self, wire_index: Option<u64>, item_id: Option<&str>) -> Option<usize> {
        let by_id =
            self.open.iter().rposition(|open| item_id.is_some() && open.item_id.as_deref() == item_id);
        by_id.or_else(|| self.open.iter().rposition(|open| open.wire_index == wire_index))
    }

    fn delta(&mut self, frame: &Frame<'_>, blocks: &mut Blocks) -> Result<(), Error> {
        let open = self.find(frame.output_index, frame.item_id).and_then(|place| self.open.get_mut(place));
        let (Some(open), Some(text)) = (open, &frame.delta) else { return Ok(()) };
        if !matches!(open.kind, Opening::Text | Opening::Reasoning) {
            open.text.push_str(text);
            return blocks.hold(text.len());
        }
        if let Some(part) = frame.summary_index.filter(|part| *part != open.summary_index) {
            open.summary_index = part;
            blocks.extend(open.index, &mut open.text, "\n\n")?;
        }
        blocks.extend(open.index, &mut open.text, text)
    }

    fn done(&mut self, wire_index: Option<u64>, raw: &RawValue, blocks: &mut Blocks) -> Result<(), Error> {
        blocks.hold(raw.get().len())?;
        let item: Value = parse(raw.get())?;
        let mut open = match self.find(wire_index, item["id"].as_str()) {
            Some(place) => self.open.remove(place),
            None => Open::new(wire_index, &item, blocks)?,
        };
        let mut fits = true;
        match &open.kind {
            Opening::Text => open.complete(&prose(&item["content"], ""), blocks)?,
            Opening::Reasoning => {
                let content = prose(&item["content"], "\n\n");
                self.reasoning_lost |= content.is_empty() && !item["encrypted_content"].is_string();
                open.complete(
                    &if content.is_empty() { prose(&item["summary"], "\n\n") } else { content },
                    blocks,
                )?;
            }
            Opening::ToolCall { id, .. } => {
                fits = item["call_id"] == id.as_str();
                open.text = item["arguments"].as_str().map_or(open.text, str::to_owned);
            }
            _ => {}
        }
        open.close((fits && !self.reasoning_lost).then_some(raw), blocks)
    }

    fn end(&mut self, status: &str, response: Response<'_>, blocks: &mut Blocks) -> Result<(), Error> {
        let tier = response.service_tier.as_deref();
        let usage = response.usage.and_then(|account| account.usage(Cache::default(), tier, true));
        if status == "failed" {
            if let Some(usage) = usage {
                blocks.usage(usage);
            }
            return Err(refusal::in_stream(&response.error.to_string()));
        }
        if blocks.is_empty() {
            for item in response.output.unwrap_or_default() {
                self.done(None, item, blocks)?;
            }
        }
        for open in self.open.drain(..) {
            open.close(None, blocks)?;
        }
        let finish = match response.incomplete_details["reason"].as_str() {
            Some("content_filter") => Finish::refused(None),
            None if status != "incomplete" => Finish::Stopped(Stop::Done),
            _ => Finish::Stopped(Stop::Length),
        };
        blocks.end(finish, usage);
        Ok(())
    }
}

impl Open {
    fn new(wire_index: Option<u64>, item: &Value, blocks: &mut Blocks) -> Result<Self, Error> {
        let string = |key: &str| item[key].as_str().map(str::to_owned);
        let size = |key: &&str| item[*key].as_str().map_or(0, str::len);
        blocks.hold(["id", "call_id", "name"].iter().map(size).sum())?;
        let kind = match item["type"].as_str().ok_or_else(|| garbage("an item without a type"))? {
            "message" => Opening::Text,
            "reasoning" => Opening::Reasoning,
            "function_call" => {
                Opening::ToolCall { id: call_id(string("call_id")), name: string("name").unwrap_or_default() }
            }
            _ => Opening::Other,
        };
        let index = blocks.open(kind.clone())?;
        Ok(Self { wire_index, item_id: string("id"), index, kind, text: String::new(), summary_index: 0 })
    }

    /// Adds what the finished item holds beyond its deltas.
    fn complete(&mut self, whole: &str, blocks: &mut Blocks) -> Result<(), Error> {
        let rest = whole.strip_prefix(self.text.as_str()).unwrap_or_default();
        blocks.extend(self.index, &mut self.text, rest)
    }

    fn close(self, native: Option<&RawValue>, blocks: &mut Blocks) -> Result<(), Error> {
        let meaning = match self.kind {
            Opening::Text => Meaning::Text(self.text),
            Opening::Reasoning => Meaning::Reasoning(self.text),
            Opening::ToolCall { id, name } => Meaning::ToolCall(blocks.call(id, name, &self.text)?),
            _ => Meaning::Unknown,
        };
        let native = native.filter(|_| !is_malformed(&meaning)).map(RawValue::to_owned);
        blocks.close(self.index, Block { meaning, native });
        Ok(())
    }
}

fn prose(parts: &Value, separator: &str) -> String {
    let parts = parts.as_array().into_iter().flatten();
    let texts = parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
    texts.collect::<Vec<_>>().join(separator)
}
