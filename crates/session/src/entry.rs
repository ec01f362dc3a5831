//! The entries of the log. One entry refers to another by its position, never by a public id.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Answer, Ask, Attachment, Block, Cap, Charge, CheckEnd, ConsultEnd, ConsultStart, ConsultStep, Contest,
    Failure, FailureKind, GateEvent, LoggedLineup, Meaning, Millis, ModelRef, Pos, Protocol, Role, Round,
    Spend, Tokens, Trigger, VerifyChoice, is_default,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: Millis,
    pub body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Prompt(Prompt),
    /// A queued prompt enters the conversation here.
    Deliver {
        prompt: Pos,
    },
    /// The user has taken a queued prompt back.
    Withdraw {
        prompt: Pos,
    },
    Lineup(LoggedLineup),
    Context(Context),
    Reminder(Reminder),
    Note(Note),
    StepStart(StepStart),
    Block(LoggedBlock),
    StepEnd(StepEnd),
    ToolStart(ToolStart),
    ToolEnd(ToolEnd),
    /// A call that the provider was to run will never get its result.
    Abandon {
        call: Pos,
    },
    ConsultStart(ConsultStart),
    ConsultStep(ConsultStep),
    ConsultEnd(ConsultEnd),
    /// A checkpoint was due, and nothing was sent. It is not due again in this turn.
    CheckpointSkipped(Trigger),
    /// The most that the advice in the next request can cost, which a crash then counts against the budget.
    Estimate(Decimal),
    /// The advisor's choice became the result of `decide`. `count` is its number in the session, from 1.
    AutoExecute {
        consultation: Pos,
        count: u32,
    },
    Gate(GateEvent),
    Contest(Contest),
    /// The design's owner has had their one response to the contest. `text` is absent if they said nothing.
    Rebuttal {
        contest: Pos,
        text: Option<String>,
    },
    /// The contest goes to the user.
    Resolution {
        contest: Pos,
    },
    Round(Round),
    CheckEnd(CheckEnd),
    /// What the child session of a takeover spent on it. That session holds the charges.
    TakeoverSpend {
        consultation: Pos,
        spend: Spend,
    },
    Ask(Ask),
    Answer(Answer),
    Charge(Charge),
    Setting(Setting),
    Repair(Repair),
    Compaction(Compaction),
    Snapshot(Snapshot),
    /// Hides the prompt at `to` and all that follows it; `None` brings everything back. The point can move
    /// until the conversation goes on, which makes it final.
    Revert {
        to: Option<Pos>,
    },
    TurnEnd(Outcome),
    /// What comes before was copied from the session `origin`, which keeps its cost and its record.
    Fork {
        origin: String,
    },
}

impl Body {
    /// Whether it takes the conversation on, after which nothing can be redone.
    pub fn settles_undo(&self) -> bool {
        matches!(self, Self::Prompt(prompt) if prompt.delivery != Delivery::Aside)
    }

    /// Whether it is anything but the routine of a step that goes well. A long log has few of these, and only they
    /// can change how earlier steps read.
    pub(crate) fn is_landmark(&self) -> bool {
        match self {
            Self::StepStart(_) | Self::ToolStart(_) | Self::ToolEnd(_) => false,
            Self::Charge(_) | Self::Estimate(_) | Self::Snapshot(_) => false,
            Self::StepEnd(end) => !matches!(end.ending, Ending::Finished(Stop::Done | Stop::ToolCalls)),
            Self::Block(logged) => !matches!(
                logged.block.meaning,
                Meaning::Text(_) | Meaning::Reasoning(_) | Meaning::ToolCall(_) | Meaning::Unknown
            ),
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub message_id: String,
    pub parts: Vec<PromptPart>,
    pub agent: String,
    pub model: ModelRef,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// A client's addition to the system text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// Tools that a client switched on or off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<(String, bool)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivery: Delivery,
}

impl Prompt {
    /// What the user typed, without what counsel added.
    pub fn typed(&self) -> String {
        typed(&self.parts)
    }

    pub fn is_retry(&self) -> bool {
        is_retry(&self.parts)
    }
}

/// What the model reads in place of a prompt when the user has it go on. It also marks such a prompt in a stored log.
pub const RETRY: &str =
    "Your last turn was cut short. Carry on with the user's request, and repeat nothing that is done.";

pub fn is_retry(parts: &[PromptPart]) -> bool {
    matches!(parts.first(), Some(PromptPart { content: PromptContent::Synthetic(text), .. }) if text == RETRY)
        && typed(parts).is_empty()
}

/// See [`Prompt::typed`].
pub fn typed(parts: &[PromptPart]) -> String {
    let mut texts = Vec::new();
    for part in parts {
        if let PromptContent::Text(text) = &part.content {
            texts.push(text.as_str());
        }
    }
    texts.join("\n")
}

/// When a prompt enters the model's conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    #[default]
    Now,
    /// At the [`Body::Deliver`] that names it.
    Queued,
    /// It has counsel itself work on the conversation, as a request to compact does.
    Never,
    /// It shows or changes a setting, as `/advisor` does, and leaves the conversation and any undo alone.
    Aside,
}

impl Delivery {
    pub fn reaches_the_model(self) -> bool {
        matches!(self, Self::Now | Self::Queued)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptPart {
    pub id: String,
    pub content: PromptContent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PromptContent {
    Text(String),
    /// Text for the model that the user did not type, such as the content of an attached file.
    Synthetic(String),
    /// Text that a client keeps for itself, and that no model reads.
    Ignored(String),
    Media(Attachment),
    /// Names an attached text file or folder for clients; the model reads it in a `Synthetic` part.
    File {
        mime: String,
        url: String,
        filename: Option<String>,
    },
    /// Work that goes straight to a subagent.
    Subtask {
        agent: String,
        description: String,
        prompt: String,
    },
    Compaction {
        auto: bool,
    },
}

/// All that a request holds besides the messages. Logged whenever it changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub native_advisor: Option<NativeAdvisor>,
    /// Native advice replays as the provider's own blocks, not as text.
    pub advice_blocks: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema whose root is an object.
    pub parameters: Value,
}

/// The definition of Anthropic's server-side advisor tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NativeAdvisor {
    /// The model's id on the wire.
    pub model: String,
    pub max_uses: u32,
    pub max_tokens: u32,
    /// `5m` or `1h`.
    pub caching: Option<String>,
}

/// Text for the model alone, which stays in the conversation for good.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reminder {
    pub text: String,
    /// The call whose result carries it. User text in mid-turn would reset the provider's count of advisor
    /// uses, and is refused while an advisor call is pending.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inside: Option<Pos>,
}

/// counsel's own reply to a prompt, for the user alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    /// The assistant message that shows it: an existing one, or else a new one.
    pub message_id: String,
    pub prompt: Pos,
    pub text: String,
}

