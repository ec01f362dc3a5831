//! The advisor's side of a consultation. Its conversation lives in a log of its own, which is never stored.

use counsel_advisor::transcript::{Preface, SUBAGENT_TOKENS, transcript, users_words};
use counsel_advisor::{prompts, reply, tools};
use counsel_config::{ADVISOR, AdvisorSettings, Agent, Caching, Config, SandboxSettings};
use counsel_provider::{Cache, Options, Request};
use counsel_session::compaction::{fixed_tokens, used_tokens};
use counsel_session::conversation::conversation;
use counsel_session::turn::remind;
use counsel_session::{
    Block, Body, Context, Ending, Entry, Log, LoggedBlock, Meaning, Millis, ModelRef, Pos, Purpose, Reminder,
    Reply, Role, StepEnd, StepStart, Stop, Subject, Tokens, ToolCall, ToolEnd, ToolSpec, ToolStatus, Trigger,
    estimate_tokens,
};
use counsel_tools::quote_is_in_file;

use crate::exchange::{Order, route};
use crate::lineup::system;
use crate::models::Target;

pub const MOST_STEPS: usize = 8;
/// The least room for one step of `@advisor`, thinking included.
const STEP_OUTPUT: u64 = 8192;
/// Thinking counts against the cap on output, and could leave none for the answer.
const THINKING: u64 = 25_000;
/// What a small budget leaves of that, for guidance.
const LEAST_THINKING: u64 = 4096;
/// The most that a reviewer reads before it starts to use its tools.
const REVIEW_TOKENS: u64 = 60_000;
/// Assumed for a model whose window is not known.
const USUAL_WINDOW: u64 = 64_000;

/// Who is consulted.
#[derive(Clone, Copy)]
pub struct Advisor<'a> {
    pub config: &'a Config,
    pub sandbox: Option<&'a SandboxSettings>,
    pub target: &'a Target,
    /// The settings for guidance, which is one request without tools. The other kinds have none.
    pub guidance: Option<&'a AdvisorSettings>,
    /// Whether it is asked once more after a malformed reply.
    pub repair: bool,
    /// The variant that the user has chosen for the session.
    pub effort: Option<&'a str>,
}

impl<'a> Advisor<'a> {
    /// The user's `advisor` agent, unless its settings are meant for another model.
    fn agent(&self) -> Option<&'a Agent> {
        let agent = self.config.agent(ADVISOR)?;
        match &agent.model {
            Some(own) if *own != self.target.model.reference.to_string() => None,
            _ => Some(agent),
        }
    }

    fn thinks(&self) -> bool {
        let model = &self.target.model;
        let asks_for_it = |options: &Options| {
            ["thinking", "reasoningEffort"].iter().any(|name| options.contains_key(*name))
        };
        let agent = self.agent();
        match self.effort.or(agent.and_then(|agent| agent.variant.as_deref())) {
            Some(variant) if model.variants.contains_key(variant) => variant != "none",
            _ => {
                model.thinks_unasked()
                    || asks_for_it(&model.options)
                    || agent.is_some_and(|it| asks_for_it(&it.options))
            }
        }
    }
}

pub struct Inquiry<'a> {
    advisor: Advisor<'a>,
    subject: Subject,
    trigger: Trigger,
    context: Context,
    log: Log,
    max_output: u64,
    /// How far a budget may lower `max_output`.
    least_output: u64,
    /// The most tokens that one request may hold.
    window: u64,
    /// The malformed reply that it has been asked to mend.
    malformed: Option<Reply>,
}

/// What the advisor did in one step.
pub enum Response {
    Answer(Reply),
    /// Its reply was malformed, and it has been told what was wrong.
    AskedAgain,
    Calls {
        prose: String,
        calls: Vec<(Pos, ToolCall)>,
    },
}

