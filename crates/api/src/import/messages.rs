//! Writes a session's messages as a log.

use std::collections::HashMap;

use counsel_session::{
    Body, Compaction, Delivery, Log, ModelRef, Outcome, Pos, Prompt, PromptContent, PromptPart, recovery,
    undo,
};

use super::history::History;
use super::left_out::LeftOut;
use super::parts::{attachment, stands_alone};
use super::read::Source;
use crate::{AssistantMessage, Message, MessageWithParts, Part, PartKind, UserMessage};

impl<'a> History<'a> {
    pub fn write(source: &'a Source, left_out: &'a mut LeftOut) -> Log {
        let mut history =
            Self { source, log: Log::default(), left_out, starts: HashMap::new(), latest_prompt: 0 };
        let inherited = history.inherited();
        for (index, message) in source.messages.iter().enumerate() {
            match &message.info {
                Message::User(user) => history.prompt(user, &message.parts, source.messages.get(index + 1)),
                Message::Assistant(assistant) => history.response(assistant, &message.parts),
            }
            if index + 1 == inherited {
                history.end_turn();
                history.follow(Body::Fork { origin: String::new() });
            }
        }
        history.end_turn();
        history.charge_the_rest(inherited > 0);
        if let Some(revert) = &source.info.revert {
            let to = undo::prompt_of(&history.log, &revert.message_id);
            history.follow(Body::Revert { to });
        }
        history.log
    }

    /// How many messages a fork copied. They are older than the session, and their cost is its origin's.
    fn inherited(&self) -> usize {
        let info = &self.source.info;
        let is_older = |message: &&MessageWithParts| match &message.info {
            Message::User(UserMessage { time, .. }) | Message::Assistant(AssistantMessage { time, .. }) => {
                time.created < info.time.created
            }
        };
        let may_be_fork = self.is_ours() || self.source.is_declared_fork || info.title.contains("(fork #");
        self.source.messages.iter().take_while(|message| may_be_fork && is_older(message)).count()
    }

    fn end_turn(&mut self) {
        if recovery::is_open(&self.log) {
            self.follow(Body::TurnEnd(Outcome::Finished));
        }
    }

    fn prompt(&mut self, user: &'a UserMessage, parts: &[Part], next: Option<&MessageWithParts>) {
        let only_gets_a_note = next.is_some_and(|next| {
            next.info.assistant().is_some_and(|reply| reply.parent_id == user.id)
                && is_all(&next.parts, is_note)
        });
        let is_unread = only_gets_a_note
            || is_all(parts, |part| is_note(part) || matches!(part.kind, PartKind::Compaction { .. }));
        let parts = parts.iter().filter_map(|part| {
            let content = content(&part.kind);
            if content.is_none() {
                self.left_out.add("parts of prompts that no model reads");
            }
            Some(PromptPart { id: part.id.clone(), content: content? })
        });
        let prompt = Prompt {
            message_id: user.id.clone(),
            parts: parts.collect(),
            agent: user.agent.clone(),
            model: ModelRef::new(&user.model.provider_id, &user.model.model_id),
            variant: user.model.variant.clone(),
            system: user.system.clone(),
            tools: user.tools.clone().into_iter().collect(),
            delivery: if is_unread { Delivery::Never } else { Delivery::Now },
        };
        self.end_turn();
        self.latest_prompt = self.push(user.time.created, Body::Prompt(prompt));
        self.starts.insert(&user.id, self.latest_prompt);
    }

    fn response(&mut self, message: &'a AssistantMessage, parts: &[Part]) {
        let start = self.log.len();
        if is_all(parts, |part| is_note(part) || is_round(part) || stands_alone(part)) {
            parts.iter().for_each(|part| self.part(message, None, part));
        } else {
            self.step(message, parts);
        }
        self.starts.insert(&message.id, start);
        if message.summary && message.error.is_none() {
            self.compact(message, start);
        }
    }

    fn compact(&mut self, message: &AssistantMessage, step: Pos) {
        let written =
            self.log.steps_from(step).first().filter(|step| step.stop().is_some()).map(|step| step.text());
        let Some(written) = written.filter(|written| !written.is_empty()) else { return };
        // A message of OpenCode 2 that became a request and a response is kept with its request.
        let start_of =
            |id: &String| self.starts.get(format!("{id}_request").as_str()).or(self.starts.get(id.as_str()));
        let tail = self.source.tails.get(&message.parent_id).and_then(start_of);
        let keep_from = tail.copied().unwrap_or(self.log.len());
        let summary = format!("[This summary stands for the earlier conversation.]\n\n{written}");
        self.follow(Body::Compaction(Compaction { summary, keep_from }));
    }
}

fn is_all(parts: &[Part], test: impl Fn(&Part) -> bool) -> bool {
    !parts.is_empty() && parts.iter().all(test)
}

fn is_round(part: &Part) -> bool {
    matches!(&part.kind, PartKind::Tool(call) if call.round().is_some())
}

fn is_note(part: &Part) -> bool {
    matches!(&part.kind, PartKind::Text(text) if text.ignored)
}

fn content(kind: &PartKind) -> Option<PromptContent> {
    Some(match kind.clone() {
        PartKind::Text(text) if text.ignored => PromptContent::Ignored(text.text),
        PartKind::Text(text) if text.synthetic => PromptContent::Synthetic(text.text),
        PartKind::Text(text) => PromptContent::Text(text.text),
        PartKind::File(file) => match attachment(&file) {
            Some(media) => PromptContent::Media(media),
            None => PromptContent::File { mime: file.mime, url: file.url, filename: file.filename },
        },
        PartKind::Subtask { agent, description, prompt } => {
            PromptContent::Subtask { agent, description, prompt }
        }
        PartKind::Compaction { auto } => PromptContent::Compaction { auto },
        _ => return None,
    })
}
