//! The Agent Trajectory Interchange Format, version 1.8. Its validator refuses any other key.

use counsel_api::Object;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Trajectory {
    pub(super) schema_version: &'static str,
    pub(super) session_id: String,
    pub(super) trajectory_id: String,
    pub(super) agent: Agent,
    pub(super) steps: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) subagent_trajectories: Vec<Trajectory>,
    pub(super) final_metrics: FinalMetrics,
}

#[derive(Debug, Serialize)]
pub struct Agent {
    pub name: String,
    pub version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    #[default]
    System,
    User,
    Agent,
}

/// Only an agent's step may have a model, reasoning, calls or metrics.
#[derive(Debug, Default, Serialize)]
pub struct Step {
    pub step_id: usize,
    pub source: Source,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning_content: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(skip_serializing_if = "Observation::is_empty")]
    pub observation: Observation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub extra: Object,
}

#[derive(Debug, Serialize)]
pub struct ToolCall {
    pub tool_call_id: String,
    pub function_name: String,
    pub arguments: Object,
}

#[derive(Debug, Default, Serialize)]
pub struct Observation {
    pub results: Vec<ToolResult>,
}

impl Observation {
    fn is_empty(&self) -> bool {
        self.results.is_empty()
    }
}

#[derive(Debug, Default, Serialize)]
pub struct ToolResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_call_id: Option<String>,
    pub content: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subagent_trajectory_ref: Vec<Reference>,
}

#[derive(Debug, Serialize)]
pub struct Reference {
    pub trajectory_id: String,
}

/// `prompt_tokens` includes the cached ones.
#[derive(Debug, Serialize)]
pub struct Metrics {
    pub prompt_tokens: u64,
    pub cached_tokens: u64,
    pub completion_tokens: u64,
    /// Absent when a price is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

/// With the embedded trajectories.
#[derive(Debug, Serialize)]
pub struct FinalMetrics {
    pub total_prompt_tokens: u64,
    pub total_cached_tokens: u64,
    pub total_completion_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_cost_usd: Option<f64>,
    /// `partial` is true when the real cost may be higher.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub extra: Object,
}
