//! What an exchange is asked for, and how it ends.

use counsel_advisor::limits::OverLimit;
use counsel_provider::{Cache, Encoded, Error, Finish, Request, Usage};
use counsel_session::conversation::Route;
use counsel_session::{Pos, Protocol, Role, Tokens, ToolSpec};
use rust_decimal::Decimal;

use crate::error::Abort;
use crate::models::Target;

pub struct Order<'a> {
    pub target: &'a Target,
    pub request: Encoded,
    pub role: Role,
    /// About how much the model will read.
    pub prompt_tokens: u64,
    /// The tools that the request offers.
    pub tools: &'a [ToolSpec],
    /// What its charges belong to.
    pub step: Option<Pos>,
    pub consultation: Option<Pos>,
    /// The native consultations that the provider runs before it answers this request.
    pub resumed: Vec<Pos>,
}

impl<'a> Order<'a> {
    pub fn new(target: &'a Target, request: &Request<'_>, role: Role, prompt_tokens: u64) -> Self {
        Self::encoded(target, request.encode(&target.endpoint), role, prompt_tokens)
    }

    pub fn encoded(target: &'a Target, request: Encoded, role: Role, prompt_tokens: u64) -> Self {
        Self {
            target,
            request,
            role,
            prompt_tokens,
            tools: &[],
            step: None,
            consultation: None,
            resumed: Vec::new(),
        }
    }

    /// The cost of one attempt at its dearest, with no cache hit and a reply of full length. `None` without a price.
    pub fn estimate(&self) -> Option<Decimal> {
        let mut most = Tokens { output: self.request.most_output, ..Tokens::default() };
        match (self.target.endpoint.protocol, self.request.cache) {
            (Protocol::Messages | Protocol::Converse, Cache::FiveMinutes) => {
                most.cache_write = self.prompt_tokens
            }
            (Protocol::Messages | Protocol::Converse, Cache::OneHour) => {
                most.cache_write_1h = self.prompt_tokens
            }
            _ => most.input = self.prompt_tokens,
        }
        // A server that cannot give the tier that is asked for bills its usual one.
        let cost = |tier| Some(self.target.model.price_in_tier(self.prompt_tokens, tier)?.of(&most));
        cost(self.request.tier.as_deref()).max(cost(None))
    }
}

/// Where a request to `target` goes, if it offers no native advisor.
pub fn route(target: &Target) -> Route<'_> {
    Route {
        provider: &target.endpoint.provider,
        model: &target.model.reference.id,
        protocol: target.endpoint.protocol,
        advice_blocks: false,
        resumes: false,
    }
}

/// Why a response did not come whole.
#[derive(Debug)]
pub enum Break {
    Provider(Error),
    /// The next attempt was not sent.
    OverBudget(OverLimit),
    Abort(Abort),
}

impl From<Abort> for Break {
    fn from(abort: Abort) -> Self {
        Self::Abort(abort)
    }
}

impl From<Break> for Abort {
    fn from(cause: Break) -> Self {
        match cause {
            Break::Provider(error) => Self::Failed(error.to_failure()),
            Break::OverBudget(limit) => Self::failed(limit),
            Break::Abort(abort) => abort,
        }
    }
}

/// A response that has started, and so may be billed.
pub struct Received {
    pub usage: Option<Usage>,
    pub end: Result<Finish, Break>,
}
