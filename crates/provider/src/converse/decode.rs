//! Reads Converse's events, each of which comes as `{"TYPE": PAYLOAD}`.

use counsel_session::{Block, Meaning, Stop, Tokens};
use serde::Deserialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use crate::blocks::{Blocks, call_id};
use crate::dialogue::{Dialogue, garbage, parse, rejected_call};
use crate::{Cache, Error, Finish, Opening, Pass, Usage};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    content_block_start: Option<Piece>,
    content_block_delta: Option<Piece>,
    content_block_stop: Option<Piece>,
    message_stop: Option<Ending>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Piece {
    #[serde(default)]
    content_block_index: u64,
    #[serde(default, alias = "start")]
    delta: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ending {
    stop_reason: String,
}

#[derive(Deserialize)]
struct Metadata {
    usage: Option<Account>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Account {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_write_input_tokens: u64,
}

struct Open {
    wire_index: u64,
    index: usize,
    kind: Opening,
    /// Prose, or the arguments of a call.
    text: String,
    signature: String,
    redacted: String,
}

pub(crate) struct Reader {
    cache: Cache,
    open: Vec<Open>,
    stop_reason: Option<String>,
    usage: Option<Usage>,
}

impl Dialogue for Reader {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error> {
        let frame: Frame = parse(data)?;
        if let Some(piece) = frame.content_block_start.or(frame.content_block_delta) {
            self.extend(&piece, blocks)?;
        }
        if let Some(piece) = frame.content_block_stop
            && let Some(place) = self.find(&piece)
        {
            self.open.remove(place).close(blocks)?;
        }
        if let Some(ending) = frame.message_stop {
            self.stop_reason = Some(ending.stop_reason);
        }
        if let Some(account) = frame.metadata.and_then(|metadata| metadata.usage) {
            let usage = account.usage(self.cache);
            blocks.usage(usage.clone());
            self.usage = Some(usage);
        }
        if self.usage.is_some() { self.closed(blocks) } else { Ok(()) }
    }

    fn whole(&mut self, _body: &str, _blocks: &mut Blocks) -> Result<(), Error> {
        Err(garbage("it is no event stream; check the provider's baseURL"))
    }

    fn closed(&mut self, blocks: &mut Blocks) -> Result<(), Error> {
        let Some(reason) = self.stop_reason.take() else { return Ok(()) };
        let finish = match reason.as_str() {
            "end_turn" | "stop_sequence" | "tool_use" => Finish::Stopped(Stop::Done),
            "max_tokens" => Finish::Stopped(Stop::Length),
            "model_context_window_exceeded" => Finish::Stopped(Stop::ContextFull),
            "guardrail_intervened" | "content_filtered" | "refusal" => Finish::refused(Some(&reason)),
            "malformed_tool_use" | "malformed_model_output" => return Err(rejected_call(&reason)),
            _ => Finish::Stopped(Stop::Other(reason)),
        };
        for open in self.open.drain(..) {
            open.close(blocks)?;
        }
        blocks.end(finish, self.usage.take());
        Ok(())
    }
}

impl Reader {
    pub fn new(cache: Cache) -> Self {
        Self { cache, open: Vec::new(), stop_reason: None, usage: None }
    }

    fn find(&self, piece: &Piece) -> Option<usize> {
        self.open.iter().rposition(|open| open.wire_index == piece.content_block_index)
    }

    /// Only a call has an event for its start, so any other block opens with its first delta.
    fn extend(&mut self, piece: &Piece, blocks: &mut Blocks) -> Result<(), Error> {
        if let Some(open) = self.find(piece).and_then(|place| self.open.get_mut(place)) {
            return open.extend(&piece.delta, blocks);
        }
        let kind = if let Some(call) = piece.delta.get("toolUse") {
            let (id, name) = (text(&call["toolUseId"]), text(&call["name"]));
            blocks.hold(id.len() + name.len())?;
            Opening::ToolCall { id: call_id(Some(id.to_owned())), name: name.to_owned() }
        } else if piece.delta.get("reasoningContent").is_some() {
            Opening::Reasoning
        } else if !text(&piece.delta["text"]).is_empty() {
            Opening::Text
        } else {
            return Ok(());
        };
        let mut open = Open {
            wire_index: piece.content_block_index,
            index: blocks.open(kind.clone())?,
            kind,
            text: String::new(),
            signature: String::new(),
            redacted: String::new(),
        };
        open.extend(&piece.delta, blocks)?;
        self.open.push(open);
        Ok(())
    }
}

impl Open {
    fn extend(&mut self, delta: &Value, blocks: &mut Blocks) -> Result<(), Error> {
        let reasoning = &delta["reasoningContent"];
        let (signature, redacted) = (text(&reasoning["signature"]), text(&reasoning["redactedContent"]));
        blocks.hold(signature.len() + redacted.len())?;
        self.signature.push_str(signature);
        self.redacted.push_str(redacted);
        match self.kind {
            Opening::Text => blocks.extend(self.index, &mut self.text, text(&delta["text"])),
            Opening::Reasoning => blocks.extend(self.index, &mut self.text, text(&reasoning["text"])),
            _ => {
                let arguments = text(&delta["toolUse"]["input"]);
                self.text.push_str(arguments);
                blocks.hold(arguments.len())
            }
        }
    }

    fn close(self, blocks: &mut Blocks) -> Result<(), Error> {
        // Reasoning goes back only with the proof that the model wrote it.
        let content = if !self.redacted.is_empty() {
            Some(json!({ "redactedContent": self.redacted }))
        } else if !self.signature.is_empty() {
            Some(json!({ "reasoningText": { "text": self.text, "signature": self.signature } }))
        } else {
            None
        };
        let native = content.map(|content| to_raw_value(&json!({ "reasoningContent": content })));
        let meaning = match self.kind {
            Opening::ToolCall { id, name } => Meaning::ToolCall(blocks.call(id, name, &self.text)?),
            Opening::Reasoning => Meaning::Reasoning(self.text),
            _ => Meaning::Text(self.text),
        };
        blocks.close(self.index, Block { meaning, native: native.transpose().map_err(garbage)? });
        Ok(())
    }
}

impl Account {
    fn usage(&self, cache: Cache) -> Usage {
        let tokens = Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_read: self.cache_read_input_tokens,
            ..cache.written(self.cache_write_input_tokens)
        };
        Usage { passes: vec![Pass::executor(tokens)], cost: None, complete: true }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
