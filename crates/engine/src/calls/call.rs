//! One call of a tool, and how it ends.

use std::sync::OnceLock;

use counsel_api::ToolRef;
use counsel_session::{Outcome, Pos, ToolStatus};
use counsel_tools::{Output, ToolError};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::error::{Abort, Error, Then};
use crate::guard::{Asking, Caller, Refusal};
use crate::lineup::ReadFilter;

/// [`Pipeline::call`](super::Pipeline::call) makes one.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    pub input: Value,
    pub caller: Caller,
    pub asking: Asking,
    /// The files that the caller may look into.
    pub reads: ReadFilter,
    pub cancel: CancellationToken,
    /// Where the session's log holds it. The advisor's calls and a template's are not there.
    pub pos: Option<Pos>,
    /// The same, as clients know it.
    pub reference: Option<ToolRef>,
    /// What a check has found out, for the user to see when they are asked.
    pub review: OnceLock<String>,
}

/// A call's result, and what follows it.
pub struct CallEnd {
    pub status: ToolStatus,
    pub output: Output,
    pub then: Then,
    pub skips: Option<SkipRest>,
}

/// The response's later calls were made without knowing this result, and are not run.
#[derive(Clone, Copy)]
pub struct SkipRest {
    /// Their result.
    pub why: &'static str,
    /// A tool whose calls still run.
    pub but_for: Option<&'static str>,
}

/// Why a call does not go its whole way.
pub enum CallError {
    /// It ends early, with this result.
    Ended(Box<CallEnd>),
    /// The turn ends, and closing it answers the call.
    Abort(Abort),
}

/// A result that is only text.
pub fn output(title: impl Into<String>, text: impl Into<String>) -> Output {
    Output { title: title.into(), text: text.into(), ..Output::default() }
}

impl CallEnd {
    pub fn new(status: ToolStatus, for_model: impl Into<String>) -> Self {
        Self { status, ..Self::completed(output("", for_model)) }
    }

    pub fn completed(output: Output) -> Self {
        Self { status: ToolStatus::Completed, output, then: Then::GoOn, skips: None }
    }

    pub fn and_then(self, then: Then) -> Self {
        Self { then, ..self }
    }

    pub fn skipping(self, rest: SkipRest) -> Self {
        Self { skips: Some(rest), ..self }
    }
}

impl CallError {
    pub fn failed(for_model: impl Into<String>) -> Self {
        CallEnd::new(ToolStatus::Failed, for_model).into()
    }
}

impl From<CallEnd> for CallError {
    fn from(end: CallEnd) -> Self {
        Self::Ended(Box::new(end))
    }
}

impl From<Abort> for CallError {
    fn from(abort: Abort) -> Self {
        Self::Abort(abort)
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Abort(error.into())
    }
}

impl From<Refusal> for CallError {
    fn from(Refusal { reason, then }: Refusal) -> Self {
        CallEnd::new(ToolStatus::NotRun, format!("Not run: {reason}")).and_then(then).into()
    }
}

impl From<ToolError> for CallError {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Failed(text) => Self::failed(text),
            ToolError::Interrupted(text) => {
                CallEnd::new(ToolStatus::Interrupted, text).and_then(Then::End(Outcome::Cancelled)).into()
            }
        }
    }
}
