//! Writes a log as the engine does, while a client follows its events.

use counsel_api::{AssistantMessage, Event, MessageWithParts, PartKind, ToolPart, ids, project};
use counsel_session::*;
use serde_json::json;

pub struct Story {
    pub header: Header,
    pub log: Log,
    pub events: Vec<Event>,
    /// What a client has made of the events.
    followed: Vec<MessageWithParts>,
    prompt: Pos,
    step: Pos,
}

pub fn executor() -> ModelRef {
    ModelRef::new("anthropic", "fast")
}

pub fn advisor() -> ModelRef {
    ModelRef::new("anthropic", "strong")
}

pub fn decision() -> Decision {
    let option = |label: &str| Choice { label: label.into(), description: None };
    Decision {
        question: "Which store?".into(),
        context: None,
        options: vec![option("sqlite"), option("postgres")],
        recommendation: "sqlite".into(),
        reason: "It needs no server.".into(),
    }
}

pub fn opinion(choice: &str) -> Reply {
    let (choice, reasoning) = (choice.into(), "There are many writers.".into());
    Reply::Opinion(Opinion { kind: OpinionKind::Factual, choice, confidence: 9, reasoning, evidence: vec![] })
}

impl Story {
    pub fn new() -> Self {
        let (project, directory) = ("/project".into(), "/project/src".into());
        let header = Header { id: ids::session(), project, directory, ..Header::default() };
        Self { header, log: Log::default(), events: vec![], followed: vec![], prompt: 0, step: 0 }
    }

    /// Appends an entry, and checks that the client then has what a reload would give it.
    #[track_caller]
    pub fn add(&mut self, body: Body) -> Pos {
        let pos = self.log.push(Entry { time: self.log.len() as i64 * 10, body });
        for event in project::events_for(&self.header, &self.log, pos) {
            self.follow(event.clone());
            self.events.push(event);
        }
        assert_eq!(self.followed, self.messages(), "after {:?}", self.log.body(pos));
        pos
    }

    fn follow(&mut self, event: Event) {
        match event {
            Event::MessageUpdated { info, .. } => {
                match self.followed.iter_mut().find(|known| known.info.id() == info.id()) {
                    Some(known) => known.info = info,
                    None => self.followed.push(MessageWithParts { info, parts: vec![] }),
                }
            }
            Event::MessageRemoved { message_id, .. } => self.followed.retain(|m| m.info.id() != message_id),
            Event::PartUpdated { part, .. } => {
                let message = self.followed.iter_mut().find(|known| known.info.id() == part.message_id);
                let parts = &mut message.expect("a message comes before its parts").parts;
                let Some(known) = parts.iter_mut().find(|known| known.id == part.id) else {
                    return parts.push(part);
                };
                let may_change = matches!(&known.kind, PartKind::Tool(tool) if !tool.state.is_final());
                assert!(may_change, "{known:?} was sent again");
                *known = part;
            }
            _ => {}
        }
    }

    pub fn messages(&self) -> Vec<MessageWithParts> {
        project::messages(&self.header, &self.log)
    }

    pub fn replies(&self) -> Vec<AssistantMessage> {
        self.messages().iter().filter_map(|message| message.info.assistant().cloned()).collect()
    }

    pub fn tools(&self) -> Vec<ToolPart> {
        let parts = self.messages().into_iter().flat_map(|message| message.parts);
        parts
            .filter_map(|part| if let PartKind::Tool(tool) = part.kind { Some(tool) } else { None })
            .collect()
    }

    pub fn prompt(&mut self, text: &str) -> Pos {
        self.prompt = self.send(text, Delivery::Now);
        self.prompt
    }

    pub fn send(&mut self, text: &str, delivery: Delivery) -> Pos {
        self.add(Body::Prompt(Prompt {
            message_id: ids::message(),
            parts: vec![PromptPart { id: ids::part(), content: PromptContent::Text(text.into()) }],
            agent: "build".into(),
            model: executor(),
            variant: None,
            system: None,
            tools: vec![],
            delivery,
        }))
    }

    pub fn note(&mut self, prompt: Pos, message_id: String, text: &str) {
        self.add(Body::Note(Note { id: ids::part(), message_id, prompt, text: text.into() }));
    }

    pub fn step(&mut self) {
        self.step = self.add(Body::StepStart(StepStart {
            id: ids::part(),
            message_id: ids::message(),
            prompt: self.prompt,
            agent: "build".into(),
            model: executor(),
            variant: None,
            protocol: Some(Protocol::Messages),
            purpose: Purpose::Work,
        }));
    }

    pub fn step_message(&self) -> String {
        self.log.step_start(self.step).expect("a step has begun").message_id.clone()
    }

    /// Every block carries provider JSON with the word `PAYLOAD`.
    pub fn block(&mut self, meaning: Meaning) -> Pos {
        let block = Block { meaning, native: serde_json::value::to_raw_value("PAYLOAD").ok() };
        self.add(Body::Block(LoggedBlock { id: ids::part(), step: self.step, started: 1, block }))
    }

    pub fn say(&mut self, text: &str) {
        self.block(Meaning::Text(text.into()));
    }

    pub fn call(&mut self, name: &str) -> Pos {
        let call = ToolCall {
            id: ids::call(),
            name: name.into(),
            input: json!({ "path": "calc.py" }),
            malformed: None,
        };
        self.block(Meaning::ToolCall(call))
    }

    pub fn run(&mut self, call: Pos, output: &str) {
        self.add(Body::ToolStart(ToolStart { call, title: "calc.py".into(), metadata: json!(null) }));
        self.add(Body::ToolEnd(ToolEnd::new(call, ToolStatus::Completed, output)));
    }

    pub fn native_call(&mut self) -> Pos {
        self.block(Meaning::AdvisorCall { id: format!("srv{}", self.log.len()) })
    }

    /// The result of a native call, which costs five cents.
    pub fn advise(&mut self, call: Pos, advice: Advice) {
        self.block(Meaning::Advice { id: format!("srv{call}"), advice });
        self.charge(Role::Advisor, "0.05", Some(self.step), Some(call));
    }

    /// Ends the response, which costs a cent.
    pub fn end(&mut self, ending: Ending) {
        self.charge(Role::Executor, "0.01", Some(self.step), None);
        let tokens = Tokens { input: 100, output: 10, ..Tokens::default() };
        self.add(Body::StepEnd(StepEnd { id: ids::part(), step: self.step, ending, tokens }));
    }

    pub fn stop(&mut self, stop: Stop) {
        self.end(Ending::Finished(stop));
    }

    /// A portable consultation, which costs five cents.
    pub fn consult(&mut self, call: Option<Pos>, trigger: Trigger, subject: Subject, reply: Reply) -> Pos {
        let message_id = if trigger == Trigger::User { ids::message() } else { self.step_message() };
        let start = ConsultStart { id: ids::part(), message_id, call, trigger, model: advisor(), subject };
        let start = self.add(Body::ConsultStart(start));
        self.charge(Role::Advisor, "0.05", None, Some(start));
        self.add(Body::ConsultEnd(ConsultEnd::new(start, reply)));
        start
    }

    fn charge(&mut self, role: Role, cost: &str, step: Option<Pos>, consultation: Option<Pos>) {
        let charge = Charge::new(role, executor(), Tokens::default(), None);
        self.add(Body::Charge(Charge { cost: cost.parse().ok(), step, consultation, ..charge }));
    }

    pub fn close(&mut self, outcome: Outcome) {
        for body in recovery::close(&self.log, outcome, ids::part) {
            self.add(body);
        }
    }
}