impl<'a> Inquiry<'a> {
    /// `readers` are the read-only tools, and `began` is the session's start.
    pub fn new(
        advisor: Advisor<'a>,
        subject: Subject,
        trigger: Trigger,
        readers: Vec<ToolSpec>,
        began: Millis,
    ) -> Self {
        let Advisor { config, target, guidance, .. } = advisor;
        let own_prompt = config.agent(ADVISOR).and_then(|agent| agent.prompt.as_deref());
        let system =
            format!("{}\n{}", prompts::system(&subject, own_prompt), system::surroundings(config, began));
        let mut offered = if guidance.is_some() { Vec::new() } else { readers };
        offered.extend(tools::answer(&subject));
        if matches!(trigger, Trigger::Plan | Trigger::Stuck | Trigger::Done) {
            offered.push(tools::proceed());
        }

        let limits = &target.model.limits;
        let whole = limits.context.filter(|&window| window > 0).unwrap_or(USUAL_WINDOW);
        let answer = guidance.map_or(STEP_OUTPUT, |settings| settings.max_tokens.into());
        let (most, least) = match (advisor.thinks(), guidance) {
            (false, _) => (answer, answer),
            (true, Some(_)) => (answer + THINKING, answer + LEAST_THINKING),
            (true, None) => (answer + THINKING, answer),
        };
        let least_output = target.model.output_cap(Some(least)).min(whole / 2);
        let max_output = target.model.output_cap(Some(most)).min(whole / 4).max(least_output);
        let window = (whole - max_output).min(limits.input.unwrap_or(u64::MAX)) / 10 * 9;
        let context = Context { system, tools: offered, ..Context::default() };
        let mut inquiry = Self {
            advisor,
            subject,
            context: context.clone(),
            log: Log::default(),
            max_output,
            least_output,
            window,
            trigger,
            malformed: None,
        };
        inquiry.add(Body::Context(context));
        inquiry
    }

    /// Writes the first message from `seen`. `users_task` is the root session's, if `seen` is a subagent's log.
    pub fn show(&mut self, seen: &Log, users_task: Option<&str>) {
        let is_decision = matches!(self.subject, Subject::Decision(_));
        self.show_with(|instructions, room| {
            if is_decision {
                users_words(seen, instructions, room)
            } else {
                transcript(seen, Preface { instructions, users_task }, room)
            }
        });
    }

    /// `write` makes the first message's blocks from the project's instructions, within a number of tokens.
    pub fn show_with(&mut self, write: impl FnOnce(&str, u64) -> Vec<String>) {
        let room = self.opening_room();
        let request = prompts::request(&self.subject, room / 2);
        let room = room.saturating_sub(estimate_tokens(&request));
        let mut blocks = write(&system::instructions(self.advisor.config, self.advisor.sandbox), room);
        blocks.push(request);
        for text in blocks {
            self.add(Body::Reminder(Reminder { text, inside: None }));
        }
    }

    /// Halves the room to think. False if it cannot be any smaller.
    pub fn think_less(&mut self) -> bool {
        let before = self.max_output;
        self.max_output = (before / 2).max(self.least_output);
        self.max_output < before
    }

    /// Leaves less room for the first message, which is yet to be written.
    pub fn shrink_to(&mut self, tokens: u64) {
        self.window = self.window.min(tokens);
    }

    /// An advisor with tools keeps half its window for what it reads.
    fn opening_room(&self) -> u64 {
        let room = self.window.saturating_sub(fixed_tokens(&self.context));
        match self.subject {
            Subject::Guidance { .. } => room,
            Subject::Review { .. } => REVIEW_TOKENS.min(room / 2),
            _ => SUBAGENT_TOKENS.min(room / 2),
        }
    }

    pub fn model(&self) -> &ModelRef {
        &self.advisor.target.model.reference
    }

    pub fn trigger(&self) -> Trigger {
        self.trigger
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub(super) fn answers_in_prose(&self) -> bool {
        tools::answer(&self.subject).is_none()
    }

    pub(super) fn room_left(&self) -> u64 {
        self.window.saturating_sub(used_tokens(&self.log))
    }

    pub(super) fn announce_last_step(&mut self) {
        self.add(Body::Reminder(remind(&self.log, prompts::LAST_STEP)));
    }

    pub(super) fn answer_call(&mut self, result: ToolEnd) {
        self.add(Body::ToolEnd(result));
    }

    /// The next request, on behalf of `session`.
    pub fn order(&self, session: &str) -> Order<'_> {
        let target = self.advisor.target;
        let messages = conversation(&self.log, route(target));
        let agent = self.advisor.agent();
        let cache_key = format!("{session}-{}", self.subject.kind());
        let request = Request {
            tools: &self.context.tools,
            variant: self.advisor.effort.or(agent.and_then(|agent| agent.variant.as_deref())),
            temperature: agent.and_then(|agent| agent.temperature),
            options: agent.map(|agent| &agent.options),
            max_output: Some(self.max_output),
            cache: self.cache(),
            cache_key: Some(&cache_key),
            ..Request::new(&target.model, &self.context.system, &messages)
        };
        let order = Order::new(target, &request, Role::Advisor, used_tokens(&self.log));
        Order { tools: &self.context.tools, ..order }
    }

