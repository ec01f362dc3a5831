//! Makes messages of prompts, reminders and steps.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::floors::Floors;
use super::message::{Input, Message, Output, Route};
use super::pairs::intact_pairs;
use crate::{
    Advice, Block, Body, Log, Meaning, Pos, Prompt, PromptContent, Protocol, Step, ToolCall, ToolStatus,
};

/// What replays in place of a native consultation that never got its result.
const ABANDONED_ADVICE: &str = "[The consultation with the advisor was interrupted, and no advice came.]";
const ENCRYPTED_ADVICE: &str =
    "[The advisor was consulted here. Its advice is encrypted and cannot be read now.]";
const REFUSED_MEDIA: &str = "[An image or a PDF is left out here, because the provider refused it.]";
const NO_RESULT: &str = "Interrupted: this call has no result.";
const NO_OUTPUT: &str = "(no output)";
const NO_PROMPT: &str = "(The conversation starts here.)";
/// OpenAI refuses longer call ids, on Chat Completions and on Responses.
const LONGEST_CALL_ID: usize = 40;
const LONGEST_RESPONSES_ID: usize = 64;

pub(super) struct Written<'a> {
    pub messages: Vec<Message<'a>>,
    /// The steps that replay.
    pub steps: Vec<Step<'a>>,
    /// For each of the assistant's messages, its index and that of its step.
    pub responses: Vec<(usize, usize)>,
    /// The calls that kept their own id, with their positions.
    pub call_ids: HashMap<&'a str, Pos>,
}

/// The messages from the step at `from` on, or all of them. `earlier_ids` are those of the calls before it.
pub(super) fn write<'a>(
    log: &'a Log,
    route: Route<'_>,
    from: Option<Pos>,
    earlier_ids: &HashSet<String>,
) -> Written<'a> {
    let floors = Floors::of(log, route);
    let start = from.unwrap_or(floors.keep_from);
    let mut steps = log.steps_from(start);
    steps.retain(|step| step.replays());
    let mut writer = Writer {
        route,
        intact: intact_pairs(log, &steps, route, &floors),
        inside: reminders_inside_results(log, start),
        floors,
        earlier_ids,
        call_ids: HashMap::new(),
        messages: Vec::with_capacity(steps.len() * 2 + 1),
    };
    if let (Some(summary), None) = (writer.floors.summary, from) {
        writer.say(summary);
    }
    let mut responses = Vec::new();
    let mut next_steps = steps.iter().enumerate().peekable();
    for (pos, body) in log.visible_from(start) {
        if let Some((_, prompt)) = log.entering(pos, body) {
            writer.prompt(pos, prompt);
        } else if let Some((index, step)) = next_steps.next_if(|(_, step)| step.pos == pos) {
            let (outputs, results) = writer.step(step);
            if !outputs.is_empty() {
                writer.open_with_the_user(from);
                responses.push((writer.messages.len(), index));
                writer.messages.push(Message::Assistant(outputs));
            }
            if !results.is_empty() {
                writer.messages.push(Message::User(results));
            }
        } else if let Body::Reminder(reminder) = body
            && reminder.inside.is_none()
        {
            writer.say(&reminder.text);
        }
    }
    writer.open_with_the_user(from);
    Written { messages: writer.messages, steps, responses, call_ids: writer.call_ids }
}

/// How native advice reads on a route that cannot carry its blocks.
pub fn advice_as_text(advice: &Advice) -> Cow<'static, str> {
    match advice {
        Advice::Readable(text) => format!("[The advisor was consulted here and said:]\n{text}").into(),
        Advice::Encrypted => ENCRYPTED_ADVICE.into(),
        Advice::Error(code) => format!("[The advisor was consulted here and failed: {code}.]").into(),
    }
}

fn reminders_inside_results(log: &Log, from: Pos) -> Vec<(Pos, &str)> {
    let reminders = log.landmarks_from(from).filter_map(|(_, body)| match body {
        Body::Reminder(reminder) => Some((reminder.inside?, reminder.text.as_str())),
        _ => None,
    });
    reminders.collect()
}

struct Writer<'a, 'r> {
    route: Route<'r>,
    floors: Floors<'a>,
    intact: HashMap<Pos, bool>,
    inside: Vec<(Pos, &'a str)>,
    earlier_ids: &'r HashSet<String>,
    call_ids: HashMap<&'a str, Pos>,
    messages: Vec<Message<'a>>,
}

impl<'a> Writer<'a, '_> {
    fn input(&mut self, input: Input<'a>) {
        match self.messages.last_mut() {
            Some(Message::User(inputs)) => inputs.push(input),
            _ => self.messages.push(Message::User(vec![input])),
        }
    }

    fn say(&mut self, text: &'a str) {
        if !text.trim().is_empty() {
            self.input(Input::Text(text.into()));
        }
    }

    fn prompt(&mut self, entrance: Pos, prompt: &'a Prompt) {
        for part in &prompt.parts {
            match &part.content {
                PromptContent::Text(text) | PromptContent::Synthetic(text) => self.say(text),
                PromptContent::Subtask { prompt, .. } => self.say(prompt),
                PromptContent::Media(_) if entrance < self.floors.media => self.say(REFUSED_MEDIA),
                PromptContent::Media(attachment) => self.input(Input::Media(attachment)),
                PromptContent::Ignored(_) | PromptContent::File { .. } | PromptContent::Compaction { .. } => {
                }
            }
        }
    }

