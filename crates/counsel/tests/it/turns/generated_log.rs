//! Seeded logs of sessions that use everything a log can hold, written as the engine would write them.

use counsel_advisor::reply;
use counsel_advisor::verify::{self, Move, brief};
use counsel_config::VerifySettings;
use counsel_provider::catalogue::ModelEntry;
use counsel_provider::{Encoded, Encoder, Endpoint, Request};
use counsel_session::conversation::{Route, conversation};
use counsel_session::turn::{self, Next};
use counsel_session::{
    Advice, Block, Body, CheckEnd, CheckStatus, Compaction, ConsultEnd, ConsultStart, Context, Delivery,
    Ending, Entry, Failure, FailureKind, Log, LoggedBlock, Meaning, ModelRef, NativeAdvisor, Outcome, Pos,
    Prompt, PromptContent, PromptPart, Protocol, Purpose, Repair, Reply, Round, RoundEvent, StepEnd,
    StepStart, Stop, Subject, Tokens, ToolCall, ToolEnd, ToolSpec, ToolStart, ToolStatus, Trigger, fork,
    recovery,
};
use counsel_testkit::{Value, json, rules};
use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub struct Way {
    provider: &'static str,
    protocol: Protocol,
    /// The route accepts native advice.
    blocks: bool,
    /// The native advisor is offered.
    offered: bool,
}

/// Native, native with the advisor off, the same provider through a gateway, and each other protocol.
pub const WAYS: [Way; 7] = [
    Way { provider: "anthropic", protocol: Protocol::Messages, blocks: true, offered: true },
    Way { provider: "anthropic", protocol: Protocol::Messages, blocks: true, offered: false },
    Way { provider: "anthropic", protocol: Protocol::Messages, blocks: false, offered: false },
    Way { provider: "local", protocol: Protocol::Chat, blocks: false, offered: false },
    Way { provider: "remote", protocol: Protocol::Responses, blocks: false, offered: false },
    Way { provider: "google", protocol: Protocol::Gemini, blocks: false, offered: false },
    Way { provider: "bedrock", protocol: Protocol::Converse, blocks: false, offered: false },
];

impl Way {
    fn model(self) -> ModelRef {
        ModelRef::new(self.provider, self.route().model)
    }

    fn context(self) -> Context {
        let parameters = json!({ "type": "object", "properties": {} });
        let advisor =
            NativeAdvisor { model: "claude-opus-5-5".into(), max_uses: 9, max_tokens: 2048, caching: None };
        Context {
            system: "Work.".into(),
            tools: vec![ToolSpec { name: "bash".into(), description: "Runs.".into(), parameters }],
            native_advisor: self.offered.then_some(advisor),
            advice_blocks: self.blocks,
        }
    }

    pub fn route(self) -> Route<'static> {
        let Self { provider, protocol, blocks, offered } = self;
        let is_claude = matches!(protocol, Protocol::Messages | Protocol::Converse);
        let model = if is_claude { "claude-sonnet-5-5" } else { "model" };
        Route { provider, model, protocol, advice_blocks: blocks, resumes: offered }
    }

    /// The next request: from the whole log, or by an encoder that has made the earlier ones.
    pub fn encode(self, log: &Log, encoder: Option<&mut Encoder>) -> Encoded {
        let (context, model) = (self.context(), ModelEntry::default().model(self.model()));
        let url = "http://127.0.0.1/v1".parse().expect("a URL");
        let endpoint =
            Endpoint { native_advisor: self.blocks, ..Endpoint::new(self.provider, self.protocol, url) };
        let request = Request {
            tools: &context.tools,
            native_advisor: context.native_advisor.as_ref(),
            advice_blocks: self.blocks,
            ..Request::new(&model, &context.system, &[])
        };
        match encoder {
            Some(encoder) => encoder.encode(request, log, self.route(), &endpoint),
            None => Request { messages: &conversation(log, self.route()), ..request }.encode(&endpoint),
        }
    }

    /// The body of the next request, which the provider must accept.
    #[track_caller]
    pub fn valid_request(self, log: &Log) -> Value {
        let Self { protocol, blocks, .. } = self;
        let encoded = self.encode(log, None);
        let body = serde_json::from_slice(&encoded.body).expect("the body is JSON");
        let betas = &encoded.betas.join(",");
        let refusals = match protocol {
            Protocol::Messages => {
                rules::messages(&body, rules::Endpoint { version: "", betas, knows_advisor: blocks })
            }
            Protocol::Chat => rules::chat(&body),
            Protocol::Responses => rules::responses(&body),
            Protocol::Gemini => rules::gemini(&body),
            Protocol::Converse => rules::converse(&body),
        };
        assert!(refusals.is_empty(), "{refusals:?} on {self:?}\n{body:#}\n{}", listing(log));
        body
    }
}

