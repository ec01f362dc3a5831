//! One payload of a host's hook, and its answer.

use std::sync::Arc;

use counsel_hosts::hook::{Answer, Event, Payload};
use tokio_util::sync::CancellationToken;

use super::session::Origin;
use super::{commands, turns};
use crate::error::Abort;
use crate::turn::Services;

/// Notices and faults go to the user, and never stop the host.
pub async fn answer_hook(services: &Arc<Services>, payload: &Payload, event: Event) -> Answer {
    let mut events = services.sessions.clients.subscribe();
    let origin = Origin {
        services,
        host: Some(payload.host()),
        session: &payload.session_id,
        transcript: payload.transcript_path.as_deref(),
        cancel: &CancellationToken::new(),
    };
    let result = match event {
        Event::Prompt(prompt) => turns::begin(origin, prompt).await.map(|()| None),
        Event::BeforeCommand(command) => commands::gate(origin, command.trim()).await,
        Event::AfterCommand(ran) => commands::watch(origin, ran).await,
        Event::Stop(last_message) => turns::verify(origin, last_message).await,
    };
    let mut answer = Answer::default();
    while let Ok(event) = events.try_recv() {
        if let counsel_api::Event::Notice { notice, .. } = &*event {
            answer.for_user.push(notice.message.clone());
        }
    }
    match result {
        Ok(for_model) => answer.for_model = for_model,
        Err(Abort::Failed(failure)) => {
            let hint = failure.hint.map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
            answer.for_user.push(format!("Nothing was checked. {}{hint}", failure.message));
        }
        Err(_) => answer.for_user.push("Nothing was checked: the work was cut short.".to_owned()),
    }
    answer
}
