//! What a response turns into, whatever its protocol.

use counsel_session::{Block, Failure, FailureKind, Price, Stop, Tokens};
use jiff::Timestamp;
use rust_decimal::Decimal;

use crate::Model;
use crate::prices::scaled;

/// Blocks are numbered from 0 as they open. Several can be open at once, and they are delivered in the
/// order of their numbers. Every block that opened is delivered before [`Event::End`].
#[derive(Clone, Debug)]
pub enum Event {
    Opened {
        index: usize,
        kind: Opening,
    },
    /// More of an open text or reasoning block. Never empty.
    Delta {
        index: usize,
        text: String,
    },
    /// The whole block, with all the text of its deltas.
    Block {
        index: usize,
        block: Block,
    },
    /// What is known so far, in place of any earlier report: the best account if the stream then breaks.
    Usage(Usage),
    /// The last event. `usage` is `None` if none ever came.
    End {
        finish: Finish,
        usage: Option<Usage>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opening {
    Text,
    Reasoning,
    ToolCall {
        id: String,
        name: String,
    },
    /// From here on the provider may bill a consultation.
    AdvisorCall {
        id: String,
    },
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finish {
    /// [`Stop::ToolCalls`] stands for any normal end with calls. After [`Stop::Length`] or
    /// [`Stop::ContextFull`] a call may be cut short, and must not run.
    Stopped(Stop),
    /// A refusal or broken output: nothing of the response may be replayed or run.
    Discarded(Failure),
}

impl Finish {
    pub(crate) fn refused(reason: Option<&str>) -> Self {
        let reason = reason.map(|reason| format!(" ({})", reason.trim_end_matches('.'))).unwrap_or_default();
        let message =
            format!("The model refused to answer{reason}. Reword the prompt, or choose another model.");
        Self::Discarded(Failure::new(FailureKind::ContentFilter, message))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// In the order in which they ran. Each is billed once, at its own model's rates.
    pub passes: Vec<Pass>,
    /// US dollars for the whole response, if the provider states it.
    pub cost: Option<Decimal>,
    /// This is the provider's closing account. Otherwise it may have billed more.
    pub complete: bool,
}

impl Usage {
    /// The executor's last pass, which is the size of the context.
    pub fn context(&self) -> Tokens {
        let last = self.passes.iter().rfind(|pass| pass.kind == PassKind::Executor);
        last.map(|pass| pass.tokens).unwrap_or_default()
    }
}

/// One reading of a prompt by one model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    pub kind: PassKind,
    /// The id on the wire, if the pass names one. An advisor's does; any other is the request's model.
    pub model: Option<String>,
    pub tokens: Tokens,
    /// It ran under Anthropic's US-only inference, which costs a tenth more.
    pub us_only: bool,
    /// The tier of service that it ran in, such as `priority`.
    pub tier: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassKind {
    Executor,
    Advisor,
    /// Billed as the executor's, but no measure of the context, like a summary that the server wrote.
    Other,
}

impl Pass {
    pub fn executor(tokens: Tokens) -> Self {
        Self { kind: PassKind::Executor, model: None, tokens, us_only: false, tier: None }
    }

    /// The rates for this pass of `model`, with its tier and surcharge.
    pub fn price(&self, model: &Model) -> Option<Price> {
        let price = model.prices.as_ref()?.at(self.tokens.prompt(), self.tier.as_deref(), Timestamp::now());
        Some(if self.us_only { scaled(price, Decimal::new(11, 1)) } else { price })
    }
}
