//! Replaces the older part of a conversation with a summary.

use std::sync::Arc;

use counsel_advisor::transcript::{Preface, carried_over, transcript};
use counsel_api::{Notice, Selection, ids};
use counsel_provider::{Cache, Encoded, Request};
use counsel_session::compaction::{
    cut, fixed_tokens, overflowed, ran_out, tokens_after_compaction, tokens_from, used_tokens,
};
use counsel_session::conversation::{Input, Message};
use counsel_session::{
    Body, Compaction, Delivery, Failure, FailureKind, Log, Outcome, Pos, Prompt, PromptContent, PromptPart,
    Purpose, Stop,
};

use super::Turn;
use crate::lineup::Lineup;
use crate::{Flow, failed};

const INSTRUCTION: &str = include_str!("../prompts/compaction.md");
const USUAL_TAIL: u64 = 20_000;

impl Turn {
    /// The size at which the context counts as full, if the window is known.
    fn threshold(&self) -> Option<u64> {
        let model = &self.lineup.target.model;
        let window = model.limits.context.filter(|&window| window > 0)?;
        let reserved =
            self.lineup.config.compaction.reserved.unwrap_or(model.output_cap(None).min(window / 4));
        let input = model.limits.input.map_or(u64::MAX, |input| input - reserved.min(input / 10));
        Some(window.saturating_sub(reserved).min(input))
    }

    /// Compacts before a request that would not fit.
    pub(super) async fn make_room(&self) -> Flow {
        let is_full =
            |log: &Log| ran_out(log) || self.threshold().is_some_and(|most| used_tokens(log) >= most);
        if !self.lineup.config.compaction.auto
            || !self.journal.read(|log| is_full(log) && cut(log, 0, None).is_some())
        {
            return Ok(());
        }
        self.compact_if_it_helps().await
    }

    pub(super) async fn recover_from_overflow(&self, failure: Failure) -> Flow {
        let pending = self.journal.read(|log| log.pending_calls(&log.turn_steps()));
        self.journal.append_all(pending.into_iter().map(|call| Body::Abandon { call }).collect())?;
        if !self.lineup.config.compaction.auto {
            let message = format!("{} `compaction.auto` is off; use /compact.", failure.message);
            return Err(Outcome::Failed(Failure { message, ..failure }));
        }
        if self.journal.read(|log| cut(log, 0, None).is_none()) {
            return Err(self.too_full(&failure.message));
        }
        self.compact_if_it_helps().await
    }

    async fn compact_if_it_helps(&self) -> Flow {
        let crowded = self.threshold().map_or(u64::MAX, |most| most - most / 10);
        let after_the_last = self.journal.read(tokens_after_compaction);
        let fixed = fixed_tokens(&self.context);
        let unanswered = self.journal.read(|log| cut(log, 0, None).map_or(0, |from| tokens_from(log, from)));
        if fixed >= crowded
            || self.threshold().is_some_and(|most| fixed + unanswered >= most)
            || after_the_last.is_some_and(|tokens| tokens >= crowded)
        {
            return Err(self.too_full("The context is full, and compaction frees too little."));
        }
        self.compact(true).await?;
        if self.journal.read(used_tokens) >= self.threshold().unwrap_or(u64::MAX) {
            return Err(self.too_full("The context is still full: compaction freed too little."));
        }
        Ok(())
    }

    fn too_full(&self, opening: &str) -> Outcome {
        let (used, fixed) = (self.journal.read(used_tokens), fixed_tokens(&self.context));
        let system = counsel_session::estimate_tokens(&self.context.system);
        let window = self.lineup.target.model.limits.context;
        let message = format!(
            "{opening} It holds about {system} tokens of system text and instructions, {} of tool definitions ({} \
             tools) and {} of messages{}. Shorten the instructions or the prompt, switch off MCP servers, or choose \
             a model with a larger window.",
            fixed - system,
            self.context.tools.len(),
            used.saturating_sub(fixed),
            window.map(|window| format!(", in a window of {window}")).unwrap_or_default(),
        );
        Outcome::Failed(Failure::new(FailureKind::ContextOverflow, message))
    }

