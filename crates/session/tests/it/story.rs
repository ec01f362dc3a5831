//! Writes a log in a few words.

use counsel_session::*;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Story {
    pub log: Log,
}

impl Story {
    pub fn add(&mut self, body: Body) -> Pos {
        self.log.push(Entry { time: 0, body })
    }

    pub fn user(&mut self, text: &str) -> Pos {
        self.prompt(json!({ "text": text }), Delivery::Now)
    }

    pub fn prompt(&mut self, content: Value, delivery: Delivery) -> Pos {
        let parts = json!([{ "id": "prt", "content": content }]);
        let prompt =
            json!({ "message_id": "msg", "parts": parts, "agent": "build", "model": ModelRef::default() });
        self.add(Body::Prompt(Prompt { delivery, ..serde_json::from_value(prompt).expect("a prompt") }))
    }

    /// Opens a step of `model`, which is written as `provider/id`.
    pub fn begin_step(&mut self, model: &str) -> Pos {
        let start = json!({
            "id": "prt", "message_id": "msg", "prompt": 0, "agent": "build",
            "model": ModelRef::parse(model), "protocol": "chat",
        });
        self.add(Body::StepStart(serde_json::from_value(start).expect("a step")))
    }

    /// A whole response of one block, whose position it returns.
    pub fn responds(&mut self, meaning: Meaning, stop: Stop) -> Pos {
        let step = self.begin_step("local/small");
        let block = self.add(Body::Block(LoggedBlock {
            id: "prt".into(),
            step,
            started: 0,
            block: Block::plain(meaning),
        }));
        let ending = Ending::Finished(stop);
        self.add(Body::StepEnd(StepEnd { id: "prt".into(), step, ending, tokens: Tokens::default() }));
        block
    }

    pub fn says(&mut self, text: &str) {
        self.responds(Meaning::Text(text.into()), Stop::Done);
    }

    pub fn calls(&mut self, command: &str) -> Pos {
        let call = ToolCall {
            id: "call".into(),
            name: "bash".into(),
            input: json!({ "command": command }),
            malformed: None,
        };
        self.responds(Meaning::ToolCall(call), Stop::ToolCalls)
    }

    pub fn ran(&mut self, command: &str, output: &str) {
        let call = self.calls(command);
        self.add(Body::ToolEnd(ToolEnd::new(call, ToolStatus::Completed, output)));
    }

    pub fn close(&mut self, outcome: Outcome) {
        for body in recovery::close(&self.log, outcome, String::new) {
            self.add(body);
        }
    }
}
