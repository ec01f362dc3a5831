//! Runs the calls of a response, and logs their results.

mod local;
pub mod mcp;
pub mod own;
pub mod task;
mod users;

use counsel_advisor::tools;
use counsel_config::Action;
use counsel_session::recovery::cut_short;
use counsel_session::turn::is_doom_loop;
use counsel_session::{Body, Outcome, Pos, ToolCall, ToolEnd, ToolStart, ToolStatus};
use counsel_tools::{Effect, Need, Output, ToolError, web};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};

use crate::guard::{DOOM_LOOP, Refusal};
use crate::turn::Turn;
use crate::{Flow, failed};

/// How many calls of one response run at a time.
const MOST_AT_ONCE: usize = 12;

pub struct Call {
    pub pos: Pos,
    pub call: ToolCall,
    /// The user made it, so it needs nobody's permission.
    pub by_user: bool,
}

/// Why a call has no ordinary result.
pub enum Halt {
    /// The model is told `told`, and the turn then ends if `outcome` is set.
    Told { status: ToolStatus, told: String, outcome: Option<Outcome> },
    /// The turn ends, and closing it answers the call.
    Turn(Outcome),
    /// Its result is in the log already.
    Answered,
}

pub type Handled<T = Output> = Result<T, Halt>;

impl Halt {
    pub fn failed(told: impl Into<String>) -> Self {
        Self::Told { status: ToolStatus::Failed, told: told.into(), outcome: None }
    }

    pub fn not_run(told: impl Into<String>) -> Self {
        Self::Told { status: ToolStatus::NotRun, told: told.into(), outcome: None }
    }
}

impl From<Outcome> for Halt {
    fn from(outcome: Outcome) -> Self {
        Self::Turn(outcome)
    }
}

impl From<Refusal> for Halt {
    fn from(Refusal { told, outcome }: Refusal) -> Self {
        Self::Told { status: ToolStatus::NotRun, told, outcome }
    }
}

impl From<ToolError> for Halt {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Failed(told) => Self::failed(told),
            ToolError::Interrupted(told) => {
                Self::Told { status: ToolStatus::Interrupted, told, outcome: Some(Outcome::Cancelled) }
            }
        }
    }
}

pub fn said(title: impl Into<String>, text: impl Into<String>) -> Output {
    Output { title: title.into(), text: text.into(), ..Output::default() }
}

/// Neighbouring calls of one such group run side by side.
fn group(tool: &str) -> Option<&'static str> {
    match tool {
        "read" | "glob" | "grep" | web::NAME | own::SKILL => Some("reads"),
        task::NAME => Some("tasks"),
        _ => None,
    }
}

impl Turn {
    /// Runs the first of `calls`, with those that may run beside it.
    pub async fn run_calls(&self, calls: &[Pos]) -> Flow {
        let group_of = |pos| self.journal.read(|log| group(&log.call(pos)?.name));
        let first = calls.first().and_then(|&pos| group_of(pos));
        let beside =
            calls.iter().skip(1).take_while(|&&pos| first.is_some() && group_of(pos) == first).count();
        let batch = calls.iter().take((beside + 1).min(MOST_AT_ONCE));
        let mut running: FuturesUnordered<_> = batch.map(|&pos| self.run_call(pos)).collect();
        let mut flow = Ok(());
        while let Some(done) = running.next().await {
            if done.is_err() && flow.is_ok() {
                flow = done;
                self.cancel.cancel();
            }
        }
        flow
    }

    pub fn skip_calls(&self, calls: &[Pos], why: &str) -> Flow {
        let results = calls.iter().map(|&call| Body::ToolEnd(ToolEnd::new(call, ToolStatus::NotRun, why)));
        self.journal.append_all(results.collect()).map(drop)
    }

    /// Answers the calls of the latest response that are still open, but for those that `spared` picks.
    pub fn skip_the_rest(&self, why: &str, spared: impl Fn(Pos, &ToolCall) -> bool) -> Flow {
        let rest: Vec<Pos> = self.journal.read(|log| {
            let open = log.turn_steps().iter().rfind(|step| step.replays()).map(|step| step.open_calls());
            open.into_iter()
                .flatten()
                .filter(|&pos| !log.call(pos).is_some_and(|call| spared(pos, call)))
                .collect()
        });
        if rest.is_empty() { Ok(()) } else { self.skip_calls(&rest, why) }
    }

