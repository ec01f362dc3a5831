//! Reads Chat Completions chunks.
//!
//! The protocol has no blocks, so a block's native JSON holds the fields of the assistant message that its
//! meaning cannot give back: reasoning, signatures, and under `call` the unknown fields of a call.

use counsel_session::{Block, Meaning, Stop};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::calls::{self, Call, Fragment};
use crate::blocks::Blocks;
use crate::dialogue::{Dialogue, ended_early, garbage, parse, rejected_call};
use crate::openai::Account;
use crate::{Cache, Error, ErrorKind, Finish, Opening, Usage, refusal};

/// Stands in a block's native JSON for reasoning that came as a part of `content`.
pub(super) const THINKING_PART: &str = "thinking";

#[derive(Deserialize)]
struct Chunk<'a> {
    choices: Option<Vec<Choice>>,
    usage: Option<Box<Account>>,
    x_groq: Option<Groq>,
    service_tier: Option<String>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    /// Outside `choices`, it is the text of an error.
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Groq {
    usage: Option<Box<Account>>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    message: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    #[serde(default)]
    content: Value,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    reasoning_details: Option<Vec<Map<String, Value>>>,
    extra_content: Option<Value>,
    tool_calls: Option<Vec<Fragment>>,
}

/// The open text or reasoning block.
struct Prose {
    index: usize,
    kind: Opening,
    /// The field that reasoning came in, and goes back in.
    field: Option<&'static str>,
    text: String,
}

#[derive(Default)]
pub(crate) struct Reader {
    cache: Cache,
    prose: Option<Prose>,
    calls: Vec<Call>,
    details: Vec<Map<String, Value>>,
    /// `details` has grown since a block last took a copy.
    fresh_details: bool,
    extra_content: Option<Value>,
    usage: Option<Usage>,
    tier: Option<String>,
    reason: Option<String>,
}

impl Dialogue for Reader {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error> {
        if data == "[DONE]" {
            return self.end(blocks);
        }
        if data.starts_with('[') && refusal::is_error(data) {
            return Err(refusal::in_stream(data));
        }
        let chunk: Chunk = parse(data)?;
        let failed = chunk.error.is_some() || (chunk.choices.is_none() && chunk.message.is_some());
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            if let Some(delta) = choice.delta.or(choice.message) {
                self.delta(delta, blocks)?;
            }
            self.reason = choice.finish_reason.filter(|reason| !reason.is_empty()).or(self.reason.take());
        }
        let account = chunk.usage.or(chunk.x_groq.and_then(|groq| groq.usage));
        self.tier = chunk.service_tier.or(self.tier.take());
        if let Some(account) = account
            && let Some(usage) = account.usage(self.cache, self.tier.as_deref(), self.reason.is_some())
        {
            blocks.usage(self.usage.insert(usage).clone());
        }
        if failed { Err(refusal::in_stream(data)) } else { Ok(()) }
    }

    fn whole(&mut self, body: &str, blocks: &mut Blocks) -> Result<(), Error> {
        self.event(body, blocks)?;
        if self.reason.is_none() { Err(garbage("it is no chat completion")) } else { self.end(blocks) }
    }

    /// Not every server sends `[DONE]`.
    fn closed(&mut self, blocks: &mut Blocks) -> Result<(), Error> {
        if self.reason.is_some() { self.end(blocks) } else { Ok(()) }
    }
}

impl Reader {
    pub fn new(cache: Cache) -> Self {
        Self { cache, ..Self::default() }
    }

    fn delta(&mut self, delta: Delta, blocks: &mut Blocks) -> Result<(), Error> {
        let fields = [("reasoning_content", delta.reasoning_content), ("reasoning", delta.reasoning)];
        let reasoning =
            fields.into_iter().find_map(|(field, text)| Some((field, text.filter(|it| !it.is_empty())?)));
        if let Some((field, text)) = reasoning {
            self.say(Opening::Reasoning, Some(field), &text, blocks)?;
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            self.detail(detail, blocks)?;
        }
        self.content(Opening::Text, &delta.content, blocks)?;
        if let Some(text) = delta.refusal {
            self.say(Opening::Text, None, &text, blocks)?;
        }
        for fragment in delta.tool_calls.into_iter().flatten() {
            self.close_prose(Map::new(), blocks)?;
            calls::add(&mut self.calls, fragment, blocks)?;
        }
        self.extra_content = delta.extra_content.or(self.extra_content.take());
        Ok(())
    }

