//! What a client sees: commands, and the messages, parts and events projected from the log.
//!
//! The JSON shapes are OpenCode's. No type has a field for what a provider sent, so encrypted advice and
//! signatures cannot reach a client.

mod catalog;
mod consultation;
pub mod conversation;
mod error;
mod event;
pub mod format;
pub mod fuzzy;
pub mod ids;
pub mod import;
mod input;
mod lineup;
pub mod markdown;
pub mod mcp;
mod message;
mod notice;
mod part;
pub mod pasted;
pub mod patch;
pub mod project;
mod provider;
mod request;
mod round;
mod session;
mod text;
mod tokens;
mod unattended;
mod workspace;

pub use catalog::{Agent, AgentMode, Command, CommandSource, McpStatus, Place, Skill};
pub use consultation::{Consultation, ConsultationKind, ConsultationStatus, Transport};
pub use counsel_session::{
    Attack, CallView, Cap, CheckStatus, Choice, Citation, ClosedAs, Decision, Millis, Objection, Opinion,
    OpinionKind, Review, Ruling, SentBack, Severity, Subject, Trigger, Verdict, VerifyChoice,
};
pub use error::{Error, ErrorData, ErrorKind, ErrorName, MessageError, Outcome, Result};
pub use event::{Event, PartAddress};
pub use input::{
    CommandInput, LONGEST_PROMPT, NewSession, PartInput, PatchTime, PromptInput, Selection, SessionFilter,
    SessionPatch, ShellInput,
};
pub use lineup::{AdvisorSeat, Lineup, Mode};
pub use message::{
    AssistantMessage, Message, MessagePath, MessageTime, MessageWithParts, ModelChoice, UserMessage,
};
pub use notice::{Level, Notice};
pub use part::{FilePart, Part, PartKind, Span, TextPart, ToolPart, ToolState};
pub use provider::{
    CacheCost, Capabilities, Modalities, Model, ModelApi, ModelCost, ModelLimit, Provider, ProviderSource,
};
pub use request::{
    Approval, Dilemma, PermissionAction, PermissionReply, PermissionRequest, PermissionRule, Question,
    QuestionOption, QuestionRequest, ToolRef,
};
pub use round::{CheckResult, CheckRun, OpenObjection, Round, Verification, VerifySettings};
pub use session::{
    Export, FileDiff, FileStatus, Revert, Session, SessionLine, SessionModel, SessionStatus, SessionTime,
    Share, Todo,
};
pub use text::printable;
pub use tokens::{CacheTokens, Tokens};
pub use unattended::{Job, SandboxStatus};
pub use workspace::{Each, Events, Turn, Workspace};

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// An exact amount as the number that clients get.
pub fn dollars(amount: rust_decimal::Decimal) -> f64 {
    rust_decimal::prelude::ToPrimitive::to_f64(&amount).unwrap_or(f64::MAX)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
