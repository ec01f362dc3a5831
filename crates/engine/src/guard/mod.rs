//! Judges what a call needs against the rules, and asks the user where they say so.

mod approvals;
mod judge;
mod needs;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use counsel_api::{Notice, PermissionReply, PermissionRequest, ToolRef, ids, printable};
use counsel_config::Action;
use counsel_config::permission::UNSANDBOXED;
use counsel_session::Outcome;
use counsel_tools::Need;
use tokio_util::sync::CancellationToken;

pub use self::approvals::SavedApprovals;
pub use self::needs::{Asking, Caller, Effect, Needs};
use crate::clients::Clients;
use crate::error::Then;
use crate::lineup::{ReadFilter, Rules};

pub const DOOM_LOOP: &str = "doom_loop";
const UNATTENDED: &str = "it needs the user's permission, and they could not be asked.";

/// Leave to run one call. Only [`Guard::authorize`] makes one, and no tool runs without it.
pub struct Grant {
    _private: (),
}

/// Why a call does not run.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// For the model: one or more sentences that start in lower case.
    pub reason: String,
    pub then: Then,
}

impl Refusal {
    fn new(reason: impl Into<String>, then: Then) -> Self {
        Self { reason: reason.into(), then }
    }
}

#[derive(Clone)]
pub struct Guard {
    pub rules: Arc<Rules>,
    pub approvals: Arc<SavedApprovals>,
    pub clients: Arc<Clients>,
    pub session: String,
    pub cancel: CancellationToken,
}

impl Guard {
    /// Which files the caller's searches may look into, and its shell lines may name without `read`.
    pub fn read_filter(&self, caller: Caller) -> ReadFilter {
        match caller {
            Caller::Advisor => ReadFilter::by_name(&[&self.rules.own, &self.rules.advisors]),
            _ => ReadFilter::by_name(&[&self.rules.own]),
        }
    }

    /// Refuses what a rule denies, and asks nothing.
    pub fn forbid(&self, caller: Caller, needs: &Needs) -> Result<(), Refusal> {
        match caller {
            Caller::User | Caller::Verification => return Ok(()),
            Caller::Advisor if judge::advisor_may(&self.rules, needs) => return Ok(()),
            Caller::Advisor => {
                return Err(Refusal::new("the user's rules do not let you read this.", Then::GoOn));
            }
            Caller::Executor | Caller::Template => {}
        }
        for need in &needs.permissions {
            if let Some(pattern) = self.first_with(Action::Deny, &needs.effect, need) {
                let permission = &need.permission;
                let reason = format!(
                    "the user's rules deny {permission} for `{pattern}`. Do not get round this another way."
                );
                return Err(Refusal::new(reason, Then::GoOn));
            }
        }
        Ok(())
    }

    /// `tool` is the call as clients know it, if they do.
    pub async fn authorize(
        &self,
        caller: Caller,
        needs: &Needs,
        tool: Option<&ToolRef>,
    ) -> Result<Grant, Refusal> {
        self.forbid(caller, needs)?;
        if matches!(caller, Caller::Executor | Caller::Template) {
            for need in &needs.permissions {
                if self.would_ask(&needs.effect, need) {
                    self.ask(need, tool).await?;
                }
            }
        }
        Ok(Grant { _private: () })
    }

    pub fn would_ask(&self, effect: &Effect, need: &Need) -> bool {
        self.first_with(Action::Ask, effect, need).is_some()
    }

    /// Takes out of the executor's `needs` those that a hook has settled, by its leave or by the user's answer.
    pub async fn settle(
        &self,
        asking: &Asking,
        needs: &Needs,
        tool: Option<&ToolRef>,
    ) -> Result<Needs, Refusal> {
        self.forbid(Caller::Executor, needs)?;
        let mut open = needs.clone();
        let is_beyond_hooks =
            |need: &Need| need.permission == UNSANDBOXED || judge::may_hide_denied_command(&self.rules, need);
        match asking {
            Asking::ByRules => {}
            Asking::Spared => open.permissions.retain(is_beyond_hooks),
            Asking::Always(why) => {
                let need = match open.permissions.pop_if(|need| need.permission != UNSANDBOXED) {
                    Some(need) => Need { always: Vec::new(), ..need },
                    None => Need { always: Vec::new(), ..Need::new("hook", vec![why.clone()]) },
                };
                let subject = format!("{}: {}", need.permission, need.patterns.join("; "));
                let asks = printable(&format!("A hook asks you about {subject}\n{why}")).into_owned();
                if !self.clients.attend() {
                    return Err(Refusal::new(UNATTENDED, Then::stop(asks)));
                }
                self.clients.notify(&self.session, Notice::warning(asks));
                self.ask_the_user(&need, tool, &subject).await?;
            }
        }
        Ok(open)
    }

