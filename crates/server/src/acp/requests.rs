//! Answers the editor's requests, and keeps the sessions that it has open.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use agent_client_protocol::v1::{ConnectionTo, Responder, schema as acp};
use agent_client_protocol::{Client, Error, ErrorCode, Result};
use counsel_api::{ErrorKind, NewSession, Selection, Session, SessionFilter, Workspace};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::chat::Chat;
use super::editor::Editor;
use super::error::refusal;
use super::servers::for_session;
use crate::{Open, lock};

pub struct Server {
    open: Open,
    directory: PathBuf,
    pub abilities: Mutex<acp::ClientCapabilities>,
    chats: Mutex<HashMap<acp::SessionId, Arc<Chat>>>,
}

impl Server {
    pub fn new(open: Open, directory: PathBuf) -> Self {
        Self { open, directory, abilities: Mutex::default(), chats: Mutex::default() }
    }

    pub async fn answer(
        self: Arc<Self>,
        request: acp::ClientRequest,
        responder: Responder,
        connection: ConnectionTo<Client>,
    ) {
        use acp::ClientRequest as Request;
        let result = match request {
            // Keys are read anew for every session, so there is nothing to do here.
            Request::AuthenticateRequest(_) => Ok(json!({})),
            Request::NewSessionRequest(request) => {
                return greet(responder, self.start(&request.cwd, None, &request.mcp_servers, connection));
            }
            Request::ResumeSessionRequest(request) => {
                let chat =
                    self.start(&request.cwd, Some(&request.session_id), &request.mcp_servers, connection);
                return greet(responder, chat);
            }
            Request::LoadSessionRequest(request) => return greet(responder, self.load(&request, connection)),
            Request::PromptRequest(request) => match self.chat(&request.session_id) {
                Ok(chat) => return queue_turn(&chat, request.prompt, responder),
                Err(error) => Err(error),
            },
            Request::DeleteSessionRequest(request) => self.delete(&request.session_id).await,
            Request::CloseSessionRequest(request) => {
                self.cancel(&request.session_id);
                if let Some(chat) = lock(&self.chats).remove(&request.session_id) {
                    chat.workspace.set_session_servers(chat.id(), Vec::new());
                }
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
        respond(responder, result);
    }

    pub fn cancel(&self, id: &acp::SessionId) {
        if let Ok(chat) = self.chat(id) {
            chat.cancel();
        }
    }

    fn workspace(&self, directory: Option<&Path>) -> Result<Arc<dyn Workspace>> {
        (self.open)(&self.directory.join(directory.unwrap_or(Path::new("")))).map_err(refusal)
    }

    fn chat(&self, id: &acp::SessionId) -> Result<Arc<Chat>> {
        let closed = || format!("Session {id} is not open. Load it, or start a new one.");
        lock(&self.chats).get(id).cloned().ok_or_else(|| Error::new(ErrorCode::RESOURCE_NOT_FOUND, closed()))
    }

    /// Opens the session `id`, or a new one.
    fn start(
        &self,
        directory: &Path,
        id: Option<&acp::SessionId>,
        servers: &[acp::McpServer],
        connection: ConnectionTo<Client>,
    ) -> Result<Arc<Chat>> {
        if let Some(id) = id
            && let Ok(chat) = self.chat(id)
        {
            chat.workspace.set_session_servers(chat.id(), for_session(servers));
            return Ok(chat);
        }
        let workspace = self.workspace(Some(directory))?;
        let session = match id {
            Some(id) => workspace.session(&id.0),
            // Any other trouble with the model is left to the first prompt, since the user can choose another.
            None => match workspace.lineup(None, &Selection::default()) {
                Err(keyless) if keyless.kind == ErrorKind::NoModel => Err(keyless),
                _ => workspace.create_session(NewSession::default()),
            },
        };
        let id = acp::SessionId::new(session.map_err(refusal)?.id);
        let editor = Editor::new(connection, id.clone(), &lock(&self.abilities));
        let chat = Arc::new(Chat::new(workspace, editor));
        chat.workspace.set_session_servers(chat.id(), for_session(servers));
        lock(&self.chats).insert(id, chat.clone());
        Ok(chat)
    }

    fn load(&self, request: &acp::LoadSessionRequest, connection: ConnectionTo<Client>) -> Result<Arc<Chat>> {
        let chat = self.start(&request.cwd, Some(&request.session_id), &request.mcp_servers, connection)?;
        chat.replay()?;
        Ok(chat)
    }

    async fn delete(&self, id: &acp::SessionId) -> Result<Value> {
        let chat = lock(&self.chats).remove(id);
        let workspace = match chat {
            Some(chat) => chat.workspace.clone(),
            None => self.workspace(None)?,
        };
        workspace.delete_session(&id.0).await.map_err(refusal)?;
        Ok(json!({}))
    }

    fn list(&self, directory: Option<&Path>) -> Result<Value> {
        let filter = SessionFilter { roots: true, ..SessionFilter::default() };
        let mut listed = Vec::new();
        let mut add = |session: Session| {
            if session.time.archived.is_none() {
                let updated = Timestamp::from_millisecond(session.time.updated).ok();
                let info = acp::SessionInfo::new(session.id, session.directory).title(session.title);
                listed.push(json!(info.updated_at(updated.map(|time| time.to_string()))));
            }
            ControlFlow::Continue(())
        };
        self.workspace(directory)?.each_session(&filter, &mut add).map_err(refusal)?;
        // `json!` would copy the list, which may be long.
        Ok(Value::from_iter([("sessions", listed)]))
    }
}

/// A cancel counts from now on, and not only once the turn has begun.
fn queue_turn(chat: &Arc<Chat>, blocks: Vec<acp::ContentBlock>, responder: Responder) {
    let cancel = chat.cancel_token();
    let prompted = chat.clone();
    lock(&chat.turns).push(async move {
        let reason = prompted.prompt(blocks, cancel).await;
        respond(responder, reason.map(|reason| json!(acp::PromptResponse::new(reason))));
    });
}

/// An editor takes updates about a new session only once it has the response that names it.
fn greet(responder: Responder, chat: Result<Arc<Chat>>) {
    match chat {
        Ok(chat) => {
            respond(responder, Ok(json!(chat.description())));
            chat.offer_commands();
            if !chat.workspace.mcp_names().is_empty() {
                // The servers' prompts are commands too.
                tokio::spawn(async move {
                    chat.workspace.mcp().await;
                    chat.offer_commands();
                });
            }
        }
        Err(error) => respond(responder, Err(error)),
    }
}

/// A failure means that the editor has hung up, which ends the server anyway.
fn respond(responder: Responder, result: Result<Value>) {
    _ = responder.respond_with_result(result);
}
