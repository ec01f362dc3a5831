//! Judges what a call needs against the rules, and asks the user where they say so.

use std::sync::Mutex;

use counsel_api::{PermissionReply, PermissionRequest, ToolRef, ids};
use counsel_config::permission::{deciding_rule, evaluate, matches};
use counsel_config::{Action, Rule};
use counsel_session::Outcome;
use counsel_tools::{Effect, Need};
use tokio_util::sync::CancellationToken;

use crate::lineup::Lineup;
use crate::project::Project;
use crate::{Attendance, lock};

pub const DOOM_LOOP: &str = "doom_loop";

/// What the user allowed with "always". It covers the directory's sessions until the process ends.
#[derive(Default)]
pub struct Grants(Mutex<Vec<Need>>);

impl Grants {
    fn cover(&self, need: &Need, pattern: &str) -> bool {
        let grants = lock(&self.0);
        let mut alike = grants.iter().filter(|grant| grant.permission == need.permission);
        alike.any(|grant| {
            (grant.force_ask || !need.force_ask) && grant.always.iter().any(|it| matches(it, pattern))
        })
    }
}

/// Why a call does not run.
pub struct Refusal {
    /// For the model.
    pub told: String,
    /// Set if the turn ends here.
    pub outcome: Option<Outcome>,
}

impl Refusal {
    fn goes_on(told: String) -> Self {
        Self { told, outcome: None }
    }
}

pub struct Guard<'a> {
    pub project: &'a Project,
    pub lineup: &'a Lineup,
    pub session: &'a str,
    pub cancel: &'a CancellationToken,
    pub tool: Option<ToolRef>,
    pub effect: Effect,
}

impl Guard<'_> {
    pub fn action(&self, need: &Need, pattern: &str) -> Action {
        let Some(rule) = deciding_rule(&self.lineup.rules, &need.permission, pattern) else {
            return Action::Ask;
        };
        let (is_general, is_shell) = (rule.pattern == "*", need.permission == "bash");
        let writes_while_planning = self.lineup.planning
            && match self.effect {
                Effect::Shell { read_only } => is_shell && !read_only && is_general,
                Effect::Edit => need.permission == "edit" && self.lineup.depth > 0,
                Effect::Read => false,
            };
        let doubted = need.force_ask && (is_shell || is_general) || writes_while_planning;
        match rule.action.max(self.lineup.ceiling.action(&need.permission, pattern)) {
            Action::Allow if !doubted => Action::Allow,
            Action::Deny => Action::Deny,
            _ if self.project.grants.cover(need, pattern) => Action::Allow,
            _ => Action::Ask,
        }
    }

    /// Refuses what a rule denies, and asks nothing.
    pub fn forbid(&self, needs: &[Need]) -> Result<(), Refusal> {
        for need in needs {
            if let Some(pattern) = need.patterns.iter().find(|it| self.action(need, it) == Action::Deny) {
                return Err(Refusal::goes_on(format!(
                    "Not run: the user's rules deny {} for `{pattern}`. Do not get round this another way.",
                    need.permission
                )));
            }
        }
        Ok(())
    }

    pub async fn permit(&self, needs: &[Need]) -> Result<(), Refusal> {
        self.forbid(needs)?;
        for need in needs {
            if need.patterns.iter().any(|pattern| self.action(need, pattern) == Action::Ask) {
                self.ask(need).await?;
            }
        }
        Ok(())
    }

    /// Asks whatever the rules say, unless the user has said "always".
    pub async fn ask(&self, need: &Need) -> Result<(), Refusal> {
        if need.patterns.iter().all(|pattern| self.project.grants.cover(need, pattern)) {
            return Ok(());
        }
        let subject = format!("{}: {}", need.permission, need.patterns.join("; "));
        if let Attendance::Headless { auto } = self.project.options.attendance {
            return self.unattended(need, &subject, auto);
        }
        let request = PermissionRequest {
            id: ids::permission(),
            session_id: self.session.to_owned(),
            permission: need.permission.clone(),
            patterns: need.patterns.clone(),
            metadata: need.metadata.as_object().cloned().unwrap_or_default(),
            always: need.always.clone(),
            tool: self.tool.clone(),
        };
        let told = "Not run: the user rejected this call.".to_owned();
        match self.project.ask_permission(request, self.cancel).await {
            None => Err(Refusal {
                told: "Not run: the turn was cancelled.".to_owned(),
                outcome: Some(Outcome::Cancelled),
            }),
            Some((PermissionReply::Once, _)) => Ok(()),
            Some((PermissionReply::Always, _)) => {
                self.grant(need);
                Ok(())
            }
            Some((PermissionReply::Reject, Some(why))) if !why.trim().is_empty() => {
                Err(Refusal::goes_on(format!("{told} They said: {why}")))
            }
            Some(_) if self.lineup.config.experimental.continue_loop_on_deny => Err(Refusal::goes_on(told)),
            Some(_) => {
                Err(Refusal { told, outcome: Some(Outcome::Stopped(format!("You rejected {subject}"))) })
            }
        }
    }

    /// Also answers the waiting requests that the grant covers.
    fn grant(&self, need: &Need) {
        lock(&self.project.grants.0).push(Need { metadata: serde_json::Value::Null, ..need.clone() });
        let permissions = &self.project.waiting.permissions;
        for other in permissions.list() {
            if other.permission == need.permission && !need.always.is_empty() && other.always == need.always {
                permissions.reply(&other.id, (PermissionReply::Once, None)).ok();
            }
        }
    }

    fn unattended(&self, need: &Need, subject: &str, auto: bool) -> Result<(), Refusal> {
        let denies = |rule: &Rule| rule.action == Action::Deny && matches(&rule.permission, "bash");
        if auto && need.force_ask && need.permission == "bash" && self.lineup.rules.iter().any(denies) {
            let told =
                "Not run: this line cannot be checked against the user's rules. Write it more plainly.";
            return Err(Refusal::goes_on(told.to_owned()));
        }
        let why = match need.permission.as_str() {
            DOOM_LOOP => format!("Stopped: the model keeps repeating the same call ({subject})."),
            _ if auto => return Ok(()),
            _ => format!(
                "Permission needed for {subject}\nAllow it under `permission` in the config, or pass --auto."
            ),
        };
        let told = "Not run: it needs the user's permission, and they could not be asked.".to_owned();
        Err(Refusal { told, outcome: Some(Outcome::Stopped(why)) })
    }
}

/// Whether the rules allow all of `needs` outright.
pub fn allows(rules: &[Rule], needs: &[Need]) -> bool {
    let allowed =
        |need: &Need| need.patterns.iter().all(|it| evaluate(rules, &need.permission, it) == Action::Allow);
    needs.iter().all(|need| !need.force_ask && allowed(need))
}
