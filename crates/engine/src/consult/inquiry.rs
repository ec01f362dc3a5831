//! The advisor's side of a consultation. Its conversation lives in a log of its own, which is never stored.

use counsel_advisor::transcript::{Preface, SUBAGENT_TOKENS, transcript, users_words};
use counsel_advisor::{prompts, reply, tools};
use counsel_config::{ADVISOR, AdvisorSettings, Agent, Caching, Config};
use counsel_provider::{Cache, Request};
use counsel_session::compaction::{fixed_tokens, used_tokens};
use counsel_session::conversation::conversation;
use counsel_session::turn::remind;
use counsel_session::{
    Block, Body, Context, Ending, Entry, Log, LoggedBlock, Meaning, Millis, ModelRef, Pos, Purpose, Reminder,
    Reply, Role, StepEnd, StepStart, Stop, Subject, Tokens, ToolCall, ToolEnd, ToolSpec, estimate_tokens,
};
use counsel_tools::quote_is_in_file;

use crate::exchange::{Order, route};
use crate::lineup::system;
use crate::models::Target;

pub const MOST_STEPS: usize = 8;
/// Room for one step of `@advisor`, thinking included.
const STEP_OUTPUT: u64 = 8192;
/// Assumed for a model whose window is not known.
const USUAL_WINDOW: u64 = 64_000;

/// Who is consulted.
#[derive(Clone, Copy)]
pub struct Advisor<'a> {
    pub config: &'a Config,
    pub target: &'a Target,
    /// The settings for guidance, which is one request without tools. The other kinds have none.
    pub guidance: Option<&'a AdvisorSettings>,
}

pub struct Inquiry<'a> {
    advisor: Advisor<'a>,
    subject: Subject,
    context: Context,
    log: Log,
    max_output: u64,
    /// The most tokens that one request may hold.
    window: u64,
}

/// What the advisor did in one step.
pub enum Response {
    Answer(Reply),
    Calls { prose: String, calls: Vec<(Pos, ToolCall)> },
}

impl<'a> Inquiry<'a> {
    /// `readers` are the read-only tools, and `began` is the session's start.
    pub fn new(advisor: Advisor<'a>, subject: Subject, readers: Vec<ToolSpec>, began: Millis) -> Self {
        let Advisor { config, target, guidance } = advisor;
        let own_prompt = config.agent(ADVISOR).and_then(|agent| agent.prompt.as_deref());
        let system =
            format!("{}\n{}", prompts::system(&subject, own_prompt), system::surroundings(config, began));
        let mut offered = if guidance.is_some() { Vec::new() } else { readers };
        offered.extend(tools::answer(&subject));

        let limits = &target.model.limits;
        let whole = limits.context.filter(|&window| window > 0).unwrap_or(USUAL_WINDOW);
        let wanted = guidance.map_or(STEP_OUTPUT, |settings| settings.max_tokens.into());
        let max_output = target.model.output_cap(Some(wanted)).min(whole / 2);
        let window = (whole - max_output).min(limits.input.unwrap_or(u64::MAX)) / 10 * 9;
        let context = Context { system, tools: offered, ..Context::default() };
        let mut inquiry =
            Self { advisor, subject, context: context.clone(), log: Log::default(), max_output, window };
        inquiry.add(Body::Context(context));
        inquiry
    }

    /// Writes the first message from `seen`. `users_task` is the root session's, if `seen` is a subagent's log.
    pub fn show(&mut self, seen: &Log, users_task: Option<&str>) {
        let room = self.opening_room();
        let request = prompts::request(&self.subject, room / 2);
        let room = room.saturating_sub(estimate_tokens(&request));
        let instructions = system::instructions(self.advisor.config);
        let mut blocks = match self.subject {
            Subject::Decision(_) => users_words(seen, room),
            _ => transcript(seen, Preface { instructions: &instructions, users_task }, room),
        };
        blocks.push(request);
        for text in blocks {
            self.add(Body::Reminder(Reminder { text, inside: None }));
        }
    }

    /// An advisor with tools keeps half its window for what it reads.
    fn opening_room(&self) -> u64 {
        let room = self.window.saturating_sub(fixed_tokens(&self.context));
        if self.advisor.guidance.is_some() { room } else { SUBAGENT_TOKENS.min(room / 2) }
    }

    pub fn model(&self) -> &ModelRef {
        &self.advisor.target.model.reference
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
    pub(super) fn order(&self, session: &str) -> Order<'_> {
        let target = self.advisor.target;
        let messages = conversation(&self.log, route(target));
        let agent = self.agent();
        let cache_key = format!("{session}-{}", self.subject.kind());
        let request = Request {
            tools: &self.context.tools,
            variant: agent.and_then(|agent| agent.variant.as_deref()),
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

    /// The user's `advisor` agent, unless its settings are meant for another model.
    fn agent(&self) -> Option<&Agent> {
        let agent = self.advisor.config.agent(ADVISOR)?;
        match &agent.model {
            Some(own) if *own != self.model().to_string() => None,
            _ => Some(agent),
        }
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
        if let Some(reply) = calls.iter().find_map(|(_, call)| self.answer_in(call)) {
            return Response::Answer(reply);
        }
        if calls.is_empty() || is_cut || self.context.tools.is_empty() {
            return Response::Answer(reply::prose(&self.subject, prose, is_cut));
        }
        Response::Calls { prose, calls }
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
        Some(match (&self.subject, call.name.as_str()) {
            (Subject::Decision(decision), tools::OPINION) => reply::opinion(call, decision, is_in_file),
            (Subject::RedTeam { .. }, tools::VERDICT) => reply::verdict(call),
            (_, tools::OPINION | tools::VERDICT) => Reply::Malformed {
                text: call.input.to_string(),
                why: format!("`{}` is not the answer asked for", call.name),
            },
            _ => return None,
        })
    }

    fn add(&mut self, body: Body) -> Pos {
        self.log.push(Entry { time: 0, body })
    }
}
