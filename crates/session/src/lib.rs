//! The session log and the pure folds over it: what the model sees, what it cost, and what happens next.
//!
//! Nothing here does I/O or reads a clock. The serialised form of [`Entry`] is the store's format, so a
//! field may be added with a default, and never renamed or removed.

mod block;
mod call_view;
mod cap;
mod choice;
pub mod compaction;
mod consultation;
pub mod conversation;
mod entry;
mod failure;
pub mod fork;
mod header;
mod lineup;
mod log;
mod model;
mod money;
mod position;
pub mod record;
pub mod recovery;
pub mod repeats;
mod review;
mod round;
mod size;
mod steps;
mod surrogates;
pub mod turn;
pub mod undo;

pub use block::{Advice, Attachment, Block, Meaning, ToolCall};
pub use call_view::CallView;
pub use cap::Cap;
pub use choice::{Answer, Ask, Contest, GateEvent, PendingChoice};
pub use consultation::{
    Attack, Choice, ConsultCall, ConsultEnd, ConsultStart, ConsultStep, Decision, Opinion, OpinionKind,
    Reply, Ruling, Severity, Subject, Trigger, Verdict,
};
pub use entry::{
    Body, Compaction, Context, Delivery, Ending, Entry, FileStamp, LoggedBlock, NativeAdvisor, Note, Outcome,
    Prompt, PromptContent, PromptPart, Purpose, RETRY, Reminder, Repair, Setting, Snapshot, StepEnd,
    StepStart, Stop, ToolEnd, ToolSpec, ToolStart, ToolStatus, is_retry, typed,
};
pub use failure::{Failure, FailureKind};
pub use header::{Header, Summary};
pub use lineup::LoggedLineup;
pub use log::Log;
pub use model::{ModelRef, Protocol};
pub use money::{Charge, Price, Role, Spend, Tokens};
pub use position::{Millis, Pos};
pub use review::{Citation, ClosedAs, Closure, Objection, Review};
pub use round::{CheckEnd, CheckStatus, Round, RoundEvent, SentBack, Tally, Verification, VerifyChoice};
pub use size::{estimate_tokens, without_middle};
pub use steps::Step;
pub use surrogates::without_lone_surrogates;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
