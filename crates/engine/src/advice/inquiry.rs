//! The advisor's side of a consultation: one request for guidance, or a few with read-only tools.
//!
//! Its conversation lives in a log of its own that is never stored. The session gets the charges and the reply.

use counsel_advisor::limits::OverLimit;
use counsel_advisor::transcript::{Preface, SUBAGENT_TOKENS, clip, transcript, users_task, users_words};
use counsel_advisor::{prompts, reply, tools};
use counsel_api::PartAddress;
use counsel_config::{ADVISOR, Caching, Rule};
use counsel_provider::{Cache, Encoded, Finish, Request};
use counsel_session::compaction::{fixed_tokens, used_tokens};
use counsel_session::conversation::{Route, conversation};
use counsel_session::turn::remind;
use counsel_session::{
    Block, Body, Context, Ending, Entry, Log, LoggedBlock, Meaning, Pos, Protocol, Purpose, Reminder, Reply,
    Role, StepEnd, StepStart, Stop, Subject, Tokens, ToolCall, ToolEnd, ToolStatus, estimate_tokens,
};
use counsel_tools::{ToolError, quote_is_in_file};
use futures_util::future::join_all;

use crate::exchange::{Break, Exchange};
use crate::models::Target;
use crate::turn::Turn;
use crate::{Flow, context, guard};

const MOST_STEPS: usize = 8;
const MOST_CALLS_IN_A_STEP: usize = 12;
const TOOLS: [&str; 3] = ["read", "grep", "glob"];
/// Room for one step of `@advisor`, thinking included.
const STEP_OUTPUT: u64 = 8192;
/// Assumed for a model whose window is not known.
const USUAL_WINDOW: u64 = 64_000;

pub struct Inquiry<'a> {
    turn: &'a Turn,
    target: &'a Target,
    subject: &'a Subject,
    context: Context,
    log: Log,
    max_output: u64,
    cache: Cache,
    /// The most tokens that one request may hold.
    window: u64,
}

impl<'a> Inquiry<'a> {
    pub fn new(turn: &'a Turn, target: &'a Target, subject: &'a Subject) -> Self {
        let config = &turn.lineup.config;
        let guide = turn.lineup.guide.as_ref().filter(|_| matches!(subject, Subject::Guidance { .. }));
        let own = config.agent(ADVISOR).and_then(|agent| agent.prompt.as_deref());
        let mut offered = counsel_tools::specs(false);
        offered.retain(|tool| guide.is_none() && TOOLS.contains(&tool.name.as_str()));
        offered.extend(tools::answer(subject));
        let surroundings = context::surroundings(config, turn.journal.read(Log::began));
        let system = format!("{}\n{surroundings}", prompts::system(subject, own));
        let context = Context { system, tools: offered, ..Context::default() };
        let limits = &target.model.limits;
        let whole = limits.context.filter(|&window| window > 0).unwrap_or(USUAL_WINDOW);
        let wanted = guide.map_or(STEP_OUTPUT, |guide| guide.settings.max_tokens.into());
        let max_output = target.model.output_cap(Some(wanted)).min(whole / 2);
        let window = (whole - max_output).min(limits.input.unwrap_or(u64::MAX)) / 10 * 9;
        let cache = match guide.map(|guide| guide.settings.caching) {
            Some(None) => Cache::Off,
            Some(Some(Caching::OneHour)) => Cache::OneHour,
            _ => Cache::FiveMinutes,
        };
        let mut inquiry =
            Self { turn, target, subject, context, log: Log::default(), max_output, cache, window };
        inquiry.open(guide.is_some());
        inquiry
    }

