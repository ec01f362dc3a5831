//! The one path of every call: amend, prepare, deny, check, authorize, snapshot, log the start, run, log the result.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use counsel_session::recovery::cut_short;
use counsel_session::{Body, Pos, ToolEnd, ToolStart, ToolStatus};
use counsel_tools::{Output, name_ignored};
use serde_json::Value;

use super::call::{Call, CallEnd, CallError};
use super::registry::Registry;
use super::tool::{Progress, Ready};
use crate::error::{Abort, Then};
use crate::guard::{Asking, Caller, Effect, Grant, Guard};
use crate::sessions::{Family, Journal};

/// Something that looks at the executor's calls, whatever their tool.
#[async_trait]
pub trait Check: Send + Sync {
    /// Changes or ends the call before it is prepared, so that all that follows judges what is to run.
    async fn amend(&self, _call: &mut Call) -> Result<(), CallError> {
        Ok(())
    }

    /// Holds the call by ending it. It never sees a call that the rules deny, and one that it passes still needs
    /// its permissions.
    async fn before(&self, _call: &Call, _ready: &dyn Ready<'_>) -> Result<(), CallError> {
        Ok(())
    }

    /// Adds to the result before it is logged.
    async fn follow_up(&self, _call: &Call, _end: &mut CallEnd) -> Result<(), Abort> {
        Ok(())
    }

    /// The result is in the log by now.
    fn after(&self, _call: &Call, _end: &CallEnd) {}
}

#[derive(Clone)]
pub struct Pipeline {
    pub(super) tools: Registry,
    pub(super) guard: Guard,
    checks: Vec<Arc<dyn Check>>,
    /// Absent outside a turn.
    turn: Option<(Arc<Journal>, Arc<Family>)>,
}

impl Pipeline {
    /// For calls that are no part of a turn's work, and so are in no log and no undo.
    pub fn new(tools: Registry, guard: Guard) -> Self {
        Self { tools, guard, checks: Vec::new(), turn: None }
    }

    pub fn in_turn(self, journal: &Arc<Journal>, family: &Arc<Family>, checks: Vec<Arc<dyn Check>>) -> Self {
        Self { checks, turn: Some((journal.clone(), family.clone())), ..self }
    }

    pub fn tools(&self) -> &Registry {
        &self.tools
    }

    pub fn call(&self, caller: Caller, name: &str, input: Value) -> Call {
        let (name, input) = self.tools.as_meant(name, input);
        Call {
            name,
            input,
            caller,
            asking: Asking::ByRules,
            reads: self.guard.read_filter(caller),
            cancel: self.guard.cancel.clone(),
            pos: None,
            reference: None,
            review: OnceLock::new(),
        }
    }

    pub async fn run(&self, call: &Call) -> Result<CallEnd, Abort> {
        let mut ended = match call.caller {
            Caller::Executor => self.attempt_amended(call.clone()).await,
            _ => self.attempt(call).await,
        };
        if let Ok(end) = &mut ended
            && let Some(note) = self.ignored_arguments(call)
        {
            end.output.text.insert_str(0, &format!("{note}\n"));
        }
        self.conclude(call, ended)
    }

    fn ignored_arguments(&self, call: &Call) -> Option<String> {
        let descriptor = self.tools.descriptor(&call.name)?;
        if descriptor.takes_any_argument || !matches!(call.caller, Caller::Executor | Caller::Advisor) {
            return None;
        }
        name_ignored(&call.input, &descriptor.spec.parameters)
    }

    /// Judges a call that is not to run, as when the user's template attaches a file that it would have read.
    pub async fn authorize(&self, call: &Call) -> Result<(), CallError> {
        let ready = self.tools.find(&call.name, call.caller)?.prepare(call).await?;
        self.grant(call, &*ready, true).await?;
        Ok(())
    }

    /// Logs the call's result, whether or not it ran.
    pub(super) fn conclude(&self, call: &Call, ended: Result<CallEnd, CallError>) -> Result<CallEnd, Abort> {
        let mut end = match ended {
            Ok(end) => end,
            Err(CallError::Ended(end)) => *end,
            Err(CallError::Abort(abort)) => return Err(abort),
        };
        tracing::debug!(tool = call.name, caller = ?call.caller, status = ?end.status, "call");
        if let Some((journal, pos)) = self.place_of(call) {
            journal.append(Body::ToolEnd(result_entry(journal, pos, &mut end)))?;
        }
        for check in &self.checks {
            check.after(call, &end);
        }
        Ok(end)
    }

