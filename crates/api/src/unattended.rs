//! The sandbox and the background jobs, as clients see them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use counsel_session::Millis;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SandboxStatus {
    pub on: bool,
    pub network: bool,
    /// The strongest mechanism that works here, whether or not the sandbox is on. Absent if none does.
    pub level: Option<String>,
    /// What that level cannot do, or else why there is none and what would help. A sentence each.
    pub remarks: Vec<String>,
}

impl SandboxStatus {
    /// One line.
    pub fn summary(&self) -> String {
        let network = if self.network { "on" } else { "off" };
        match (&self.level, self.on) {
            (Some(level), true) => format!("The sandbox is on, by {level}. The network is {network}."),
            (Some(level), false) => format!("The sandbox is off. It would work here, by {level}."),
            (None, true) => "The sandbox is on but cannot start, so no command runs.".to_owned(),
            (None, false) => "The sandbox is off, and would not work here.".to_owned(),
        }
    }
}

/// A command that runs, or ran, in the background.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: String,
    /// The root session that it belongs to.
    #[serde(rename = "sessionID")]
    pub session_id: String,
    pub command: String,
    pub started: Millis,
    pub running: bool,
    /// Absent while it runs, and if it was stopped.
    pub exit: Option<i32>,
}
