//! `agent.NAME.advisor`.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::words::words;

/// An agent's advisor, with every default filled in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdvisorSettings {
    /// Always `provider/model`.
    pub model: String,
    /// Calls of the `advisor` tool in one turn.
    pub max_uses: u32,
    /// The cap on one piece of guidance.
    pub max_tokens: u32,
    pub caching: Option<Caching>,
    pub transport: Transport,
    pub checkpoints: Vec<Checkpoint>,
    /// US dollars of advice in one session.
    pub budget: Option<Decimal>,
    /// Whether a malformed verdict or opinion is asked for once more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repair: bool,
    /// The models to go on with when `model` stays unavailable, each as `provider/model`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallback: Vec<String>,
}

impl AdvisorSettings {
    /// The defaults. A bare model id means Anthropic.
    pub fn with_model(model: &str) -> Self {
        Self {
            model: qualified(model),
            max_uses: 3,
            max_tokens: 2048,
            caching: None,
            transport: Transport::Auto,
            checkpoints: Vec::new(),
            budget: None,
            repair: false,
            fallback: Vec::new(),
        }
    }

    /// These settings for another model, as `--advisor MODEL` asks for.
    #[must_use]
    pub fn for_model(&self, model: &str) -> Self {
        Self { model: qualified(model), ..self.clone() }
    }
}

/// An advisor's model as `provider/model`.
pub(crate) fn qualified(model: &str) -> String {
    let model = model.trim();
    if model.contains('/') { model.to_owned() } else { format!("anthropic/{model}") }
}

words! {
    /// How long the advisor's reading of the transcript stays cached.
    Caching { FiveMinutes = "5m", OneHour = "1h" }
}

words! {
    /// How guidance reaches the executor.
    Transport {
        /// Native where the route can carry it, otherwise portable.
        Auto = "auto",
        /// Anthropic's server-side tool.
        Native = "native",
        /// A request of counsel's own, to any model.
        Portable = "portable",
    }
}

words! {
    /// A moment at which counsel asks the advisor without waiting for the executor to.
    Checkpoint {
        /// Before the turn's first edit.
        Plan = "plan",
        /// When commands keep failing.
        Stuck = "stuck",
        /// Before a turn that changed files ends.
        Done = "done",
    }
}