fn listing(log: &Log) -> String {
    log.entries().iter().enumerate().map(|(pos, entry)| format!("{pos} {:?}\n", entry.body)).collect()
}

#[derive(Clone)]
pub struct Author {
    pub log: Log,
    rng: Rng,
}

impl Author {
    pub fn new(log: Log, seed: u64) -> Self {
        Self { log, rng: Rng::with_seed(seed) }
    }

    /// Adds turns, and whatever can happen between them, until the log has `length` entries.
    pub fn write(&mut self, length: usize) {
        while self.log.len() < length {
            let way = if self.rng.bool() { WAYS[0] } else { WAYS[self.rng.usize(..WAYS.len())] };
            self.turn(way);
            let prompts = self.log.visible().filter(|(_, body)| matches!(body, Body::Prompt(_)));
            let earlier = self.rng.choice(prompts.map(|(pos, _)| pos).collect::<Vec<_>>());
            match self.rng.u8(0..10) {
                0 | 1 => drop(self.push(Body::Revert { to: earlier })),
                2 => [earlier, None].into_iter().for_each(|to| _ = self.push(Body::Revert { to })),
                3 | 4 => {
                    let end = self.rng.usize(self.log.len() / 2..=self.log.len());
                    self.log =
                        fork::fork(&self.log, end, "origin", 0, |_| String::new()).into_iter().collect();
                }
                _ => {}
            }
        }
    }

    pub fn close(&mut self, outcome: Outcome) {
        for body in recovery::close(&self.log, outcome, String::new) {
            self.push(body);
        }
    }

    /// Starts a turn on `way`.
    pub fn begin(&mut self, way: Way) {
        self.prompt(way, Delivery::Now);
        if self.log.context() != Some(&way.context()) {
            self.push(Body::Context(way.context()));
        }
    }

    fn push(&mut self, body: Body) -> Pos {
        self.log.push(Entry { time: 0, body })
    }

    fn sometimes(&mut self, one_in: u8) -> bool {
        self.rng.u8(0..one_in) == 0
    }

    fn prompt(&mut self, way: Way, delivery: Delivery) {
        let content = PromptContent::Text(format!("Prompt {}", self.log.len()));
        let (message_id, agent, variant, system, tools) = Default::default();
        let parts = vec![PromptPart { id: String::new(), content }];
        self.push(Body::Prompt(Prompt {
            message_id,
            parts,
            agent,
            model: way.model(),
            variant,
            system,
            tools,
            delivery,
        }));
    }

    fn turn(&mut self, way: Way) {
        self.begin(way);
        while !self.sometimes(25) {
            if self.sometimes(20) {
                self.prompt(way, Delivery::Queued);
            }
            let body = match turn::next(&self.log, Some(5)) {
                Next::Request if self.sometimes(10) => self.compaction(),
                Next::Request | Next::Resume if self.sometimes(25) => {
                    Body::Repair(if self.rng.bool() { Repair::Advice } else { Repair::Reasoning })
                }
                Next::Request | Next::Resume => match self.respond(way) {
                    Some(()) => continue,
                    None => break,
                },
                Next::RunCalls(calls) => self.run(calls[0]),
                Next::SkipCalls(calls, why) => Body::ToolEnd(ToolEnd::new(calls[0], ToolStatus::NotRun, why)),
                Next::Abandon(call) => Body::Abandon { call },
                Next::Deliver => Body::Deliver { prompt: self.log.queued()[0] },
                Next::Remind(reminder) => Body::Reminder(reminder),
                Next::Finish if self.sometimes(2) && self.verify() => continue,
                Next::Finish | Next::OutOfSteps | Next::Fail(_) => return self.close(Outcome::Finished),
            };
            self.push(body);
        }
        self.close(Outcome::Cancelled);
    }