    /// Mistral's reasoning models send a list of parts, with thinking nested in one of them.
    fn content(&mut self, kind: Opening, content: &Value, blocks: &mut Blocks) -> Result<(), Error> {
        match content {
            Value::String(text) => {
                let field = (kind == Opening::Reasoning).then_some(THINKING_PART);
                self.say(kind, field, text, blocks)?;
            }
            Value::Array(parts) => {
                for part in parts {
                    match part.get(THINKING_PART) {
                        Some(thinking) => self.content(Opening::Reasoning, thinking, blocks)?,
                        None => self.content(kind.clone(), &part["text"], blocks)?,
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn say(
        &mut self,
        kind: Opening,
        field: Option<&'static str>,
        text: &str,
        blocks: &mut Blocks,
    ) -> Result<(), Error> {
        if text.is_empty() {
            return Ok(());
        }
        if self.prose.as_ref().is_some_and(|prose| prose.kind != kind) {
            self.close_prose(Map::new(), blocks)?;
        }
        let prose = match &mut self.prose {
            Some(prose) => prose,
            none => {
                none.insert(Prose { index: blocks.open(kind.clone())?, kind, field, text: String::new() })
            }
        };
        blocks.extend(prose.index, &mut prose.text, text)
    }

    /// OpenRouter cuts each detail into fragments that share its index and type. Encrypted ones come whole.
    fn detail(&mut self, fragment: Map<String, Value>, blocks: &mut Blocks) -> Result<(), Error> {
        self.fresh_details = true;
        let continues = |known: &&mut Map<String, Value>| {
            !fragment.contains_key("data")
                && ["index", "type"].iter().all(|key| known.get(*key) == fragment.get(*key))
        };
        let Some(detail) = self.details.iter_mut().rfind(continues) else {
            blocks.hold_json(&Value::from(fragment.clone()).to_string())?;
            self.details.push(fragment);
            return Ok(());
        };
        for (key, value) in fragment {
            match (detail.get_mut(&key), value) {
                (Some(Value::String(whole)), Value::String(more)) if key == "text" || key == "summary" => {
                    blocks.hold(more.len())?;
                    whole.push_str(&more);
                }
                (Some(known), value) if *known == value || value.is_null() || value == "" => {}
                (_, value) => {
                    blocks.hold_json(&format!("{{{key:?}:{value}}}"))?;
                    detail.insert(key, value);
                }
            }
        }
        Ok(())
    }

    /// All details so far, if no block has them yet. The encoder sends the last copy.
    fn add_details(&mut self, native: &mut Map<String, Value>, blocks: &mut Blocks) -> Result<(), Error> {
        if std::mem::take(&mut self.fresh_details) {
            let details = Value::from(self.details.clone());
            blocks.hold(details.to_string().len())?;
            native.insert("reasoning_details".into(), details);
        }
        Ok(())
    }

    fn close_prose(&mut self, mut native: Map<String, Value>, blocks: &mut Blocks) -> Result<(), Error> {
        let Some(Prose { index, kind, field, text }) = self.prose.take() else { return Ok(()) };
        if kind == Opening::Text {
            blocks.close(index, block(Meaning::Text(text), &native)?);
            return Ok(());
        }
        native.extend(field.map(|field| (field.to_owned(), text.clone().into())));
        self.add_details(&mut native, blocks)?;
        blocks.close(index, block(Meaning::Reasoning(text), &native)?);
        Ok(())
    }

    fn end(&mut self, blocks: &mut Blocks) -> Result<(), Error> {
        let finish = self.finish(blocks)?;
        // Signatures can come last of all, and go with the first call or else with the closing text.
        let mut late =
            Map::from_iter(self.extra_content.take().map(|extra| ("extra_content".to_owned(), extra)));
        self.add_details(&mut late, blocks)?;
        for mut call in std::mem::take(&mut self.calls) {
            let index = call.open(blocks)?;
            let mut native = std::mem::take(&mut late);
            if !call.extra.is_empty() {
                native.insert("call".into(), call.extra.into());
            }
            let call = blocks.call(call.id, call.name, &call.arguments)?;
            blocks.close(index, block(Meaning::ToolCall(call), &native)?);
        }
        self.close_prose(late, blocks)?;
        blocks.end(finish, self.usage.take().map(|usage| Usage { complete: true, ..usage }));
        Ok(())
    }

    fn finish(&self, blocks: &Blocks) -> Result<Finish, Error> {
        Ok(Finish::Stopped(match self.reason.as_deref() {
            None if blocks.is_empty() && self.calls.is_empty() => return Err(ended_early()),
            None | Some("stop" | "tool_calls" | "function_call") => Stop::Done,
            Some("length") => Stop::Length,
            Some("model_length") => Stop::ContextFull,
            // Gemini adds its cause, as in `content_filter: SAFETY`.
            Some(reason) if reason.starts_with("content_filter") => {
                return Ok(Finish::refused(reason.split_once(':').map(|(_, cause)| cause.trim())));
            }
            Some(reason) if reason.contains("MALFORMED_FUNCTION_CALL") => return Err(rejected_call(reason)),
            Some(reason @ ("error" | "insufficient_system_resource")) => {
                return Err(Error::new(ErrorKind::TRANSIENT, format!("broke off its response: {reason}")));
            }
            Some(reason) => Stop::Other(reason.to_owned()),
        }))
    }
}

fn block(meaning: Meaning, native: &Map<String, Value>) -> Result<Block, Error> {
    let native = (!native.is_empty()).then(|| to_raw_value(native)).transpose().map_err(garbage)?;
    Ok(Block { meaning, native })
}