    pub(super) async fn compact(&self, auto: bool) -> Flow {
        let settings = &self.lineup.config.compaction;
        let used = self.journal.read(used_tokens);
        let tail = settings.preserve_recent_tokens.unwrap_or(USUAL_TAIL);
        let tail = tail
            .min(used.min(self.threshold().unwrap_or(used)).saturating_sub(fixed_tokens(&self.context)) / 4);
        let Some(keep_from) = self.journal.read(|log| cut(log, tail, settings.tail_turns)) else {
            self.journal.notify(Notice::info("There is nothing to compact yet."));
            return Ok(());
        };
        let prompt = if auto { self.announce_compaction()? } else { self.prompt };
        let summary = self.summarise(prompt, used).await?;
        let room = self.threshold().unwrap_or(used) / 10;
        let carried = self.journal.read(|log| carried_over(log, keep_from, room));
        let summary =
            format!("[The conversation so far was replaced by this summary.]\n\n{summary}\n\n{carried}");
        self.journal.append(Body::Compaction(Compaction { summary, keep_from })).map(drop)
    }

    fn announce_compaction(&self) -> Flow<Pos> {
        let asked =
            self.journal.read(|log| log.prompt(self.prompt).cloned()).ok_or_else(|| failed("No prompt."))?;
        let message_id = ids::message();
        let parts = vec![PromptPart { id: ids::part(), content: PromptContent::Compaction { auto: true } }];
        self.journal.append(Body::Prompt(Prompt { message_id, parts, delivery: Delivery::Never, ..asked }))
    }

    /// First as one more message, which reuses the cached prefix. A conversation that no longer fits, another
    /// model, or one that will not stop working gets a fitted transcript and no tools.
    async fn summarise(&self, prompt: Pos, used: u64) -> Flow<String> {
        let other = self.other_summariser()?;
        let writer = other.as_ref().unwrap_or(self);
        let window = writer.lineup.target.model.limits.context.unwrap_or(u64::MAX);
        if other.is_none() && used < window && !self.journal.read(overflowed) {
            match self.write_summary(prompt, |log| self.encode(log, Some(INSTRUCTION))).await {
                Ok(None) => {}
                Err(Outcome::Failed(failure)) if failure.kind == FailureKind::ContextOverflow => {}
                written => return written.map(Option::unwrap_or_default),
            }
        }
        let room = (used.min(window) / 10 * 6).max(4000);
        let summary = writer.write_summary(prompt, |log| writer.encode_transcript(log, room)).await?;
        summary.ok_or_else(|| failed("The model wrote no summary, so nothing was compacted."))
    }

    async fn write_summary(&self, prompt: Pos, encode: impl Fn(&Log) -> Encoded) -> Flow<Option<String>> {
        let step = self.step_with(Purpose::Compaction, prompt, encode).await?;
        let written = self.journal.read(|log| {
            let steps = log.steps_from(step);
            // Prose before a call announces the call, and is no summary.
            let step =
                steps.first().filter(|step| !matches!(step.stop(), Some(Stop::ToolCalls | Stop::Pause)))?;
            Some(step.text())
        });
        Ok(written.filter(|text| !text.is_empty()))
    }

    /// This turn on the model of the `compaction` agent, if that names one of its own.
    fn other_summariser(&self) -> Flow<Option<Self>> {
        let model = self.lineup.config.agent("compaction").and_then(|agent| agent.model.clone());
        let Some(model) = model.filter(|model| *model != self.lineup.executor().to_string()) else {
            return Ok(None);
        };
        let selection = Selection { agent: None, model: Some(model), variant: None };
        let resolve =
            |log: &Log| Lineup::with_advisor(self.project(), self.seat(log), &selection, Some("off"));
        let lineup = self.journal.read(resolve).map_err(failed)?;
        Ok(Some(Self { lineup: Arc::new(lineup), ..self.clone() }))
    }

    fn encode_transcript(&self, log: &Log, room: u64) -> Encoded {
        let blocks = transcript(log, Preface::default(), room).into_iter().chain([INSTRUCTION.to_owned()]);
        let messages = [Message::User(blocks.map(|text| Input::Text(text.into())).collect())];
        let system =
            "You are a coding agent, the executor. The quoted entries are your own conversation so far.";
        let target = &self.lineup.target;
        Request { cache: Cache::Off, ..Request::new(&target.model, system, &messages) }
            .encode(&target.endpoint)
    }
}
