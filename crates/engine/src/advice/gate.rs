//! The gate holds a call that cannot be undone until the red team has reviewed it.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_advisor::red_team;
use counsel_session::{Body, Reminder, ToolStatus};

use super::consultations::Consultations;
use super::red_team::{AFTER_A_CONTEST, Reviewed, review};
use crate::calls::{Call, CallEnd, CallError, Check, Ready};

pub struct Gate(pub Arc<Consultations>);

#[async_trait]
impl Check for Gate {
    async fn before(&self, call: &Call, ready: &dyn Ready<'_>) -> Result<(), CallError> {
        let Consultations { lineup, journal, .. } = &*self.0;
        if !lineup.advisors.consults {
            return Ok(());
        }
        let Some(at_stake) = ready.at_stake().await else { return Ok(()) };
        let action = action_of(call);
        match review(&self.0, proposal(&action, &at_stake), Some(action), None).await? {
            Reviewed::Passes(None) => Ok(()),
            Reviewed::Passes(Some(text)) => {
                journal.append(Body::Reminder(Reminder { text, inside: call.pos }))?;
                Ok(())
            }
            Reviewed::Contested(contest) => {
                let for_model = format!("{}\n{}", red_team::NOT_RUN, red_team::contest_for_model(&contest));
                journal.append(Body::Contest(*contest))?;
                Err(CallEnd::new(ToolStatus::NotRun, for_model).skipping(AFTER_A_CONTEST).into())
            }
        }
    }
}

/// The same line in another folder is another action.
fn action_of(call: &Call) -> String {
    let command = call.input["command"].as_str().unwrap_or_default().trim();
    match call.input["workdir"].as_str() {
        Some(folder) => format!("{command}\n# in {folder}"),
        None => command.to_owned(),
    }
}

/// What the red team is asked about a command.
pub fn proposal(action: &str, at_stake: &str) -> String {
    let (reason, details) = at_stake.split_once('\n').unwrap_or((at_stake, ""));
    let proposal = format!("Run this command ({}):\n{action}\n\n{details}", reason.trim_end_matches('.'));
    proposal.trim_end().to_owned()
}
