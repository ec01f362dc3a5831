//! Reads Gemini's chunks. The protocol has no last event, so a response ends with its connection.

use counsel_session::{Block, Meaning, Stop, Tokens};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use crate::blocks::{Blocks, call_id, is_malformed};
use crate::dialogue::{Dialogue, garbage, parse, rejected_call};
use crate::{Error, ErrorKind, Finish, Opening, Pass, Usage, refusal};

pub(super) const SIGNATURE: &str = "thoughtSignature";

type Part = Map<String, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk {
    #[serde(default)]
    candidates: Vec<Candidate>,
    prompt_feedback: Option<Feedback>,
    usage_metadata: Option<Account>,
    error: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    content: Option<Content>,
    finish_reason: Option<String>,
    finish_message: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
    block_reason_message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Account {
    /// Includes the cached tokens.
    prompt_token_count: u64,
    cached_content_token_count: u64,
    candidates_token_count: u64,
    thoughts_token_count: u64,
}

/// The open text or reasoning block.
struct Prose {
    index: usize,
    kind: Opening,
    text: String,
    /// Its parts up to the last one with a signature, and how much of the text they hold.
    parts: Vec<Value>,
    covered: usize,
}

#[derive(Default)]
pub(crate) struct Reader {
    prose: Option<Prose>,
    tokens: Option<Tokens>,
    finish: Option<Result<Finish, Error>>,
}

impl Dialogue for Reader {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error> {
        if data == "[DONE]" {
            return Ok(());
        }
        let chunk: Chunk = parse(data)?;
        if chunk.error.is_some() {
            return Err(refusal::in_stream(data));
        }
        if let Some(Feedback { block_reason: Some(reason), block_reason_message }) = chunk.prompt_feedback {
            let cause = block_reason_message.unwrap_or(format!("the prompt was blocked: {reason}"));
            self.finish = Some(Ok(Finish::refused(Some(&cause))));
        }
        if let Some(candidate) = chunk.candidates.into_iter().next() {
            for part in candidate.content.map(|content| content.parts).unwrap_or_default() {
                self.part(part, blocks)?;
            }
            if let Some(reason) = candidate.finish_reason {
                self.finish = Some(finish(reason, candidate.finish_message));
            }
        }
        if let Some(tokens) = chunk.usage_metadata.map(Account::tokens).filter(|tokens| tokens.total() > 0) {
            self.tokens = Some(tokens);
            blocks.usage(usage(tokens, self.finish.is_some()));
        }
        Ok(())
    }

    /// Without `alt=sse`, which a gateway may drop, the chunks come as one list.
    fn whole(&mut self, body: &str, blocks: &mut Blocks) -> Result<(), Error> {
        let chunks: Vec<&RawValue> = if body.starts_with('[') { parse(body)? } else { vec![parse(body)?] };
        for chunk in chunks {
            self.event(chunk.get(), blocks)?;
        }
        if self.finish.is_none() {
            return Err(garbage("it is no answer of Gemini's"));
        }
        self.closed(blocks)
    }

    fn closed(&mut self, blocks: &mut Blocks) -> Result<(), Error> {
        let Some(finish) = self.finish.take().transpose()? else { return Ok(()) };
        self.close_prose(blocks)?;
        blocks.end(finish, self.tokens.map(|tokens| usage(tokens, true)));
        Ok(())
    }
}

impl Reader {
    fn part(&mut self, part: Part, blocks: &mut Blocks) -> Result<(), Error> {
        let is_signed = part.contains_key(SIGNATURE);
        match part.get("text").and_then(Value::as_str) {
            Some("") if !is_signed => Ok(()),
            Some("") if self.prose.as_ref().is_none_or(|prose| prose.kind != kind_of(&part)) => {
                self.other(part, blocks)
            }
            Some(text) => self.say(text, &part, blocks),
            None if part.contains_key("functionCall") => self.call(part, blocks),
            None => self.other(part, blocks),
        }
    }

    fn say(&mut self, text: &str, part: &Part, blocks: &mut Blocks) -> Result<(), Error> {
        let kind = kind_of(part);
        if self.prose.as_ref().is_some_and(|prose| prose.kind != kind) {
            self.close_prose(blocks)?;
        }
        let prose = match &mut self.prose {
            Some(prose) => prose,
            none => {
                let index = blocks.open(kind.clone())?;
                none.insert(Prose { index, kind, text: String::new(), parts: Vec::new(), covered: 0 })
            }
        };
        if !part.contains_key(SIGNATURE) {
            return blocks.extend(prose.index, &mut prose.text, text);
        }
        prose.cover();
        let signed = Value::from(part.clone());
        blocks.hold_json(&signed.to_string())?;
        prose.parts.push(signed);
        blocks.extend(prose.index, &mut prose.text, text)?;
        prose.covered = prose.text.len();
        Ok(())
    }

    fn call(&mut self, part: Part, blocks: &mut Blocks) -> Result<(), Error> {
        self.close_prose(blocks)?;
        let part = Value::from(part);
        let function = &part["functionCall"];
        let id = call_id(function["id"].as_str().map(str::to_owned));
        let name = function["name"].as_str().unwrap_or_default().to_owned();
        let arguments = if function["args"].is_null() { String::new() } else { function["args"].to_string() };
        let index = blocks.open(Opening::ToolCall { id: id.clone(), name: name.clone() })?;
        let meaning = Meaning::ToolCall(blocks.call(id, name, &arguments)?);
        let native = native(&[part], blocks)?.filter(|_| !is_malformed(&meaning));
        blocks.close(index, Block { meaning, native });
        Ok(())
    }

    /// A part that means nothing to counsel, such as an empty text that only bears a signature.
    fn other(&mut self, part: Part, blocks: &mut Blocks) -> Result<(), Error> {
        self.close_prose(blocks)?;
        let index = blocks.open(Opening::Other)?;
        let native = native(&[part.into()], blocks)?;
        blocks.close(index, Block { meaning: Meaning::Unknown, native });
        Ok(())
    }

    fn close_prose(&mut self, blocks: &mut Blocks) -> Result<(), Error> {
        let Some(mut prose) = self.prose.take() else { return Ok(()) };
        if !prose.parts.is_empty() {
            prose.cover();
        }
        let native = native(&prose.parts, blocks)?;
        let meaning = match prose.kind {
            Opening::Text => Meaning::Text(prose.text),
            _ => Meaning::Reasoning(prose.text),
        };
        blocks.close(prose.index, Block { meaning, native });
        Ok(())
    }
}

impl Prose {
    /// Makes one part of the text that no part holds yet.
    fn cover(&mut self) {
        let rest = self.text.get(self.covered..).unwrap_or_default();
        match self.kind {
            _ if rest.is_empty() => {}
            Opening::Text => self.parts.push(json!({ "text": rest })),
            _ => self.parts.push(json!({ "text": rest, "thought": true })),
        }
        self.covered = self.text.len();
    }
}

impl Account {
    fn tokens(self) -> Tokens {
        Tokens {
            input: self.prompt_token_count.saturating_sub(self.cached_content_token_count),
            cache_read: self.cached_content_token_count,
            output: self.candidates_token_count,
            reasoning: self.thoughts_token_count,
            ..Tokens::default()
        }
    }
}

fn usage(tokens: Tokens, complete: bool) -> Usage {
    Usage { passes: vec![Pass::executor(tokens)], cost: None, complete }
}

fn kind_of(part: &Part) -> Opening {
    if part.get("thought") == Some(&Value::Bool(true)) { Opening::Reasoning } else { Opening::Text }
}

fn native(parts: &[Value], blocks: &mut Blocks) -> Result<Option<Box<RawValue>>, Error> {
    if parts.is_empty() {
        return Ok(None);
    }
    let native = to_raw_value(parts).map_err(garbage)?;
    blocks.hold(native.get().len())?;
    Ok(Some(native))
}

fn finish(reason: String, message: Option<String>) -> Result<Finish, Error> {
    match reason.as_str() {
        "STOP" => Ok(Finish::Stopped(Stop::Done)),
        "MAX_TOKENS" => Ok(Finish::Stopped(Stop::Length)),
        "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"
        | "IMAGE_SAFETY" | "MODEL_ARMOR" => Ok(Finish::refused(Some(&reason))),
        "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => Err(rejected_call(&message.unwrap_or(reason))),
        "MISSING_THOUGHT_SIGNATURE" => {
            Err(Error::new(ErrorKind::RefusedReasoning, format!("broke off its response: {reason}")))
        }
        _ => Ok(Finish::Stopped(Stop::Other(reason))),
    }
}
