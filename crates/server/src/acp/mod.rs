//! The Agent Client Protocol, by which an editor drives counsel.

mod ask;
mod call;
mod chat;
mod editor;
mod feed;
mod options;
mod prompt;
mod questions;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{ConnectionTo, Responder, schema as acp};
use agent_client_protocol::{
    Agent, ByteStreams, Client, Error, ErrorCode, Result, on_receive_notification, on_receive_request,
};
use counsel_api::{NewSession, Selection, Session, SessionFilter, Workspace};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use self::chat::Chat;
use self::editor::Editor;
use crate::{Open, lock};

/// Serves the editor on standard input and output until it hangs up. `directory` stands in where a request
/// names none.
pub async fn serve(open: Open, directory: PathBuf) -> Result<()> {
    let server = Server { open, directory, abilities: Default::default(), chats: HashMap::new() };
    let server = std::sync::Mutex::new(server);
    let streams = ByteStreams::new(tokio::io::stdout().compat_write(), tokio::io::stdin().compat());
    Agent
        .v1()
        .name("counsel")
        .on_receive_request(
            async |request: acp::ClientRequest, responder, connection| {
                lock(&server).receive(request, responder, &connection)
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: acp::CancelNotification, _| {
                lock(&server).chat(&cancel.session_id).iter().for_each(|chat| chat.cancel());
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(streams)
        .await
}

struct Server {
    open: Open,
    directory: PathBuf,
    abilities: acp::ClientCapabilities,
    chats: HashMap<acp::SessionId, Arc<Chat>>,
}

impl Server {
    /// Messages are taken one at a time, so whatever has to wait runs in a task of its own.
    fn receive(
        &mut self,
        request: acp::ClientRequest,
        responder: Responder,
        connection: &ConnectionTo<Client>,
    ) -> Result<()> {
        use acp::ClientRequest as Request;
        let result = match request {
            Request::InitializeRequest(request) => {
                self.abilities = request.client_capabilities;
                Ok(json!(introduction()))
            }
            // Keys are read anew for every session, so there is nothing to do here.
            Request::AuthenticateRequest(_) => Ok(json!({})),
            Request::NewSessionRequest(request) => {
                return greet(responder, self.start(&request.cwd, None, &request.mcp_servers, connection));
            }
            Request::ResumeSessionRequest(acp::ResumeSessionRequest {
                cwd, session_id, mcp_servers, ..
            }) => {
                return greet(responder, self.start(&cwd, Some(&session_id), &mcp_servers, connection));
            }
            Request::LoadSessionRequest(acp::LoadSessionRequest { cwd, session_id, mcp_servers, .. }) => {
                let chat = self.start(&cwd, Some(&session_id), &mcp_servers, connection);
                return greet(responder, chat.and_then(|chat| chat.replay().map(|()| chat)));
            }
            Request::PromptRequest(request) => match self.chat(&request.session_id) {
                Ok(chat) => return later(connection, responder, chat.prompt(request.prompt)),
                Err(error) => Err(error),
            },
            Request::DeleteSessionRequest(request) => {
                let chat = self.chats.remove(&request.session_id);
                let workspace = chat.map_or_else(|| self.workspace(None), |chat| Ok(chat.workspace.clone()));
                return later(connection, responder, async move {
                    workspace?
                        .delete_session(&request.session_id.0)
                        .await
                        .map(|()| json!({}))
                        .map_err(refusal)
                });
            }
            Request::CloseSessionRequest(request) => {
                self.chats.remove(&request.session_id).iter().for_each(|chat| chat.cancel());
                Ok(json!({}))
            }
            Request::ListSessionsRequest(request) => self.list(request.cwd.as_deref()),
            Request::SetSessionModeRequest(request) => {
                self.chat(&request.session_id).and_then(|chat| chat.set_mode(&request.mode_id.0))
            }
            Request::SetSessionConfigOptionRequest(request) => {
                self.chat(&request.session_id).and_then(|chat| chat.set_option(&request))
            }
            _ => Err(Error::method_not_found()),
        };
        responder.respond_with_result(result)
    }

    fn workspace(&self, directory: Option<&Path>) -> Result<Arc<dyn Workspace>> {
        (self.open)(&self.directory.join(directory.unwrap_or(Path::new("")))).map_err(refusal)
    }

    fn chat(&self, id: &acp::SessionId) -> Result<Arc<Chat>> {
        let closed = || format!("Session {id} is not open. Load it, or start a new one.");
        self.chats.get(id).cloned().ok_or_else(|| Error::new(ErrorCode::RESOURCE_NOT_FOUND, closed()))
    }

    /// Opens the session `id`, or a new one.
    fn start(
        &mut self,
        directory: &Path,
        id: Option<&acp::SessionId>,
        servers: &[acp::McpServer],
        connection: &ConnectionTo<Client>,
    ) -> Result<Arc<Chat>> {
        if let Some(chat) = id.and_then(|id| self.chats.get(id)) {
            return Ok(chat.clone());
        }
        let workspace = self.workspace(Some(directory))?;
        let session = match id {
            Some(id) => workspace.session(&id.0),
            // Any other trouble with the model is left to the first prompt, since the user can choose another.
            None => match workspace.lineup(None, &Selection::default()) {
                Err(keyless) if keyless.kind == counsel_api::ErrorKind::NoModel => Err(keyless),
                _ => workspace.create_session(NewSession::default()),
            },
        };
        let id = acp::SessionId::new(session.map_err(refusal)?.id);
        let editor = Editor::new(connection.clone(), id.clone(), &self.abilities);
        let chat = Arc::new(Chat::new(workspace, editor, servers));
        self.chats.insert(id, chat.clone());
        Ok(chat)
    }

    fn list(&self, directory: Option<&Path>) -> Result<Value> {
        let filter = SessionFilter { roots: true, ..SessionFilter::default() };
        let sessions = self.workspace(directory)?.sessions(&filter).map_err(refusal)?;
        let listed = |session: Session| {
            let updated = Timestamp::from_millisecond(session.time.updated).ok().map(|time| time.to_string());
            acp::SessionInfo::new(session.id, session.directory).title(session.title).updated_at(updated)
        };
        let current = sessions.into_iter().filter(|session| session.time.archived.is_none());
        Ok(json!(acp::ListSessionsResponse::new(current.map(listed).collect())))
    }
}

fn introduction() -> acp::InitializeResponse {
    let sessions = acp::SessionCapabilities::new()
        .list(acp::SessionListCapabilities::new())
        .resume(acp::SessionResumeCapabilities::new())
        .close(acp::SessionCloseCapabilities::new())
        .delete(acp::SessionDeleteCapabilities::new());
    let abilities = acp::AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
        .session_capabilities(sessions);
    let login = acp::AuthMethodAgent::new("api-key", "Use an API key")
        .description("Run `counsel auth login` in a terminal, then choose this.");
    acp::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(abilities)
        .auth_methods(vec![acp::AuthMethod::Agent(login)])
        .agent_info(acp::Implementation::new("counsel", env!("CARGO_PKG_VERSION")))
}

/// An editor takes updates about a new session only once it has the response that names it.
fn greet(responder: Responder, chat: Result<Arc<Chat>>) -> Result<()> {
    match chat {
        Ok(chat) => responder.respond(json!(chat.description())).map(|()| chat.offer_commands()),
        Err(error) => responder.respond_with_error(error),
    }
}

fn later<T: Serialize>(
    connection: &ConnectionTo<Client>,
    responder: Responder,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<()> {
    connection.spawn(async move { responder.respond_with_result(work.await.map(|response| json!(response))) })
}

fn refusal(error: counsel_api::Error) -> Error {
    let code = match error.kind {
        counsel_api::ErrorKind::NotFound => ErrorCode::RESOURCE_NOT_FOUND,
        counsel_api::ErrorKind::Invalid => ErrorCode::INVALID_PARAMS,
        counsel_api::ErrorKind::NoModel => ErrorCode::AUTH_REQUIRED,
        counsel_api::ErrorKind::Busy | counsel_api::ErrorKind::Internal => ErrorCode::INTERNAL_ERROR,
    };
    Error::new(code, error.to_string())
}
