//! The Agent Client Protocol, by which an editor drives counsel.

mod ask;
mod call;
mod chat;
mod editor;
mod error;
mod feed;
mod lane;
mod options;
mod prompt;
mod questions;
mod requests;
mod servers;
mod turn;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema as acp;
use agent_client_protocol::{Agent, ByteStreams, Result, on_receive_notification, on_receive_request};
use serde_json::json;
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use self::lane::Lane;
use self::requests::Server;
use crate::{Open, lock};

/// Serves the editor on standard input and output until it hangs up. `directory` stands in where a request
/// names none.
pub async fn serve(open: Open, directory: PathBuf) -> Result<()> {
    let server = Arc::new(Server::new(open, directory));
    let lanes = Lanes::default();
    let streams = ByteStreams::new(tokio::io::stdout().compat_write(), tokio::io::stdin().compat());
    Agent
        .v1()
        .name("counsel")
        .on_receive_request(
            async |request: acp::ClientRequest, responder, connection| {
                if let acp::ClientRequest::InitializeRequest(request) = request {
                    *lock(&server.abilities) = request.client_capabilities;
                    return responder.respond(json!(introduction()));
                }
                lanes.push(session_of(&request), server.clone().answer(request, responder, connection));
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: acp::CancelNotification, _| {
                let server = server.clone();
                lanes.push(Some(cancel.session_id.clone()), async move { server.cancel(&cancel.session_id) });
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(streams)
        .await
}

/// Messages about one session are taken in order. One that waits for the store delays no other session.
#[derive(Default)]
struct Lanes(Mutex<HashMap<acp::SessionId, Lane>>);

impl Lanes {
    fn push(&self, session: Option<acp::SessionId>, work: impl Future<Output = ()> + Send + 'static) {
        let mut lanes = lock(&self.0);
        lanes.retain(|_, lane| !lane.is_idle());
        match session {
            Some(session) => lanes.entry(session).or_default().push(work),
            None => Lane::default().push(work),
        }
    }
}

fn session_of(request: &acp::ClientRequest) -> Option<acp::SessionId> {
    use acp::ClientRequest as Request;
    let session = match request {
        Request::ResumeSessionRequest(request) => &request.session_id,
        Request::LoadSessionRequest(request) => &request.session_id,
        Request::PromptRequest(request) => &request.session_id,
        Request::DeleteSessionRequest(request) => &request.session_id,
        Request::CloseSessionRequest(request) => &request.session_id,
        Request::SetSessionModeRequest(request) => &request.session_id,
        Request::SetSessionConfigOptionRequest(request) => &request.session_id,
        _ => return None,
    };
    Some(session.clone())
}

fn introduction() -> acp::InitializeResponse {
    let sessions = acp::SessionCapabilities::new()
        .list(acp::SessionListCapabilities::new())
        .resume(acp::SessionResumeCapabilities::new())
        .close(acp::SessionCloseCapabilities::new())
        .delete(acp::SessionDeleteCapabilities::new());
    let abilities = acp::AgentCapabilities::new()
        .load_session(true)
        .mcp_capabilities(acp::McpCapabilities::new().http(true).sse(true))
        .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
        .session_capabilities(sessions);
    let login = acp::AuthMethodAgent::new("api-key", "Use an API key")
        .description("Run `counsel auth login` in a terminal, then choose this.");
    acp::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(abilities)
        .auth_methods(vec![acp::AuthMethod::Agent(login)])
        .agent_info(acp::Implementation::new("counsel", env!("CARGO_PKG_VERSION")))
}
