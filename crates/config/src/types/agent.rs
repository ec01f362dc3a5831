use rust_decimal::Decimal;
use serde_json::{Map, Value};

use super::advisor::AdvisorSettings;
use crate::permission::Rule;
use crate::words::words;

/// The built-in subagent that answers as `@advisor`.
pub const ADVISOR: &str = "advisor";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Agent {
    pub name: String,
    pub description: Option<String>,
    pub mode: AgentMode,
    /// `provider/model`.
    pub model: Option<String>,
    /// The models to go on with when its own stays unavailable, each as `provider/model`.
    pub fallback: Vec<String>,
    pub variant: Option<String>,
    /// The agent's own part of the system text. For `advisor`, only what the user adds.
    pub prompt: Option<String>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    /// In order: the defaults, the built-in agent's, the top-level config's, the agent's own.
    pub rules: Vec<Rule>,
    /// The most model requests in one turn.
    pub steps: Option<u32>,
    /// Left out of pickers and completion.
    pub hidden: bool,
    pub color: Option<String>,
    /// Request options, such as `reasoningEffort`.
    pub options: Map<String, Value>,
    /// Built in, though config may have changed it.
    pub native: bool,
    pub advisor: Option<AdvisorSettings>,
    /// US dollars of advice in a session of this agent. It is its advisor's budget, or the user's own where a
    /// project has taken the advisor away.
    pub budget: Option<Decimal>,
}

impl Agent {
    /// The options as they may be shown.
    pub fn masked_options(&self) -> Map<String, Value> {
        let mut options = self.options.clone();
        crate::mask::fields(&mut options, &[]);
        options
    }

    /// Whether the user can pick it to run a session.
    pub fn is_selectable(&self) -> bool {
        self.mode != AgentMode::Subagent && !self.hidden
    }

    /// Whether `task` lists and accepts it.
    pub fn takes_tasks(&self) -> bool {
        self.mode != AgentMode::Primary && self.name != ADVISOR
    }
}

words! {
    /// Whether an agent runs sessions, takes tasks from other agents, or both.
    #[derive(Default)]
    AgentMode { Primary = "primary", Subagent = "subagent", #[default] All = "all" }
}
