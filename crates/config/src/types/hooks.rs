//! `hooks`, in the shape that Claude Code gives them.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::scalar::filled;
use crate::words::words;

words! {
    /// A moment at which hooks run.
    HookEvent {
        SessionStart = "SessionStart",
        UserPromptSubmit = "UserPromptSubmit",
        PreToolUse = "PreToolUse",
        PostToolUse = "PostToolUse",
        PostToolUseFailure = "PostToolUseFailure",
        Stop = "Stop",
        Notification = "Notification",
        SessionEnd = "SessionEnd",
        /// An entry of the advisor's record is complete.
        Consultation = "Consultation",
    }
}

words! {
    /// Another agent whose hooks counsel runs too.
    HookSource { Claude = "claude" }
}

/// One command for one event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    pub event: HookEvent,
    /// Names joined by `|`, or a regular expression. Without one, the hook runs every time.
    pub matcher: Option<String>,
    /// A shell line.
    pub command: String,
    pub timeout: Duration,
    /// It has an `if`, which counsel cannot judge, so its `allow` spares no question.
    pub is_conditional: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct RawHookGroup {
    /// The tools that it is for: `*`, names joined by `|`, or a regular expression.
    #[serde(default, deserialize_with = "filled")]
    pub matcher: Option<String>,
    pub hooks: Vec<RawHook>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct RawHook {
    /// A shell line. It gets the event as JSON on its standard input.
    pub command: String,
    /// In seconds.
    #[serde(default, deserialize_with = "seconds")]
    #[schemars(with = "Option<f64>", extend("default" = null))]
    pub timeout: Option<Duration>,
    #[serde(default, rename = "if")]
    #[schemars(skip)]
    pub condition: Option<serde_json::Value>,
}

impl HookEvent {
    pub(crate) fn usual_timeout(self) -> Duration {
        match self {
            // The user waits for these.
            Self::UserPromptSubmit | Self::SessionEnd | Self::Notification | Self::Consultation => {
                Duration::from_secs(30)
            }
            _ => Duration::from_secs(600),
        }
    }
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match f64::deserialize(deserializer) {
        Ok(seconds) if seconds > 0.0 => Ok(Some(Duration::from_secs_f64(seconds.min(YEAR)))),
        _ => Err(D::Error::custom("expected a positive number of seconds")),
    }
}
