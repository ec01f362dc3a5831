//! Has the red team review a command that is to leave the sandbox. The verdict only informs the user's answer.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_config::permission::UNSANDBOXED;
use counsel_session::{Subject, Trigger};

use super::consultations::Consultations;
use crate::calls::{Call, CallError, Check, Ready};
use crate::consult::ConsultError;

pub struct OutsideReview(pub Arc<Consultations>);

#[async_trait]
impl Check for OutsideReview {
    async fn before(&self, call: &Call, ready: &dyn Ready<'_>) -> Result<(), CallError> {
        let Consultations { lineup, guard, .. } = &*self.0;
        let needs = ready.needs();
        let Some(need) = needs.permissions.iter().find(|need| need.permission == UNSANDBOXED) else {
            return Ok(());
        };
        if !lineup.advisors.consults || !guard.would_ask(&needs.effect, need) {
            return Ok(());
        }
        let detail = |key: &str| need.metadata[key].as_str().unwrap_or_default();
        let proposal = format!(
            "Run this command outside the sandbox, with the user's network, credentials and files:\n{}\n\n\
             The executor's reason: {}",
            detail("command"),
            detail("reason")
        );
        let review = match self.0.ask(Subject::RedTeam { proposal }, Trigger::Gate, None).await {
            Ok(consulted) => consulted.reply.text().unwrap_or_else(|| "it gave no verdict.".to_owned()),
            Err(ConsultError::NotSent(why)) => format!("there was none, because {why}."),
            Err(error) => return Err(error.into()),
        };
        call.review.set(review).ok();
        Ok(())
    }
}