/// A model request is about to be sent. One step is one assistant message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepStart {
    /// The id of the part that opens the message.
    pub id: String,
    pub message_id: String,
    /// The prompt that it answers.
    pub prompt: Pos,
    pub agent: String,
    pub model: ModelRef,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Absent when counsel sent no request: an imported step, or a call that the user made.
    pub protocol: Option<Protocol>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Work,
    /// The answer to a failed red team. Its calls are never run.
    Rebuttal,
    /// Writes a summary. It is never replayed; the [`Compaction`] that follows it is.
    Compaction,
}

impl Purpose {
    /// What such a step is paid for.
    pub fn role(self) -> Role {
        if self == Self::Compaction { Role::Compaction } else { Role::Executor }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedBlock {
    /// The part's public id.
    pub id: String,
    pub step: Pos,
    /// When it began to stream.
    pub started: Millis,
    pub block: Block,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepEnd {
    /// The id of the part that closes the message.
    pub id: String,
    pub step: Pos,
    pub ending: Ending,
    /// The executor's last pass, which is the size of the context.
    pub tokens: Tokens,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The response came whole.
    Finished(Stop),
    /// It broke off and is not asked for again. Its text and advice replay; its calls never run.
    Interrupted(Failure),
    /// Nothing of it replays or runs.
    Discarded(Failure),
}

impl Ending {
    /// By a cancel or a crash.
    pub fn aborted() -> Self {
        Self::Interrupted(Failure::new(FailureKind::Aborted, "The response was interrupted."))
    }
}

/// Why a model stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Done,
    ToolCalls,
    /// The provider paused a call of its own, and resumes it on the next request.
    Pause,
    /// The output limit cut the response.
    Length,
    /// The context window cut the response.
    ContextFull,
    /// A reason that we do not know, treated as `Done`.
    Other(String),
}

/// A call is about to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolStart {
    pub call: Pos,
    pub title: String,
    /// For clients: an object, or null.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub metadata: Value,
}

/// A call's result. A call that never ran has one too, with no [`ToolStart`] before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolEnd {
    pub call: Pos,
    pub status: ToolStatus,
    /// What the model is told.
    pub output: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// For clients: an object, or null.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub metadata: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The files whose content the model now knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<FileStamp>,
}

impl ToolEnd {
    pub fn new(call: Pos, status: ToolStatus, output: impl Into<String>) -> Self {
        Self {
            call,
            status,
            output: output.into(),
            title: String::new(),
            metadata: Value::Null,
            attachments: Vec::new(),
            seen: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Completed,
    Failed,
    /// Held back by a rule, the user or the end of the turn, so it had no effect.
    NotRun,
    /// Cancelled or lost while it ran, so it may have had part of its effect.
    Interrupted,
}

/// Identifies the content of a file at one time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    pub path: String,
    pub stamp: String,
}

/// A choice that holds for the rest of the session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    /// The advisor in place of the configured one; `None` switches it off.
    Advisor(Option<ModelRef>),
    /// Whether commands run in the sandbox.
    Sandbox(bool),
    Verify(VerifyChoice),
    /// The variant of the advisor's model, in place of the configured one.
    AdvisorEffort(String),
}

/// A provider refused something stored, which from now on is left out of all that came before. It holds for the
/// route of the step before it, which is the one that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repair {
    Advice,
    Reasoning,
    /// Images and PDFs.
    Media,
}

/// From here on the model reads `summary` in place of everything before `keep_from`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compaction {
    pub summary: String,
    pub keep_from: Pos,
}

/// The project's files as git trees, around each call that can change them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Snapshot {
    /// A call is about to run. The tree holds the files that it can change, which may be all.
    Opened(String),
    /// The same files after the call.
    Closed {
        opened: Pos,
        tree: String,
    },
    /// A call ran whose changes could not be recorded.
    Missed,
    /// Format 1 has one pair of these for a whole turn.
    Before(String),
    After(String),
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Finished,
    /// It needs the user: a decision or a permission, named in the text.
    Stopped(String),
    Cancelled,
    Capped(Cap),
    Failed(Failure),
}

impl Outcome {
    /// Whether a retry can go on from it.
    pub fn is_cut_short(&self) -> bool {
        matches!(self, Self::Cancelled | Self::Capped(_) | Self::Failed(_))
    }
}
