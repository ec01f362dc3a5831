//! What the user has approved ahead of a call.

use std::path::PathBuf;
use std::sync::Mutex;

use counsel_config::approvals::{self, Approval};
use counsel_config::permission::matches;
use counsel_config::{Config, ConfigError, Environment};
use counsel_tools::Need;

use crate::runtime::lock;

/// They cover all the sessions of a directory.
#[derive(Default)]
pub struct SavedApprovals {
    /// `--auto` approves what the rules would ask about, whether or not anyone attends.
    pub auto: bool,
    /// What the user allowed until the process ends.
    saved: Mutex<Vec<Approval>>,
    /// Where the lasting ones are kept, and the project's root. They are read at each question, so that one which
    /// another process drops is gone here too.
    kept_in: Option<(Environment, PathBuf)>,
}

impl SavedApprovals {
    pub fn new(auto: bool) -> Self {
        Self { auto, ..Self::default() }
    }

    pub fn with_lasting(self, config: &Config) -> Self {
        Self { kept_in: Some((config.environment.clone(), config.origin.root.clone())), ..self }
    }

    pub(super) fn save(&self, need: &Need) {
        add(&mut lock(&self.saved), need);
    }

    pub(super) fn keep(&self, need: &Need) -> Result<(), ConfigError> {
        self.change_lasting(|kept| add(kept, need))
    }

    pub(super) fn cover(&self, need: &Need, pattern: &str) -> bool {
        let covers = |approval: &Approval| {
            approval.permission == need.permission
                && (approval.unsure || !need.force_ask)
                && matches(&approval.pattern, pattern)
        };
        // A file that cannot be read approves nothing.
        lock(&self.saved).iter().any(covers) || self.lasting().unwrap_or_default().iter().any(covers)
    }

    pub fn list(&self) -> Result<Vec<counsel_api::Approval>, ConfigError> {
        let mut listed = Vec::new();
        for (lasting, approvals) in [(true, self.lasting()?), (false, lock(&self.saved).clone())] {
            for Approval { permission, pattern, .. } in approvals {
                listed.push(counsel_api::Approval { permission, pattern, lasting });
            }
        }
        Ok(listed)
    }

    pub fn remove(&self, dropped: &counsel_api::Approval) -> Result<(), ConfigError> {
        let stays =
            |other: &Approval| other.permission != dropped.permission || other.pattern != dropped.pattern;
        lock(&self.saved).retain(stays);
        if dropped.lasting { self.change_lasting(|kept| kept.retain(stays)) } else { Ok(()) }
    }

    fn lasting(&self) -> Result<Vec<Approval>, ConfigError> {
        let Some((environment, root)) = &self.kept_in else { return Ok(Vec::new()) };
        approvals::read(environment, root)
    }

    fn change_lasting(&self, change: impl FnOnce(&mut Vec<Approval>)) -> Result<(), ConfigError> {
        let Some((environment, root)) = &self.kept_in else { return Ok(()) };
        approvals::change(environment, root, change)
    }
}

fn add(approvals: &mut Vec<Approval>, need: &Need) {
    for pattern in &need.always {
        let approval = Approval {
            permission: need.permission.clone(),
            pattern: pattern.clone(),
            unsure: need.force_ask,
        };
        if !approvals.contains(&approval) {
            approvals.push(approval);
        }
    }
}
