//! One request to a server, with the questions that the server asks before it answers.

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{
    CancelledNotificationParam, ClientRequest, InputRequest, InputRequiredResult, InputResponses, RequestId,
    ServerResult,
};
use rmcp::service::{Peer, PeerRequestOptions, RoleClient};
use serde_json::json;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::form::{User, fill};
use super::handler::{Handler, Signal};

/// How often a server of revision 2026-07-28 may ask for input before it answers.
const MAX_ROUNDS: usize = 10;
const PAUSE_BETWEEN_ROUNDS: Duration = Duration::from_millis(250);

pub struct Request<'a> {
    pub server: &'a str,
    pub peer: &'a Peer<RoleClient>,
    pub handler: &'a Handler,
    /// For silence. Progress starts it again, and the time that the user takes does not count.
    pub limit: Duration,
    pub user: Option<&'a dyn User>,
}

impl Request<'_> {
    /// If the future is dropped, the server is told.
    pub async fn send(&self, mut request: ClientRequest) -> Result<ServerResult, ServiceError> {
        for _ in 0..MAX_ROUNDS {
            match self.round(request.clone()).await? {
                ServerResult::InputRequiredResult(wanted) => self.supply(wanted, &mut request).await?,
                result => return Ok(result),
            }
        }
        Err(ServiceError::InputRequiredRoundsExceeded { max_rounds: MAX_ROUNDS })
    }

    async fn round(&self, request: ClientRequest) -> Result<ServerResult, ServiceError> {
        let too_slow = || ServiceError::Timeout { timeout: self.limit };
        let mut signals = self.handler.listen();
        let sending = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        let handle = timeout(self.limit, sending).await.map_err(|_| too_slow())??;
        let own_token = handle.progress_token.clone();
        let mut unanswered = Unanswered { peer: self.peer.clone(), id: Some(handle.id.clone()) };
        let silence = async {
            let mut deadline = Instant::now() + self.limit;
            loop {
                tokio::select! {
                    () = sleep_until(deadline) => return,
                    Some(signal) = signals.recv() => match signal {
                        Signal::Progress(token) if token != own_token => continue,
                        Signal::Progress(_) => {}
                        Signal::Question(form, reply) => drop(reply.send(fill(self.server, *form, self.user).await)),
                    },
                }
                deadline = Instant::now() + self.limit;
            }
        };
        tokio::select! {
            answer = handle.await_response() => {
                unanswered.id = None;
                answer
            }
            () = silence => Err(too_slow()),
        }
    }

    /// Adds to `request` what the server wants before it goes on.
    async fn supply(
        &self,
        wanted: InputRequiredResult,
        request: &mut ClientRequest,
    ) -> Result<(), ServiceError> {
        let mut answers = InputResponses::new();
        for (key, input) in wanted.input_requests.unwrap_or_default() {
            let InputRequest::Elicitation(form) = input else { return Err(ServiceError::UnexpectedResponse) };
            answers.insert(key, json!(fill(self.server, form.params, self.user).await));
        }
        let (responses, state) = match request {
            ClientRequest::CallToolRequest(it) => {
                (&mut it.params.input_responses, &mut it.params.request_state)
            }
            ClientRequest::GetPromptRequest(it) => {
                (&mut it.params.input_responses, &mut it.params.request_state)
            }
            ClientRequest::ReadResourceRequest(it) => {
                (&mut it.params.input_responses, &mut it.params.request_state)
            }
            _ => return Err(ServiceError::UnexpectedResponse),
        };
        *state = wanted.request_state;
        if answers.is_empty() {
            *responses = None;
            sleep(PAUSE_BETWEEN_ROUNDS).await;
        } else {
            *responses = Some(answers);
        }
        Ok(())
    }
}

/// Tells the server when nobody waits for a request any more.
struct Unanswered {
    peer: Peer<RoleClient>,
    id: Option<RequestId>,
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) else { return };
        let peer = self.peer.clone();
        // A server that has stopped reading must not hold up the cancellation.
        runtime.spawn(
            async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await },
        );
    }
}