    /// The first of the need's patterns that gets this action. A saved approval turns a question into leave.
    fn first_with<'a>(&self, wanted: Action, effect: &Effect, need: &'a Need) -> Option<&'a String> {
        need.patterns.iter().find(|pattern| match judge::action(&self.rules, effect, need, pattern) {
            Action::Ask if self.approvals.cover(need, pattern) => wanted == Action::Allow,
            action => action == wanted,
        })
    }

    /// Asks whatever the rules say, unless the user has approved it ahead.
    pub async fn ask(&self, need: &Need, tool: Option<&ToolRef>) -> Result<(), Refusal> {
        if need.patterns.iter().all(|pattern| self.approvals.cover(need, pattern)) {
            return Ok(());
        }
        // No approval in advance covers a model that goes in circles, or out of the sandbox.
        if self.approvals.auto && ![DOOM_LOOP, UNSANDBOXED].contains(&need.permission.as_str()) {
            if judge::may_hide_denied_command(&self.rules, need) {
                let reason = "this line cannot be checked against the user's rules. Write it more plainly.";
                return Err(Refusal::new(reason, Then::GoOn));
            }
            return Ok(());
        }
        let subject = format!("{}: {}", need.permission, need.patterns.join("; "));
        if self.clients.attend() {
            return self.ask_the_user(need, tool, &subject).await;
        }
        let why = match need.permission.as_str() {
            DOOM_LOOP => format!("Stopped: the model keeps repeating the same call ({subject})."),
            UNSANDBOXED => wants_to_leave(need, &subject),
            _ => format!(
                "Permission needed for {subject}\nAllow it under `permission` in the config, or pass --auto."
            ),
        };
        Err(Refusal::new(UNATTENDED, Then::stop(why)))
    }

    async fn ask_the_user(&self, need: &Need, tool: Option<&ToolRef>, subject: &str) -> Result<(), Refusal> {
        const REJECTED: &str = "the user rejected this call.";
        let request = PermissionRequest {
            id: ids::permission(),
            session_id: self.session.clone(),
            permission: need.permission.clone(),
            patterns: need.patterns.clone(),
            metadata: need.metadata.as_object().cloned().unwrap_or_default(),
            always: need.always.clone(),
            tool: tool.cloned(),
        };
        match self.clients.ask_permission(request, &self.cancel).await {
            Err(_) => Err(Refusal::new("the turn was cancelled.", Then::End(Outcome::Cancelled))),
            Ok((PermissionReply::Once, _)) => Ok(()),
            Ok((PermissionReply::Always, _)) => {
                self.approvals.save(need);
                self.allow_the_like(need);
                Ok(())
            }
            Ok((PermissionReply::Keep, _)) => {
                if let Err(error) = self.approvals.keep(need) {
                    self.clients
                        .notify(&self.session, Notice::warning(format!("It is allowed only once: {error}")));
                }
                self.allow_the_like(need);
                Ok(())
            }
            Ok((PermissionReply::Reject, Some(why))) if !why.trim().is_empty() => {
                Err(Refusal::new(format!("{REJECTED} They said: {why}"), Then::GoOn))
            }
            Ok(_) if self.rules.goes_on_after_rejection => Err(Refusal::new(REJECTED, Then::GoOn)),
            Ok(_) => Err(Refusal::new(REJECTED, Then::stop(format!("You rejected {subject}")))),
        }
    }

    /// Answers the waiting requests that an approval of `need` covers.
    fn allow_the_like(&self, need: &Need) {
        let waiting = &self.clients.permissions;
        for other in waiting.list() {
            if other.permission == need.permission && !need.always.is_empty() && other.always == need.always {
                waiting.reply(&other.id, (PermissionReply::Once, None)).ok();
            }
        }
    }
}

/// Why a turn stops when nobody can be asked about a command outside the sandbox.
fn wants_to_leave(need: &Need, subject: &str) -> String {
    let mut why = format!("Permission needed for {subject}");
    for (key, label) in [("reason", "The model's reason"), ("review", "The advisor's review")] {
        if let Some(detail) = need.metadata[key].as_str() {
            why += &format!("\n{label}: {detail}");
        }
    }
    why + "\n--auto does not cover this. Allow the command under `permission.unsandboxed`, or widen `sandbox`, in the config."
}
