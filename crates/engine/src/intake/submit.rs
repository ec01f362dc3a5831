//! Starts a turn for a submission, joins the one under way, or waits for its end.

use std::sync::Arc;

use counsel_api::Turn;
use counsel_session::Outcome;
use tokio_util::sync::CancellationToken;

use super::hooks::{Screened, screen};
use crate::error::{Abort, Result};
use crate::hooks::{Hooks, Lifecycle};
use crate::runtime::unless_cancelled;
use crate::sessions::{Admission, Submission, TurnKind, admit};
use crate::turn::{self, Services};

pub async fn submit(services: &Arc<Services>, submission: Submission) -> Result<Turn> {
    let sessions = &services.sessions;
    let config = sessions.config.latest();
    let asks_no_model = matches!(submission.kind, TurnKind::Shell(_) | TurnKind::Compact | TurnKind::NoReply);
    if config.hooks.is_empty() || asks_no_model {
        return submit_screened(services, submission).await;
    }
    // What is wrong with the prompt is an error, as it is without hooks.
    sessions.next_lineup(&submission.session, &submission.selection)?;
    let hooks = Hooks { config, clients: sessions.clients.clone(), session: submission.session.clone() };
    let start =
        sessions.read(&submission.session, |log| services.lifecycle.start_that_is_due(&hooks, log))?;
    if !Lifecycle::holds_prompts(&hooks) {
        return submit_screened(services, submission).await;
    }
    let services = services.clone();
    Ok(sessions.handle(&submission.session).defer(|cancel| async move {
        let screened = unless_cancelled(&cancel, screen(&services, &hooks, start, submission)).await?;
        match screened.map_err(Abort::from)? {
            Screened::Passed(submission) => {
                Ok(submit_screened(&services, *submission).await.map_err(Abort::from)?)
            }
            Screened::Blocked(turn) => Ok(turn),
        }
    }))
}

async fn submit_screened(services: &Arc<Services>, submission: Submission) -> Result<Turn> {
    match admit(&services.sessions, &submission, None).await? {
        Admission::Start(started) => Ok(turn::start(services, *started)),
        Admission::Joined(turn) => Ok(turn),
        Admission::After(earlier) => {
            let handle = services.sessions.handle(&submission.session);
            let services = services.clone();
            Ok(handle.defer(|cancel| async move {
                submit_after(&services, &submission, earlier, &cancel).await.map_err(Outcome::from)
            }))
        }
    }
}

async fn submit_after(
    services: &Arc<Services>,
    submission: &Submission,
    mut earlier: Turn,
    cancel: &CancellationToken,
) -> std::result::Result<Turn, Abort> {
    loop {
        unless_cancelled(cancel, earlier).await?.ok();
        match admit(&services.sessions, submission, None).await? {
            Admission::Start(started) => return Ok(turn::start(services, *started)),
            Admission::Joined(turn) => return Ok(turn),
            Admission::After(another) => earlier = another,
        }
    }
}
