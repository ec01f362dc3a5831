//! Who works and who advises, as the log records it.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::ModelRef;

/// Logged whenever it changes. It holds no secret and, unlike a change of context, drops no thinking.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedLineup {
    pub agent: String,
    pub executor: ModelRef,
    pub variant: Option<String>,
    /// Who gives guidance.
    pub guidance: Option<ModelRef>,
    /// Whether the provider runs that advisor inside the executor's response.
    pub native: bool,
    /// Who answers as `@advisor`.
    pub decisions: Option<ModelRef>,
    /// `off`, `lite` or `full`.
    pub mode: String,
    pub budget: Option<Decimal>,
    /// The executor is the advisor's model, which has taken over, and is paid from the budget.
    #[serde(default)]
    pub takeover: bool,
    /// The work is reviewed, as `/goal` asked.
    #[serde(default)]
    pub goal: bool,
}
