//! Who works and who advises.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Transport, VerifySettings};

/// Who answers the next prompt. Models are `provider/model`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lineup {
    pub agent: String,
    pub model: String,
    pub variant: Option<String>,
    /// The size of the model's context window, if known.
    #[serde(rename = "contextLimit")]
    pub context_limit: Option<u64>,
    /// Who gives guidance.
    pub advisor: Option<AdvisorSeat>,
    /// Who answers as `@advisor`; absent when the executor's own model stands in.
    pub consultant: Option<String>,
    pub mode: Mode,
    /// How many decisions the session has auto-executed.
    #[serde(rename = "autoExecutions")]
    pub auto_executions: u32,
    /// Whether its commands run in the sandbox.
    #[serde(default)]
    pub sandbox: bool,
    /// Absent when there is neither a check nor a review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verify: Option<VerifySettings>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AdvisorSeat {
    pub model: String,
    pub transport: Transport,
    /// Why `auto` chose the portable transport.
    #[serde(rename = "whyNotNative")]
    pub why_not_native: Option<String>,
    /// Its advice is expected to come encrypted.
    pub encrypted: bool,
    /// US dollars of advice per session.
    pub budget: Option<f64>,
}

/// The value of `autoAdvisorMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Off,
    Lite,
    Full,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Lite => "lite",
            Self::Full => "full",
        }
    }
}