    async fn run_call(&self, pos: Pos) -> Flow {
        let call = self.journal.read(|log| {
            let by_user = log.step_start(log.block(pos)?.step)?.protocol.is_none();
            Some(Call { pos, call: log.call(pos)?.clone(), by_user })
        });
        let call = call.ok_or_else(|| failed("The log has no such call."))?;
        let (end, outcome) = match self.handle(&call).await {
            Ok(Output { text, title, metadata, attachments, seen, .. }) => (
                ToolEnd {
                    title,
                    metadata,
                    attachments,
                    seen,
                    ..ToolEnd::new(pos, ToolStatus::Completed, text)
                },
                None,
            ),
            Err(Halt::Told { status, told, outcome }) => {
                (self.journal.read(|log| cut_short(log, pos, status, &told)), outcome)
            }
            Err(Halt::Turn(outcome)) => return Err(outcome),
            Err(Halt::Answered) => return Ok(()),
        };
        self.journal.append(Body::ToolEnd(end))?;
        if call.call.name == own::TODO {
            self.announce_todos();
        }
        outcome.map_or(Ok(()), Err)
    }

    async fn handle(&self, call: &Call) -> Handled {
        let name = call.call.name.as_str();
        if !call.by_user {
            self.check_call(call).await?;
        }
        match name {
            tools::ADVISOR => self.call_advisor(call).await,
            tools::DECIDE => self.call_decide(call).await,
            tools::RED_TEAM => self.call_red_team(call).await,
            task::NAME => self.call_task(call).await,
            own::QUESTION => self.call_question(call).await,
            own::SKILL => self.call_skill(call).await,
            own::TODO => self.call_todowrite(call).await,
            web::NAME => self.call_webfetch(call).await,
            _ if counsel_tools::permission_of(name).is_some() => self.call_local(call).await,
            _ => self.call_mcp(call).await,
        }
    }

    async fn check_call(&self, Call { pos, call, .. }: &Call) -> Handled<()> {
        if self.journal.read(|log| is_doom_loop(log, *pos)) {
            let names = vec![call.name.clone()];
            let metadata = json!({"tool": call.name, "input": call.input});
            let need = Need { always: names.clone(), metadata, ..Need::new(DOOM_LOOP, names) };
            let guard = self.guard(Some(*pos), Effect::Read);
            if guard.action(&need, &call.name) == Action::Deny {
                let why = format!("Stopped: the model keeps repeating the same `{}` call.", call.name);
                let told = "Not run: this call repeats earlier ones.".to_owned();
                return Err(Refusal { told, outcome: Some(Outcome::Stopped(why)) }.into());
            }
            guard.permit(&[need]).await?;
        }
        let offered = self.context.tools.iter().map(|tool| tool.name.as_str());
        if !offered.clone().any(|tool| tool == call.name) {
            let offered = offered.collect::<Vec<_>>().join(", ");
            return Err(Halt::failed(format!(
                "You have no tool named `{}`. Your tools: {offered}.",
                call.name
            )));
        }
        match &call.malformed {
            Some(_) => Err(Halt::failed(
                "The arguments are not a JSON object. Make the call again, with valid JSON.",
            )),
            None => Ok(()),
        }
    }

    pub async fn permit(&self, call: &Call, needs: &[Need], effect: Effect) -> Handled<()> {
        if !call.by_user {
            self.guard(Some(call.pos), effect).permit(needs).await?;
        }
        Ok(())
    }

    /// Says in the log that the call is about to have its effect.
    pub fn begin(&self, call: &Call, title: &str, metadata: Value) -> Flow {
        if self.cancel.is_cancelled() {
            return Err(Outcome::Cancelled);
        }
        self.journal
            .append(Body::ToolStart(ToolStart { call: call.pos, title: title.to_owned(), metadata }))
            .map(drop)
    }
}
