//! A step with its blocks and their results gathered from the log.

use crate::{Block, Body, Ending, Log, Meaning, Pos, Purpose, StepEnd, StepStart, Stop, ToolCall, ToolEnd};

/// One model response, as far as the log has it.
#[derive(Debug)]
pub struct Step<'a> {
    pub pos: Pos,
    pub start: &'a StepStart,
    pub blocks: Vec<(Pos, &'a Block)>,
    pub end: Option<&'a StepEnd>,
    pub results: Vec<&'a ToolEnd>,
}

impl<'a> Step<'a> {
    /// Why the model stopped, if its response came whole.
    pub fn stop(&self) -> Option<&'a Stop> {
        match &self.end?.ending {
            Ending::Finished(stop) => Some(stop),
            _ => None,
        }
    }

    /// Whether anything of it goes back to the model.
    pub fn replays(&self) -> bool {
        self.start.purpose != Purpose::Compaction
            && !self.end.is_some_and(|end| matches!(end.ending, Ending::Discarded(_)))
    }

    /// The calls that are owed a result: none, unless the response came whole.
    pub fn calls(&self) -> impl Iterator<Item = (Pos, &'a ToolCall)> {
        let owed = self.replays() && self.stop().is_some();
        self.blocks.iter().filter_map(move |&(pos, block)| match &block.meaning {
            Meaning::ToolCall(call) if owed => Some((pos, call)),
            _ => None,
        })
    }

    pub fn result(&self, call: Pos) -> Option<&'a ToolEnd> {
        self.results.iter().copied().find(|result| result.call == call)
    }

    pub fn open_calls(&self) -> Vec<Pos> {
        self.calls().map(|(pos, _)| pos).filter(|&pos| self.result(pos).is_none()).collect()
    }

    /// The model's prose.
    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|(_, block)| match &block.meaning {
            Meaning::Text(text) if !text.trim().is_empty() => Some(text.trim()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

impl Log {
    /// The visible steps that start at `from` or later.
    pub fn steps_from(&self, from: Pos) -> Vec<Step<'_>> {
        fn find<'s, 'a>(steps: &'s mut [Step<'a>], pos: Pos) -> Option<&'s mut Step<'a>> {
            steps.iter_mut().rev().take_while(|step| step.pos >= pos).find(|step| step.pos == pos)
        }
        let mut steps = Vec::new();
        for (pos, body) in self.visible_from(from) {
            match body {
                Body::StepStart(start) => {
                    steps.push(Step { pos, start, blocks: Vec::new(), end: None, results: Vec::new() });
                }
                Body::Block(logged) => {
                    if let Some(step) = find(&mut steps, logged.step) {
                        step.blocks.push((pos, &logged.block));
                    }
                }
                Body::StepEnd(end) => {
                    if let Some(step) = find(&mut steps, end.step) {
                        step.end = Some(end);
                    }
                }
                Body::ToolEnd(result) => {
                    if let Some(step) = self.block(result.call).and_then(|call| find(&mut steps, call.step)) {
                        step.results.push(result);
                    }
                }
                _ => {}
            }
        }
        steps
    }

    /// The steps since the latest prompt entered the conversation.
    pub fn turn_steps(&self) -> Vec<Step<'_>> {
        self.turn().next().map_or_else(Vec::new, |(pos, _)| self.steps_from(pos))
    }

    /// The turn's latest step that goes back to the model.
    pub fn last_step(&self) -> Option<Step<'_>> {
        let starts = self.turn().rev().filter(|(_, body)| matches!(body, Body::StepStart(_)));
        starts.filter_map(|(pos, _)| self.steps_from(pos).into_iter().next()).find(Step::replays)
    }

    /// The last thing that the model said in this turn.
    pub fn last_words(&self) -> String {
        let steps = self.turn_steps();
        let mut texts = steps.iter().rev().filter(|step| step.replays()).map(Step::text);
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// The turn's calls that the provider is still to run. The next request resumes them.
    pub fn turn_pending_calls(&self) -> Vec<Pos> {
        let first = self.turn_landmarks().find_map(|(_, body)| match body {
            Body::Block(logged) => Some(logged.step),
            _ => None,
        });
        first.map_or_else(Vec::new, |step| self.pending_calls(&self.steps_from(step.max(self.turn_start()))))
    }

    /// The turn's calls of the native advisor that still wait for their result.
    pub fn pending_consultations(&self) -> Vec<Pos> {
        let mut calls = self.turn_pending_calls();
        calls.retain(|&call| {
            self.block(call).is_some_and(|logged| matches!(logged.block.meaning, Meaning::AdvisorCall { .. }))
        });
        calls
    }

    /// The calls in `steps` that the provider was to run, and that have neither result nor [`Body::Abandon`].
    pub fn pending_calls(&self, steps: &[Step<'_>]) -> Vec<Pos> {
        let mut pending: Vec<(Pos, &str)> = Vec::new();
        for step in steps {
            for &(pos, block) in &step.blocks {
                match &block.meaning {
                    Meaning::AdvisorCall { id } | Meaning::ServerCall { id } => pending.push((pos, id)),
                    // A result that does not replay leaves an earlier step's call without one.
                    Meaning::Advice { id, .. } | Meaning::ServerResult { id } => {
                        pending.retain(|&(made, call)| call != id || !step.replays() && made < step.pos);
                    }
                    _ => {}
                }
            }
        }
        if let Some(&(first, _)) = pending.first() {
            for (_, body) in self.landmarks_from(first) {
                if let Body::Abandon { call } = body {
                    pending.retain(|(pos, _)| pos != call);
                }
            }
        }
        pending.into_iter().map(|(pos, _)| pos).collect()
    }
}