    /// Writes the first message. An advisor with tools keeps half its window for what it reads.
    fn open(&mut self, is_guidance: bool) {
        let room = self.window.saturating_sub(fixed_tokens(&self.context));
        let room = if is_guidance { room } else { SUBAGENT_TOKENS.min(room / 2) };
        let request = prompts::request(self.subject, room / 2);
        let room = room.saturating_sub(estimate_tokens(&request));
        let instructions = context::instructions(&self.turn.lineup.config);
        let task = (self.turn.journal.id() != self.turn.family.root.id())
            .then(|| self.turn.family.root.read(users_task));
        let preface = Preface { instructions: &instructions, users_task: task.as_deref() };
        let blocks = self.turn.journal.read(|log| match self.subject {
            Subject::Decision(_) => users_words(log, room),
            _ => transcript(log, preface, room),
        });
        self.add(Body::Context(self.context.clone()));
        for text in blocks.into_iter().chain([request]) {
            self.add(Body::Reminder(Reminder { text, inside: None }));
        }
    }

    fn add(&mut self, body: Body) -> Pos {
        self.log.push(Entry { time: 0, body })
    }

    /// Whether the next request fits the budget at its dearest.
    pub fn check_budget(&self) -> Flow<Result<(), OverLimit>> {
        let size = used_tokens(&self.log);
        let mut most = Tokens { output: self.max_output, ..Tokens::default() };
        *match (self.target.endpoint.protocol, self.cache) {
            (Protocol::Messages, Cache::FiveMinutes) => &mut most.cache_write,
            (Protocol::Messages, Cache::OneHour) => &mut most.cache_write_1h,
            _ => &mut most.input,
        } = size;
        Ok(self.turn.purse()?.check(self.target.model.price(size), &most))
    }

    pub async fn run(mut self, start: Pos, shown_in: &PartAddress) -> Flow<Reply> {
        let is_prose = tools::answer(self.subject).is_none();
        let mut prose = String::new();
        for number in 1..=MOST_STEPS {
            if number == MOST_STEPS {
                self.add(Body::Reminder(remind(&self.log, prompts::LAST_STEP)));
            }
            if let (true, Err(limit)) = (number > 1, self.check_budget()?) {
                return Ok(Reply::Failed(limit.to_string()));
            }
            let mut exchange = Exchange::new(self.turn, self.target, Role::Advisor);
            exchange.consultation = Some(start);
            let show = |text| {
                if is_prose {
                    self.turn.project().send(shown_in.advice_delta(text));
                }
            };
            let (blocks, stop) = match exchange.complete(&self.encode(), show).await {
                Ok((blocks, Finish::Stopped(stop))) => (blocks, stop),
                Ok((_, Finish::Discarded(failure))) => return Ok(Reply::Failed(failure.message)),
                Err(Break::Provider(error)) => return Ok(Reply::Failed(error.message)),
                Err(Break::Turn(outcome)) => return Err(outcome),
            };
            let is_cut = matches!(stop, Stop::Length | Stop::ContextFull);
            let calls;
            (prose, calls) = self.take(blocks, stop);
            if let Some(reply) = calls.iter().find_map(|(_, call)| self.answer_in(call)) {
                return Ok(reply);
            }
            if calls.is_empty() || is_cut || self.context.tools.is_empty() {
                return Ok(reply::prose(self.subject, prose, is_cut));
            }
            self.run_calls(&calls).await;
        }
        Ok(Reply::Malformed { text: prose, why: format!("it used its {MOST_STEPS} steps without answering") })
    }

    fn encode(&self) -> Encoded {
        let endpoint = &self.target.endpoint;
        let route = Route {
            provider: &endpoint.provider,
            protocol: endpoint.protocol,
            advice_blocks: false,
            resumes: false,
        };
        let messages = conversation(&self.log, route);
        let model = self.target.model.reference.to_string();
        let agent = self
            .turn
            .lineup
            .config
            .agent(ADVISOR)
            .filter(|agent| agent.model.as_ref().is_none_or(|own| *own == model));
        let cache_key = format!("{}-{}", self.turn.journal.id(), self.subject.kind());
        let request = Request {
            tools: &self.context.tools,
            variant: agent.and_then(|agent| agent.variant.as_deref()),
            temperature: agent.and_then(|agent| agent.temperature),
            options: agent.map(|agent| &agent.options),
            max_output: Some(self.max_output),
            cache: self.cache,
            cache_key: Some(&cache_key),
            ..Request::new(&self.target.model, &self.context.system, &messages)
        };
        request.encode(endpoint)
    }

