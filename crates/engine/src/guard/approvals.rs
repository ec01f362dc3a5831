//! What the user has approved ahead of a call.

use std::sync::Mutex;

use counsel_config::permission::matches;
use counsel_tools::Need;

use crate::runtime::lock;

/// They cover the directory's sessions until the process ends.
#[derive(Default)]
pub struct SavedApprovals {
    /// `--auto` approves what the rules would ask about, whether or not anyone attends.
    pub auto: bool,
    /// What the user allowed with "always".
    saved: Mutex<Vec<Need>>,
}

impl SavedApprovals {
    pub fn new(auto: bool) -> Self {
        Self { auto, ..Self::default() }
    }

    pub(super) fn save(&self, need: &Need) {
        lock(&self.saved).push(Need { metadata: serde_json::Value::Null, ..need.clone() });
    }

    pub(super) fn cover(&self, need: &Need, pattern: &str) -> bool {
        lock(&self.saved).iter().any(|saved| {
            saved.permission == need.permission
                && (saved.force_ask || !need.force_ask)
                && saved.always.iter().any(|always| matches(always, pattern))
        })
    }
}
