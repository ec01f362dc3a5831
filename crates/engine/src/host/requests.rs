//! What a host's model asks of the MCP server.

use std::sync::Arc;

use counsel_advisor::red_team;
use counsel_hosts::caller::Caller;
use counsel_session::{Reply, Subject, Trigger};
use tokio_util::sync::CancellationToken;

use super::session::{Origin, hosts_advisor};
use crate::advice::advice_text;
use crate::consult::{ConsultError, not_consulted};
use crate::error::{Abort, Error, Result};
use crate::turn::Services;

const UNSEEN: &str =
    "The advisor could not see this conversation. It had only your request and the project's files.";

pub enum HostRequest {
    Advice { question: Option<String> },
    RedTeam { proposal: String },
}

pub async fn answer_request(
    services: &Arc<Services>,
    caller: &Caller,
    request: HostRequest,
    cancel: &CancellationToken,
) -> Result<String> {
    hosts_advisor(&*services.sessions.config.fresh()?)?;
    let origin = Origin {
        services,
        host: caller.host,
        session: caller.session.as_deref().unwrap_or_default(),
        transcript: caller.transcript.as_deref(),
        cancel,
    };
    let seen = origin.read_transcript();
    let is_blind = seen.is_none();
    let subject = match request {
        HostRequest::Advice { question } if !is_blind => Subject::Guidance { question },
        HostRequest::Advice { question: Some(question) } => Subject::Manual { question },
        HostRequest::Advice { question: None } => {
            return Err(Error::invalid(
                "The advisor cannot see this conversation. Call it again with a `question`.",
            ));
        }
        HostRequest::RedTeam { proposal } => Subject::RedTeam { proposal },
    };
    let session = origin.open().await?;
    let reply = match session.consultations(seen)?.ask(subject, Trigger::Executor, None).await {
        Ok(consulted) => consulted.reply,
        Err(ConsultError::NotSent(why)) => return Err(Error::invalid(not_consulted(&why))),
        Err(ConsultError::Stopped(_)) => {
            return Err(Error::invalid(not_consulted("`permission.advisor` is \"ask\"")));
        }
        Err(ConsultError::Abort(Abort::Failed(failure))) => return Err(Error::internal(failure.message)),
        Err(ConsultError::Abort(_)) => return Err(Error::internal("The consultation was cut short.")),
    };
    let text = match reply {
        Reply::Verdict(_) => red_team::for_model(&reply),
        other => advice_text(other).map_err(Error::internal)?,
    };
    Ok(if is_blind { format!("{text}\n\n{UNSEEN}") } else { text })
}
