//! Writes a log in a few words.

use counsel_session::*;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Story {
    pub log: Log,
}

pub fn call(name: &str, input: Value) -> ToolCall {
    ToolCall { id: "call".into(), name: name.into(), input, malformed: None }
}

impl Story {
    pub fn add(&mut self, body: Body) -> Pos {
        self.log.push(Entry { time: 0, body })
    }

    pub fn user(&mut self, text: &str) -> Pos {
        let part = json!({"id": "prt", "content": {"text": text}});
        let prompt =
            json!({"message_id": "msg", "parts": [part], "agent": "build", "model": ModelRef::default()});
        self.add(Body::Prompt(serde_json::from_value(prompt).expect("a prompt")))
    }

    /// A step that makes one call, with its result.
    pub fn ran(&mut self, name: &str, input: Value, output: &str, exit: i32) {
        let start = json!({"id": "prt", "message_id": "msg", "prompt": 0, "agent": "build",
            "model": ModelRef::default(), "protocol": "messages"});
        let step = self.add(Body::StepStart(serde_json::from_value(start).expect("a step")));
        let block = Block::plain(Meaning::ToolCall(call(name, input)));
        let call = self.add(Body::Block(LoggedBlock { id: "prt".into(), step, started: 0, block }));
        let ending = Ending::Finished(Stop::ToolCalls);
        self.add(Body::StepEnd(StepEnd { id: "prt".into(), step, ending, tokens: Tokens::default() }));
        let end = ToolEnd::new(call, ToolStatus::Completed, output);
        self.add(Body::ToolEnd(ToolEnd { metadata: json!({"exit": exit}), ..end }));
    }

    pub fn consulted(&mut self, trigger: Trigger, subject: Subject, reply: Reply) -> Pos {
        let (id, message_id, model) = Default::default();
        let start = self.add(Body::ConsultStart(ConsultStart {
            id,
            message_id,
            call: None,
            trigger,
            model,
            subject,
        }));
        self.add(Body::ConsultEnd(ConsultEnd::new(start, reply)));
        start
    }

    pub fn guided(&mut self, trigger: Trigger) {
        self.consulted(trigger, Subject::Guidance { question: None }, Reply::Prose("Use a queue.".into()));
    }

    pub fn answered(&mut self, matter: PendingChoice, text: &str) {
        let ask = self.add(Body::Ask(Ask { id: "que".into(), call: None, matter }));
        self.add(Body::Answer(Answer { ask, text: Some(text.into()) }));
    }
}