    async fn attempt_amended(&self, mut call: Call) -> Result<CallEnd, CallError> {
        self.tools.find(&call.name, call.caller)?;
        for check in &self.checks {
            check.amend(&mut call).await?;
        }
        let mut end = match self.attempt(&call).await {
            Ok(end) => end,
            Err(CallError::Ended(end)) => *end,
            Err(abort) => return Err(abort),
        };
        for check in &self.checks {
            // The call has run, so its result is logged all the same.
            if let Err(abort) = check.follow_up(&call, &mut end).await {
                end.then = Then::End(abort.into());
            }
        }
        Ok(end)
    }

    async fn attempt(&self, call: &Call) -> Result<CallEnd, CallError> {
        let mut ready = self.tools.find(&call.name, call.caller)?.prepare(call).await?;
        self.guard.forbid(call.caller, ready.needs())?;
        if call.caller == Caller::Executor {
            for check in &self.checks {
                check.before(call, &*ready).await?;
            }
        }
        let mut is_first = true;
        loop {
            let grant = self.grant(call, &*ready, is_first).await?;
            match self.run_recorded(call, ready, grant, is_first).await? {
                Progress::Ended(end) => return Ok(*end),
                Progress::AskAgain(next) => ready = next,
            }
            is_first = false;
        }
    }

    /// A hook's word is about the call as it was made, and not about what it needs later.
    async fn grant(&self, call: &Call, ready: &dyn Ready<'_>, is_first: bool) -> Result<Grant, CallError> {
        let reviewed = call.review.get().map(|review| ready.needs().with_review(review));
        let needs = reviewed.as_ref().unwrap_or(ready.needs());
        let tool = call.reference.as_ref();
        if is_first && call.asking != Asking::ByRules {
            let open = self.guard.settle(&call.asking, needs, tool).await?;
            return Ok(self.guard.authorize(call.caller, &open, tool).await?);
        }
        Ok(self.guard.authorize(call.caller, needs, tool).await?)
    }

    /// Runs it between two snapshots, if it can change files. The second is taken however it ends.
    async fn run_recorded<'a>(
        &self,
        call: &Call,
        ready: Box<dyn Ready<'a> + 'a>,
        grant: Grant,
        is_first: bool,
    ) -> Result<Progress<'a>, CallError> {
        let (recorder, files) = match (&self.turn, &ready.needs().effect) {
            // A check can run for minutes, and what the user saves meanwhile must not count as the turn's.
            _ if call.caller == Caller::Verification => {
                return self.start_and_run(call, ready, grant, is_first).await;
            }
            (Some((_, family)), Effect::Edit(files)) => (&family.recorder, Some(files.clone())),
            (Some((_, family)), Effect::Write) => (&family.recorder, None),
            _ => return self.start_and_run(call, ready, grant, is_first).await,
        };
        let opened = recorder.open(files, &call.cancel).await?;
        let progress = self.start_and_run(call, ready, grant, is_first).await;
        if let Some(opened) = opened {
            recorder.close(opened).await?;
        }
        progress
    }

    async fn start_and_run<'a>(
        &self,
        call: &Call,
        mut ready: Box<dyn Ready<'a> + 'a>,
        grant: Grant,
        is_first: bool,
    ) -> Result<Progress<'a>, CallError> {
        if call.cancel.is_cancelled() {
            return Err(Abort::Cancelled.into());
        }
        if is_first {
            let metadata = ready.begin(&grant)?;
            if let Some((journal, pos)) = self.place_of(call) {
                journal.append(Body::ToolStart(ToolStart {
                    call: pos,
                    title: ready.title().to_owned(),
                    metadata,
                }))?;
            }
        }
        ready.run(grant, call).await
    }

    fn place_of(&self, call: &Call) -> Option<(&Journal, Pos)> {
        let (journal, _) = self.turn.as_ref()?;
        Some((journal, call.pos?))
    }
}

/// Moves the output, which may be large, into the entry.
fn result_entry(journal: &Journal, pos: Pos, end: &mut CallEnd) -> ToolEnd {
    let Output { text, title, metadata, attachments, seen, .. } = std::mem::take(&mut end.output);
    if end.status != ToolStatus::Completed {
        return journal.read(|log| cut_short(log, pos, end.status, &text));
    }
    ToolEnd { title, metadata, attachments, seen, ..ToolEnd::new(pos, end.status, text) }
}
