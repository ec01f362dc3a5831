//! The last thing that was said in a run, without the narration between its steps.

use std::collections::HashSet;

use counsel_api::{Event, Message, PartKind};
use indexmap::IndexMap;

#[derive(Default)]
pub struct LastMessage {
    /// The latest response that can be the answer.
    message: String,
    /// By part id.
    texts: IndexMap<String, String>,
    /// The responses so far. An earlier one is still updated when its cost comes in.
    seen: HashSet<String>,
}

impl LastMessage {
    pub fn take(&mut self, event: &Event) {
        match event {
            Event::MessageUpdated { info: Message::Assistant(info), .. } => {
                let is_new = self.seen.insert(info.id.clone());
                // A review of the work is no answer.
                let is_answer = !info.summary && !info.rebuttal && info.agent != "advisor";
                if is_new && is_answer {
                    self.message.clone_from(&info.id);
                    self.texts.clear();
                }
            }
            Event::PartUpdated { part, .. } => {
                let PartKind::Text(text) = &part.kind else { return };
                // counsel's own note answers a question to the advisor.
                if text.ignored && text.time.is_some() && part.message_id != self.message {
                    self.message.clone_from(&part.message_id);
                    self.texts.clear();
                }
                if part.message_id == self.message {
                    self.texts.insert(part.id.clone(), text.text.clone());
                }
            }
            _ => {}
        }
    }

    pub fn text(&self) -> String {
        let texts: Vec<&str> =
            self.texts.values().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
        texts.join("\n\n")
    }
}
