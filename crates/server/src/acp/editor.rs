//! The editor, as one session speaks to it.

use agent_client_protocol::v1::{ConnectionTo, schema as acp};
use agent_client_protocol::{Client, JsonRpcRequest, Result, is_incoming_transport_closed};
use counsel_api::{Level, Notice, printable};

#[derive(Clone)]
pub struct Editor {
    connection: ConnectionTo<Client>,
    pub session: acp::SessionId,
    pub shows_forms: bool,
    shows_notices: bool,
}

impl Editor {
    pub fn new(
        connection: ConnectionTo<Client>,
        session: acp::SessionId,
        abilities: &acp::ClientCapabilities,
    ) -> Self {
        let shows_forms = abilities.elicitation.as_ref().is_some_and(|kinds| kinds.supports_form());
        let shows_notices = abilities.session.as_ref().is_some_and(|session| session.notices.is_some());
        Self { connection, session, shows_forms, shows_notices }
    }

    /// A failure means that the editor has hung up, which ends the server anyway.
    pub fn update(&self, update: acp::SessionUpdate) {
        _ = self.connection.send_notification(acp::SessionNotification::new(self.session.clone(), update));
    }

    /// An editor that hangs up has not answered, so the request then waits until the server has stopped.
    pub async fn request<R: JsonRpcRequest>(&self, request: R) -> Result<R::Response> {
        let response = self.connection.send_request(request).block_task().await;
        if response.as_ref().is_err_and(is_incoming_transport_closed) {
            return std::future::pending().await;
        }
        response
    }

    /// An editor that has no place for notices gets a quotation in the conversation.
    pub fn notify(&self, notice: &Notice) {
        let message = printable(notice.message.trim());
        let severity = match notice.level {
            Level::Info => acp::NoticeSeverity::Info,
            Level::Warning => acp::NoticeSeverity::Warning,
            Level::Error => acp::NoticeSeverity::Error,
        };
        self.update(if self.shows_notices {
            acp::SessionUpdate::Notice(acp::Notice::new(severity, message))
        } else {
            let quoted = format!("\n\n> {}\n\n", message.replace('\n', "\n> "));
            acp::SessionUpdate::AgentMessageChunk(acp::ContentChunk::new(quoted.into()))
        });
    }
}