    fn open_with_the_user(&mut self, from: Option<Pos>) {
        if from.is_none() && self.messages.is_empty() {
            self.say(NO_PROMPT);
        }
    }

    /// False if another call has the id.
    fn claim(&mut self, id: &'a str, pos: Pos) -> bool {
        !self.earlier_ids.contains(id) && *self.call_ids.entry(id).or_insert(pos) == pos
    }

    /// What the model said, and the results of its calls.
    fn step(&mut self, step: &Step<'a>) -> (Vec<Output<'a>>, Vec<Input<'a>>) {
        let mut outputs = Vec::with_capacity(step.blocks.len());
        let mut results = Vec::new();
        for &(pos, block) in &step.blocks {
            let Some(output) = self.output(step, pos, block) else { continue };
            if let Output::Call { id, call, .. } = &output {
                results.push(self.result(step, pos, id.clone(), call));
            }
            outputs.push(output);
        }
        while matches!(outputs.last(), Some(Output::Reasoning { .. })) {
            outputs.pop();
        }
        (outputs, results)
    }

    fn output(&mut self, step: &Step<'a>, pos: Pos, block: &'a Block) -> Option<Output<'a>> {
        let whole = step.stop().is_some();
        let native = block.native.as_deref().filter(|_| self.route.owns(step));
        let as_block = self.intact.get(&pos).copied();
        let marker = |text| Some(Output::Text { text, native: None });
        match &block.meaning {
            Meaning::Text(text) if text.trim().is_empty() => None,
            // OpenAI's protocols tie a native text or call to reasoning, which may be left out below.
            Meaning::Text(text) => {
                let keeps_reasoning = whole && pos > self.floors.reasoning;
                let native = native.filter(|_| keeps_reasoning || self.route.protocol == Protocol::Messages);
                Some(Output::Text { text: text.into(), native })
            }
            Meaning::Reasoning(text) => {
                let floor = match self.route.protocol {
                    Protocol::Messages | Protocol::Converse => self.floors.prefix,
                    Protocol::Chat | Protocol::Responses | Protocol::Gemini => self.floors.reasoning,
                };
                Some(Output::Reasoning { text, native: native.filter(|_| whole && pos > floor)? })
            }
            Meaning::ToolCall(call) if whole => {
                let keeps_reasoning =
                    pos > self.floors.reasoning || self.route.protocol == Protocol::Messages;
                // On Responses, a call that loses its own id takes the step's reasoning with it.
                let is_tied = native.is_some() && self.route.protocol == Protocol::Responses;
                let longest = if is_tied { LONGEST_RESPONSES_ID } else { LONGEST_CALL_ID };
                Some(if is_portable(&call.id, longest) && self.claim(&call.id, pos) {
                    Output::Call {
                        id: call.id.as_str().into(),
                        call,
                        native: native.filter(|_| keeps_reasoning),
                    }
                } else {
                    Output::Call { id: format!("counsel_{pos}").into(), call, native: None }
                })
            }
            Meaning::ToolCall(_) => None,
            Meaning::AdvisorCall { .. } | Meaning::Advice { .. } if as_block == Some(true) => {
                native.map(Output::Advisor)
            }
            Meaning::AdvisorCall { .. } if as_block.is_none() => marker(ABANDONED_ADVICE.into()),
            Meaning::AdvisorCall { .. } => None,
            Meaning::Advice { advice, .. } => marker(advice_as_text(advice)),
            Meaning::ServerCall { .. } | Meaning::ServerResult { .. } => {
                native.filter(|_| as_block == Some(true)).map(Output::Opaque)
            }
            // Gemini can send a signature as a part of its own.
            Meaning::Unknown if self.route.protocol == Protocol::Gemini && pos < self.floors.reasoning => {
                None
            }
            Meaning::Unknown => native.filter(|_| whole).map(Output::Opaque),
        }
    }

    fn result(&self, step: &Step<'a>, pos: Pos, id: Cow<'a, str>, call: &'a ToolCall) -> Input<'a> {
        let end = step.result(pos);
        let mut text = Cow::from(match end {
            None => NO_RESULT,
            Some(end) if end.output.trim().is_empty() => NO_OUTPUT,
            Some(end) => end.output.as_str(),
        });
        for (_, reminder) in self.inside.iter().filter(|(call, _)| *call == pos) {
            text = format!("{text}\n\n{reminder}").into();
        }
        let completed = end.filter(|end| end.status == ToolStatus::Completed);
        let mut attachments = completed.map_or(&[][..], |end| &end.attachments);
        if pos < self.floors.media && !attachments.is_empty() {
            (text, attachments) = (format!("{text}\n\n{REFUSED_MEDIA}").into(), &[]);
        }
        Input::Result { id, name: &call.name, text, is_error: completed.is_none(), attachments }
    }
}

fn is_portable(id: &str, longest: usize) -> bool {
    (1..=longest).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}
