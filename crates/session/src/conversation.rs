//! The log as one route's model should read it.
//!
//! Whatever the log holds, the result keeps the rules that all providers share: it starts with the user, no
//! message or text is empty, every call has its result straight after it, call ids are unique and portable,
//! and no assistant message ends in reasoning.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::value::RawValue;

use crate::{
    Advice, Attachment, Block, Body, Log, Meaning, Pos, Prompt, PromptContent, Protocol, Repair, Step, Stop,
    ToolCall, ToolStatus,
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

/// Where a request goes, which decides what may go back as the provider sent it.
#[derive(Clone, Copy, Debug)]
pub struct Route<'a> {
    pub provider: &'a str,
    /// As the user names it, without its provider.
    pub model: &'a str,
    pub protocol: Protocol,
    /// The route accepts native advisor blocks.
    pub advice_blocks: bool,
    /// The request offers the native advisor, so a pending call can be resumed.
    pub resumes: bool,
}

#[derive(Clone, Debug)]
pub enum Message<'a> {
    /// Results come first, in the order of their calls.
    User(Vec<Input<'a>>),
    /// One response. Two follow each other only around a pause.
    Assistant(Vec<Output<'a>>),
}

#[derive(Clone, Debug)]
pub enum Input<'a> {
    Text(Cow<'a, str>),
    Media(&'a Attachment),
    Result {
        id: Cow<'a, str>,
        name: &'a str,
        text: Cow<'a, str>,
        is_error: bool,
        attachments: &'a [Attachment],
    },
}

/// `native` is present only when the route is the one that sent it, and is then to be sent untouched.
#[derive(Clone, Debug)]
pub enum Output<'a> {
    Text {
        text: Cow<'a, str>,
        native: Option<&'a RawValue>,
    },
    Reasoning {
        text: &'a str,
        native: &'a RawValue,
    },
    /// `id` stands for the call's own, which may be unfit for this route.
    Call {
        id: Cow<'a, str>,
        call: &'a ToolCall,
        native: Option<&'a RawValue>,
    },
    /// A native advisor call or result, which needs the advisor's beta header.
    Advisor(&'a RawValue),
    Opaque(&'a RawValue),
}

/// The messages of the next request on `route`.
pub fn conversation<'a>(log: &'a Log, route: Route<'_>) -> Vec<Message<'a>> {
    let floors = Floors::of(log, route);
    let mut steps = log.steps_from(floors.keep_from);
    steps.retain(|step| step.replays());
    let mut writer = Writer {
        route,
        intact: intact_pairs(log, &steps, route, &floors),
        inside: reminders_inside_results(log, floors.keep_from),
        floors,
        call_ids: HashSet::new(),
        messages: Vec::with_capacity(steps.len() * 2 + 1),
    };
    if let Some(summary) = writer.floors.summary {
        writer.say(summary);
    }
    let mut steps = steps.iter().peekable();
    for (pos, body) in log.visible_from(writer.floors.keep_from) {
        if let Some((_, prompt)) = log.entering(pos, body) {
            writer.prompt(pos, prompt);
        } else if let Some(step) = steps.next_if(|step| step.pos == pos) {
            writer.step(step);
        } else if let Body::Reminder(reminder) = body
            && reminder.inside.is_none()
        {
            writer.say(&reminder.text);
        }
    }
    if !matches!(writer.messages.first(), Some(Message::User(_))) {
        writer.messages.insert(0, Message::User(vec![Input::Text(NO_PROMPT.into())]));
    }
    writer.messages
}

/// Whether the next request on `route` holds an image or a PDF.
pub fn has_media(log: &Log, route: Route<'_>) -> bool {
    let floors = Floors::of(log, route);
    log.visible_from(floors.keep_from.max(floors.media)).any(|(pos, body)| match body {
        Body::ToolEnd(end) => !end.attachments.is_empty(),
        _ => log.entering(pos, body).is_some_and(|(_, prompt)| {
            prompt.parts.iter().any(|part| matches!(part.content, PromptContent::Media(_)))
        }),
    })
}

/// How native advice reads on a route that cannot carry its blocks.
pub fn advice_as_text(advice: &Advice) -> Cow<'static, str> {
    match advice {
        Advice::Readable(text) => format!("[The advisor was consulted here and said:]\n{text}").into(),
        Advice::Encrypted => ENCRYPTED_ADVICE.into(),
        Advice::Error(code) => format!("[The advisor was consulted here and failed: {code}.]").into(),
    }
}

/// The positions before which something no longer replays.
#[derive(Default)]
struct Floors<'a> {
    summary: Option<&'a str>,
    keep_from: Pos,
    /// The latest change to system text, tools or earlier messages, to which Anthropic binds its thinking.
    prefix: Pos,
    reasoning: Pos,
    advice: Pos,
    media: Pos,
}

impl<'a> Floors<'a> {
    fn of(log: &'a Log, route: Route<'_>) -> Self {
        let mut floors = Self::default();
        for (pos, body) in log.visible() {
            match body {
                Body::Compaction(compaction) => {
                    floors.summary = Some(&compaction.summary);
                    floors.keep_from = compaction.keep_from;
                }
                // The start of the conversation has changed on some route, whichever this is.
                Body::Repair(repair) if !holds_for(log, pos, *repair, route) => {}
                Body::Repair(Repair::Advice) => floors.advice = pos,
                Body::Repair(Repair::Reasoning) => floors.reasoning = pos,
                Body::Repair(Repair::Media) => floors.media = pos,
                Body::Context(_) | Body::Abandon { .. } => {}
                _ => continue,
            }
            floors.prefix = pos;
        }
        floors
    }
}

/// A repair holds where it was needed: one for media on that model, and any other on that provider.
fn holds_for(log: &Log, pos: Pos, repair: Repair, route: Route<'_>) -> bool {
    let Some(refused) = (0..pos).rev().find_map(|earlier| log.step_start(earlier)) else { return true };
    refused.model.provider == route.provider && (repair != Repair::Media || refused.model.id == route.model)
}

fn reminders_inside_results(log: &Log, from: Pos) -> Vec<(Pos, &str)> {
    let reminders = log.visible_from(from).filter_map(|(_, body)| match body {
        Body::Reminder(reminder) => Some((reminder.inside?, reminder.text.as_str())),
        _ => None,
    });
    reminders.collect()
}

fn is_own(step: &Step<'_>, route: Route<'_>) -> bool {
    step.start.protocol == Some(route.protocol) && step.start.model.provider == route.provider
}

/// For each provider-run call or result that has its other half, or is about to get it: whether it can go
/// back as a block. A result counts only if no user text came between it and its call.
fn intact_pairs(log: &Log, steps: &[Step<'_>], route: Route<'_>, floors: &Floors<'_>) -> HashMap<Pos, bool> {
    let user_spoke = |from: Pos, to: Pos| {
        log.visible_from(from).take_while(|(pos, _)| *pos < to).any(|(pos, body)| match body {
            Body::Reminder(reminder) => reminder.inside.is_none(),
            Body::Abandon { call } => *call == from,
            _ => log.entering(pos, body).is_some(),
        })
    };
    let mut intact = HashMap::new();
    let mut open: Vec<(Pos, &str, bool)> = Vec::new();
    for step in steps {
        for &(pos, block) in &step.blocks {
            let carried = is_own(step, route) && block.native.is_some();
            match &block.meaning {
                Meaning::AdvisorCall { id } => {
                    open.push((pos, id, carried && route.advice_blocks && pos > floors.advice));
                }
                Meaning::ServerCall { id } => open.push((pos, id, carried)),
                Meaning::Advice { id, .. } | Meaning::ServerResult { id } => {
                    if let Some(index) = open.iter().rposition(|(_, call, _)| call == id) {
                        let (call, _, call_carried) = open.remove(index);
                        let as_blocks = carried && call_carried && !user_spoke(call, pos);
                        intact.extend([(call, as_blocks), (pos, as_blocks)]);
                    }
                }
                _ => {}
            }
        }
    }
    if route.resumes && matches!(steps.last().and_then(Step::stop), Some(Stop::Pause | Stop::ToolCalls)) {
        let resumable =
            open.into_iter().filter(|&(call, _, carried)| carried && !user_spoke(call, log.len()));
        intact.extend(resumable.map(|(call, ..)| (call, true)));
    }
    intact
}

struct Writer<'a, 'r> {
    route: Route<'r>,
    floors: Floors<'a>,
    intact: HashMap<Pos, bool>,
    inside: Vec<(Pos, &'a str)>,
    call_ids: HashSet<&'a str>,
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

    fn step(&mut self, step: &Step<'a>) {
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
        if !outputs.is_empty() {
            self.messages.push(Message::Assistant(outputs));
        }
        if !results.is_empty() {
            self.messages.push(Message::User(results));
        }
    }

    fn output(&mut self, step: &Step<'a>, pos: Pos, block: &'a Block) -> Option<Output<'a>> {
        let whole = step.stop().is_some();
        let native = block.native.as_deref().filter(|_| is_own(step, self.route));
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
                Some(if is_portable(&call.id, longest) && self.call_ids.insert(&call.id) {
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
