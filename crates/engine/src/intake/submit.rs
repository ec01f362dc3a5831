//! Starts a turn for a submission, joins the one under way, or waits for its end.

use std::sync::Arc;

use counsel_api::Turn;
use counsel_session::Outcome;
use tokio_util::sync::CancellationToken;

use crate::error::{Abort, Result};
use crate::runtime::unless_cancelled;
use crate::sessions::{Admission, Submission, admit};
use crate::turn::{self, Services};

pub async fn submit(services: &Arc<Services>, submission: Submission) -> Result<Turn> {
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