    /// Logs a response, and returns its prose and its calls.
    fn take(&mut self, blocks: Vec<Block>, stop: Stop) -> (String, Vec<(Pos, ToolCall)>) {
        let start = self.turn.step_start(Purpose::Work, 0, Some(self.target.endpoint.protocol));
        let step =
            self.add(Body::StepStart(StepStart { model: self.target.model.reference.clone(), ..start }));
        let mut calls = Vec::new();
        for block in blocks {
            if let Meaning::ToolCall(call) = &block.meaning {
                calls.push((self.log.len(), call.clone()));
            }
            self.add(Body::Block(LoggedBlock { id: String::new(), step, started: 0, block }));
        }
        let ending = Ending::Finished(stop);
        self.add(Body::StepEnd(StepEnd { id: String::new(), step, ending, tokens: Tokens::default() }));
        (self.log.steps_from(step).iter().map(|step| step.text()).collect(), calls)
    }

    /// The first `opinion` or `verdict` call ends the consultation, valid or not.
    fn answer_in(&self, call: &ToolCall) -> Option<Reply> {
        let (root, directory) = (&self.turn.lineup.config.root, &self.turn.lineup.config.directory);
        // The advisor's tools take paths from the working directory, which may lie below the root.
        let is_in_file = |path: &str, quote: &str| {
            quote_is_in_file(root, &directory.join(path).to_string_lossy(), quote)
                || quote_is_in_file(root, path, quote)
        };
        Some(match (self.subject, call.name.as_str()) {
            (Subject::Decision(decision), tools::OPINION) => reply::opinion(call, decision, is_in_file),
            (Subject::RedTeam { .. }, tools::VERDICT) => reply::verdict(call),
            (_, tools::OPINION | tools::VERDICT) => Reply::Malformed {
                text: call.input.to_string(),
                why: format!("`{}` is not the answer asked for", call.name),
            },
            _ => return None,
        })
    }

    async fn run_calls(&mut self, calls: &[(Pos, ToolCall)]) {
        let calls = &calls[..calls.len().min(MOST_CALLS_IN_A_STEP)];
        let results = join_all(calls.iter().map(|(_, call)| self.look(call))).await;
        let room = self.window.saturating_sub(used_tokens(&self.log)) / 2 / calls.len().max(1) as u64;
        for ((pos, _), result) in calls.iter().zip(results) {
            let end = match result {
                Ok(text) => ToolEnd::new(*pos, ToolStatus::Completed, clip(&text, room)),
                Err(error) => ToolEnd::new(*pos, ToolStatus::Failed, error.to_string()),
            };
            self.add(Body::ToolEnd(end));
        }
    }

    /// The advisor reads only what both it and the executor may read without asking.
    async fn look(&self, call: &ToolCall) -> Result<String, ToolError> {
        if !TOOLS.contains(&call.name.as_str()) {
            return Err(ToolError::failed(format!(
                "You have no tool named `{}`, and can only read.",
                call.name
            )));
        }
        let lineup = &self.turn.lineup;
        let mut prepared = lineup.toolbox.prepare(&call.name, &call.input, &|_| None).await?;
        prepared.guard_reads(lineup.may_read());
        let own: Option<&[Rule]> = lineup.config.agent(ADVISOR).map(|agent| agent.rules.as_slice());
        if !own
            .into_iter()
            .chain([lineup.rules.as_slice()])
            .all(|rules| guard::allows(rules, &prepared.needs))
        {
            return Err(ToolError::failed("The user's rules do not let you read this."));
        }
        Ok(prepared.run(self.turn.cancel.clone(), &|_| ()).await?.text)
    }
}
