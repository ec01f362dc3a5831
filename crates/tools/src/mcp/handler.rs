//! What a server sends of its own accord: news of its lists, progress and questions.

use std::sync::{Arc, Mutex};

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, FormElicitationCapability, Implementation, ProgressNotificationParam,
    ProgressToken, ProtocolVersion, UrlElicitationCapability,
};
use rmcp::service::{NotificationContext, RequestContext, RoleClient};
use rmcp::{ClientHandler, ErrorData};
use tokio::sync::{Notify, mpsc, oneshot};

use crate::lock::lock;

/// For a request that waits for its answer.
pub enum Signal {
    Progress(ProgressToken),
    Question(Box<ElicitRequestParams>, oneshot::Sender<ElicitResult>),
}

#[derive(Clone)]
pub struct Handler {
    is_attended: bool,
    pub lists_changed: Arc<Notify>,
    /// The oldest first.
    requests: Arc<Mutex<Vec<mpsc::Sender<Signal>>>>,
}

impl Handler {
    pub fn new(is_attended: bool) -> Self {
        Self { is_attended, lists_changed: Arc::default(), requests: Arc::default() }
    }

    /// A request gets signals until it drops the receiver.
    pub fn listen(&self) -> mpsc::Receiver<Signal> {
        let (sender, receiver) = mpsc::channel(16);
        let mut requests = lock(&self.requests);
        requests.retain(|request| !request.is_closed());
        requests.push(sender);
        receiver
    }

    fn waiting(&self) -> Vec<mpsc::Sender<Signal>> {
        let requests = lock(&self.requests);
        requests.iter().filter(|request| !request.is_closed()).cloned().collect()
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        if self.is_attended {
            let forms = ElicitationCapability::new().with_form(FormElicitationCapability::new());
            capabilities.elicitation = Some(forms.with_url(UrlElicitationCapability::new()));
        }
        ClientConfig::new(capabilities, Implementation::new("counsel", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    /// A question does not say which request it belongs to, so it goes to the latest.
    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let (reply, answer) = oneshot::channel();
        match self.waiting().pop() {
            Some(request) => drop(request.send(Signal::Question(Box::new(question), reply)).await),
            None => drop(reply),
        }
        Ok(answer.await.unwrap_or_else(|_| ElicitResult::new(ElicitationAction::Cancel)))
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        for request in self.waiting() {
            request.try_send(Signal::Progress(progress.progress_token.clone())).ok();
        }
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.lists_changed.notify_one();
    }
}