    /// Follows the policy of verification until it concludes, or sends the executor back, which gives true.
    fn verify(&mut self) -> bool {
        let settings = VerifySettings {
            check: Some("make".into()),
            review: true,
            takeover: true,
            rounds: 1,
            ..VerifySettings::default()
        };
        loop {
            match verify::next(&self.log, &settings, true) {
                Move::Check(command) | Move::CheckIfChanged { command, .. } => {
                    let start = self.round(RoundEvent::Check { command });
                    let status = CheckStatus::Exited(self.rng.i32(0..2));
                    self.push(Body::CheckEnd(CheckEnd {
                        start,
                        status,
                        output: String::new(),
                        disturbed: false,
                        tree: None,
                    }));
                }
                Move::Review => {
                    let subject = verify::review_subject(&self.log);
                    let objections = json!([{ "severity": "blocking", "claim": self.log.len().to_string() }]);
                    let input = json!({ "objections": objections });
                    let call = ToolCall { id: String::new(), name: "review".into(), input, malformed: None };
                    let review = reply::of_call(&subject, &call, |_, _| true).expect("a review");
                    self.consult(subject, review);
                }
                Move::SendBack(sent_back) if !sent_back.takeover => {
                    let text = brief::for_worker(&self.log, &sent_back);
                    self.round(RoundEvent::SentBack(sent_back));
                    self.push(Body::Reminder(turn::remind(&self.log, text)));
                    return true;
                }
                Move::SendBack(sent_back) => {
                    self.round(RoundEvent::SentBack(sent_back));
                    self.take_over();
                }
                Move::TakeOver => self.take_over(),
                Move::Conclude(failure) => {
                    self.round(RoundEvent::Result(verify::result(&self.log, failure, Vec::new())));
                    return false;
                }
            }
        }
    }

    fn round(&mut self, event: RoundEvent) -> Pos {
        self.push(Body::Round(Round { id: String::new(), message_id: String::new(), event }))
    }

    fn take_over(&mut self) {
        self.consult(Subject::Takeover { session: "child".into() }, Reply::Prose("Mended.".into()));
        self.push(Body::Reminder(turn::remind(&self.log, brief::after_takeover("advisor", "Mended."))));
    }

    fn consult(&mut self, subject: Subject, reply: Reply) {
        let (id, message_id, model) = Default::default();
        let start = ConsultStart { id, message_id, call: None, trigger: Trigger::Verify, model, subject };
        let start = self.push(Body::ConsultStart(start));
        self.push(Body::ConsultEnd(ConsultEnd::new(start, reply)));
    }

    /// Cuts anywhere at all, which is more than the engine may do.
    fn compaction(&mut self) -> Body {
        Body::Compaction(Compaction {
            summary: "So far.".into(),
            keep_from: self.rng.usize(..=self.log.len()),
        })
    }

    fn run(&mut self, call: Pos) -> Body {
        self.push(Body::ToolStart(ToolStart { call, title: String::new(), metadata: Value::Null }));
        if self.sometimes(6) {
            self.push(Body::Reminder(turn::remind(&self.log, "Mind the tests.")));
        }
        let status = if self.rng.bool() { ToolStatus::Completed } else { ToolStatus::Failed };
        Body::ToolEnd(ToolEnd::new(call, status, ["", " \n", "Output"][self.rng.usize(..3)]))
    }

    /// Logs a response. `None` ends the turn: it was interrupted, or it failed and may not be retried.
    fn respond(&mut self, way: Way) -> Option<()> {
        let request = way.valid_request(&self.log);
        let pending = self.log.pending_calls(&self.log.turn_steps());
        let pending = pending.iter().filter_map(|&call| match &self.log.block(call)?.block.meaning {
            Meaning::AdvisorCall { id } => Some(id.clone()),
            _ => None,
        });
        let pending = pending.collect();
        let (meanings, stop) = self.response(way, pending);
        let consults =
            meanings.iter().any(|it| matches!(it, Meaning::AdvisorCall { .. } | Meaning::Advice { .. }));
        let (id, message_id, agent, variant) = Default::default();
        let (prompt, model, protocol) = (self.log.last_prompt()?.0, way.model(), Some(way.protocol));
        let start =
            StepStart { id, message_id, prompt, agent, model, variant, protocol, purpose: Purpose::Work };
        let step = self.push(Body::StepStart(start));

        let mut natives: Vec<Value> =
            meanings.iter().map(|m| native(way.protocol, m, self.rng.u32(..))).collect();
        rules::sign(&request, &mut natives);
        for (meaning, native) in meanings.into_iter().zip(natives) {
            let native = serde_json::value::to_raw_value(&native).ok().filter(|_| !native.is_null());
            self.push(Body::Block(LoggedBlock {
                id: String::new(),
                step,
                started: 0,
                block: Block { meaning, native },
            }));
        }
        let ending = match self.rng.u8(0..14) {
            0 => return None,
            1 => Ending::Discarded(Failure::new(FailureKind::ContentFilter, "Refused.")),
            2 => Ending::Finished(Stop::Length),
            3 => Ending::Finished(Stop::Done),
            _ => Ending::Finished(stop),
        };
        let goes_on = !(consults && matches!(ending, Ending::Discarded(_)));
        self.push(Body::StepEnd(StepEnd { id: String::new(), step, ending, tokens: Tokens::default() }));
        goes_on.then_some(())
    }

