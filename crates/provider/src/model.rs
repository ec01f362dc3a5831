//! What counsel knows about one model.

use counsel_session::{ModelRef, Price};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::Prices;
use crate::claude::Claude;

/// The output cap that a request gets unless it names one.
const USUAL_OUTPUT: u64 = 32_000;

/// Request settings under OpenCode's names, such as `reasoningEffort`.
pub type Options = Map<String, Value>;

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// As the user names it.
    pub reference: ModelRef,
    /// As the provider names it.
    pub wire_id: String,
    pub name: String,
    pub family: Option<String>,
    pub release_date: Option<String>,
    /// `alpha`, `beta` or `deprecated`.
    pub status: Option<String>,
    pub limits: Limits,
    pub prices: Option<Prices>,
    pub capabilities: Capabilities,
    /// Named sets of options; the catalogue's go from the least effort to the most.
    pub variants: IndexMap<String, Options>,
    pub options: Options,
    /// The field that every assistant message must carry its reasoning in, on Chat Completions.
    pub reasoning_field: Option<String>,
}

/// In tokens; `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub context: Option<u64>,
    /// Set where a prompt may not fill the whole context.
    pub input: Option<u64>,
    pub output: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub images: bool,
    pub pdf: bool,
    pub reasoning: bool,
    pub temperature: bool,
    pub tools: bool,
}

impl Model {
    /// The rates now for a pass that reads `prompt_tokens`, cached ones included.
    pub fn price(&self, prompt_tokens: u64) -> Option<Price> {
        self.price_in_tier(prompt_tokens, None)
    }

    /// As [`Self::price`], in a tier of service such as `priority`.
    pub fn price_in_tier(&self, prompt_tokens: u64, tier: Option<&str>) -> Option<Price> {
        Some(self.prices.as_ref()?.at(prompt_tokens, tier, Timestamp::now()))
    }

    /// Whether it thinks when no option asks it to.
    pub fn thinks_unasked(&self) -> bool {
        Claude::parse(&self.wire_id).map_or(self.capabilities.reasoning, Claude::thinks_by_default)
    }

    /// The most that one response may hold when the request asks for `wanted`, or for nothing special.
    pub fn output_cap(&self, wanted: Option<u64>) -> u64 {
        wanted.unwrap_or(USUAL_OUTPUT).min(self.limits.output.unwrap_or(u64::MAX))
    }
}