    fn cache(&self) -> Cache {
        let Some(settings) = self.advisor.guidance else { return Cache::FiveMinutes };
        match settings.caching {
            None => Cache::Off,
            Some(Caching::OneHour) => Cache::OneHour,
            Some(_) => Cache::FiveMinutes,
        }
    }

    /// Takes in a response.
    pub(super) fn take(&mut self, blocks: Vec<Block>, stop: Stop) -> Response {
        let is_cut = matches!(stop, Stop::Length | Stop::ContextFull);
        let (prose, calls) = self.add_step(blocks, stop);
        let reply = if let Some(reply) = calls.iter().find_map(|(_, call)| self.answer_in(call)) {
            reply
        } else if self.advisor.guidance.is_some() {
            self.guidance_in(prose, &calls, is_cut)
        } else if !calls.is_empty() && !is_cut {
            return Response::Calls { prose, calls };
        } else {
            let plain = reply::call_in_prose(&self.subject, &prose).and_then(|call| self.answer_in(&call));
            plain.unwrap_or_else(|| reply::prose(&self.subject, prose, is_cut))
        };
        if !is_cut && self.ask_again(&reply, &calls) { Response::AskedAgain } else { Response::Answer(reply) }
    }

    /// What stands if the request that was to mend it fails.
    pub(super) fn malformed_reply(&self) -> Option<Reply> {
        self.malformed.clone()
    }

    fn guidance_in(&self, prose: String, calls: &[(Pos, ToolCall)], is_cut: bool) -> Reply {
        let may_proceed = !self.context.tools.is_empty() && !is_cut;
        let Some((_, call)) = calls.iter().find(|(_, call)| may_proceed && call.name == tools::PROCEED)
        else {
            return reply::prose(&self.subject, prose, is_cut);
        };
        let reason = call.input["reason"].as_str().unwrap_or_default();
        Reply::Proceed(format!("{prose} {reason}").trim().to_owned())
    }

    /// Tells the advisor what is wrong with a malformed reply, once, if the user has asked for that.
    fn ask_again(&mut self, reply: &Reply, calls: &[(Pos, ToolCall)]) -> bool {
        let Reply::Malformed { why, .. } = reply else { return false };
        let Some(text) = reply::ask_again(&self.subject, why) else { return false };
        if !self.advisor.repair || self.malformed.is_some() {
            return false;
        }
        self.malformed = Some(reply.clone());
        for (pos, _) in calls {
            self.answer_call(ToolEnd::new(*pos, ToolStatus::Failed, &text));
        }
        if calls.is_empty() {
            self.add(Body::Reminder(Reminder { text, inside: None }));
        }
        true
    }

    fn add_step(&mut self, blocks: Vec<Block>, stop: Stop) -> (String, Vec<(Pos, ToolCall)>) {
        let step = self.add(Body::StepStart(StepStart {
            id: String::new(),
            message_id: String::new(),
            prompt: 0,
            agent: ADVISOR.to_owned(),
            model: self.model().clone(),
            variant: None,
            protocol: Some(route(self.advisor.target).protocol),
            purpose: Purpose::Work,
        }));
        let mut calls = Vec::new();
        for block in blocks {
            if let Meaning::ToolCall(call) = &block.meaning {
                calls.push((self.log.len(), call.clone()));
            }
            self.add(Body::Block(LoggedBlock { id: String::new(), step, started: 0, block }));
        }
        let ending = Ending::Finished(stop);
        self.add(Body::StepEnd(StepEnd { id: String::new(), step, ending, tokens: Tokens::default() }));
        let prose = self.log.steps_from(step).iter().map(|step| step.text()).collect();
        (prose, calls)
    }

    /// The first call of a tool for answers ends the consultation, valid or not.
    fn answer_in(&self, call: &ToolCall) -> Option<Reply> {
        let Config { root, directory, .. } = self.advisor.config;
        // The advisor's tools take paths from the working directory, which may lie below the root.
        let is_in_file = |path: &str, quote: &str| {
            quote_is_in_file(root, &directory.join(path).to_string_lossy(), quote)
                || quote_is_in_file(root, path, quote)
        };
        reply::of_call(&self.subject, call, is_in_file)
    }

    fn add(&mut self, body: Body) -> Pos {
        self.log.push(Entry { time: 0, body })
    }
}