    fn response(&mut self, way: Way, pending: Vec<String>) -> (Vec<Meaning>, Stop) {
        let mut blocks: Vec<Meaning> = pending.into_iter().map(|id| self.advice(id)).collect();
        let mut stop = Stop::Done;
        for _ in 0..self.rng.u8(0..5) {
            let id = format!("srvtoolu_{}", self.rng.u32(..));
            match self.rng.u8(0..if way.offered { 8 } else { 5 }) {
                0 | 1 => blocks.push(Meaning::Reasoning("Hm.".into())),
                2 => blocks.push(Meaning::Text(["Words.", "Words. ", " ", ""][self.rng.usize(..4)].into())),
                3 | 4 => {
                    blocks.push(self.call(way));
                    stop = Stop::ToolCalls;
                }
                5 => blocks.extend([Meaning::AdvisorCall { id: id.clone() }, self.advice(id)]),
                _ => {
                    blocks.push(Meaning::AdvisorCall { id });
                    if self.rng.bool() {
                        blocks.extend([Meaning::Reasoning("Meanwhile.".into()), self.call(way)]);
                        stop = Stop::ToolCalls;
                    }
                    return (blocks, if stop == Stop::Done { Stop::Pause } else { stop });
                }
            }
        }
        (blocks, stop)
    }

    fn advice(&mut self, id: String) -> Meaning {
        let kinds =
            [Advice::Readable("Use a queue.".into()), Advice::Encrypted, Advice::Error("overloaded".into())];
        Meaning::Advice { id, advice: kinds[self.rng.usize(..kinds.len())].clone() }
    }

    /// Local servers repeat ids, and use characters and lengths that others refuse.
    fn call(&mut self, way: Way) -> Meaning {
        let number = self.rng.u32(..);
        let ids =
            [format!("call_{number}"), "call_0".into(), "functions.bash:0".into(), format!("{number:060}")];
        let is_odd = matches!(way.protocol, Protocol::Chat | Protocol::Responses | Protocol::Gemini);
        let id = ids[if is_odd { self.rng.usize(..ids.len()) } else { 0 }].clone();
        Meaning::ToolCall(ToolCall { id, name: "bash".into(), input: json!({}), malformed: None })
    }
}

/// The JSON that the protocol's decoder keeps beside a block, or null.
fn native(protocol: Protocol, meaning: &Meaning, number: u32) -> Value {
    match (protocol, meaning) {
        (Protocol::Messages, Meaning::Text(text)) => json!({ "type": "text", "text": text }),
        (Protocol::Messages, Meaning::Reasoning(text)) => json!({ "type": "thinking", "thinking": text }),
        (Protocol::Messages, Meaning::ToolCall(call)) => {
            json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.input })
        }
        (_, Meaning::AdvisorCall { id }) => {
            json!({ "type": "server_tool_use", "id": id, "name": "advisor", "input": {} })
        }
        (_, Meaning::Advice { id, advice }) => {
            let content = match advice {
                Advice::Readable(text) => json!({ "type": "advisor_result", "text": text }),
                Advice::Encrypted => {
                    json!({ "type": "advisor_redacted_result", "encrypted_content": CIPHERTEXT })
                }
                Advice::Error(code) => json!({ "type": "advisor_tool_result_error", "error_code": code }),
            };
            json!({ "type": "advisor_tool_result", "tool_use_id": id, "content": content })
        }
        (Protocol::Chat, Meaning::Reasoning(text)) => json!({ "reasoning_content": text }),
        (Protocol::Responses, Meaning::Text(text)) => {
            let content = json!([{ "type": "output_text", "text": text }]);
            json!({ "type": "message", "id": format!("msg_{number}"), "role": "assistant", "content": content })
        }
        (Protocol::Responses, Meaning::Reasoning(_)) => {
            json!({ "type": "reasoning", "id": format!("rs_{number}"), "summary": [], "encrypted_content": "x" })
        }
        (Protocol::Responses, Meaning::ToolCall(call)) => {
            json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": "{}" })
        }
        (Protocol::Gemini, Meaning::Text(text) | Meaning::Reasoning(text)) if number.is_multiple_of(2) => {
            json!([{ "text": text, "thought": matches!(meaning, Meaning::Reasoning(_)), "thoughtSignature": "x" }])
        }
        (Protocol::Gemini, Meaning::ToolCall(call)) => {
            json!([{ "functionCall": { "id": call.id, "name": call.name, "args": {} }, "thoughtSignature": "x" }])
        }
        (Protocol::Converse, Meaning::Reasoning(text)) => {
            json!({ "reasoningContent": { "reasoningText": { "text": text, "signature": "x" } } })
        }
        _ => Value::Null,
    }
}

pub const CIPHERTEXT: &str = "c2VhbGVk";
