//! The commands of [`Workspace`], each handed to the module that does its work.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::{
    Agent, Command, CommandInput, Consultation, Events, Export, FileDiff, Lineup, McpStatus,
    MessageWithParts, NewSession, Notice, PermissionReply, PermissionRequest, Place, PromptInput, Provider,
    QuestionRequest, Result, Selection, Session, SessionFilter, SessionPatch, SessionStatus, ShellInput,
    Skill, Todo, Turn, Workspace, project as view,
};
use counsel_config::remembered::{self, Remembered};
use indexmap::IndexMap;
use serde_json::Value;

use crate::project::Project;
use crate::waiting::Answers;
use crate::{broken, calls, catalog, intake, lineup, refused, sessions, snapshots};

/// The most files that completion offers.
const MOST_FILES: usize = 100_000;

pub struct Handle(pub Arc<Project>);

#[async_trait]
impl Workspace for Handle {
    fn subscribe(&self) -> Events {
        self.0.subscribe()
    }

    fn place(&self) -> Place {
        catalog::place(&self.0.config())
    }

    fn notices(&self) -> Vec<Notice> {
        self.0.config().notices.iter().map(Notice::warning).collect()
    }

    fn config(&self) -> Value {
        self.0.config().masked()
    }

    fn agents(&self) -> Vec<Agent> {
        catalog::agents(&self.0.config())
    }

    fn commands(&self) -> Vec<Command> {
        catalog::commands(&self.0.config())
    }

    fn skills(&self) -> Vec<Skill> {
        catalog::skills(&self.0.config())
    }

    fn providers(&self) -> Vec<Provider> {
        catalog::providers(&self.0.config())
    }

    fn lineup(&self, session: Option<&str>, selection: &Selection) -> Result<Lineup> {
        lineup::of_session(&self.0, session, selection, |lineup, log| catalog::lineup(&lineup, log))
    }

    async fn mcp(&self) -> IndexMap<String, McpStatus> {
        calls::mcp::statuses(&self.0).await
    }

    async fn files(&self) -> Vec<String> {
        let config = self.0.config();
        let listing =
            tokio::task::spawn_blocking(move || counsel_tools::list_files(&config.directory, MOST_FILES));
        listing.await.unwrap_or_default()
    }

    fn untrusted(&self) -> Vec<String> {
        self.0.config().untrusted.parts.iter().map(ToString::to_string).collect()
    }

    fn trust(&self) -> Result<()> {
        counsel_config::trust::grant(&self.0.loaded_config()).map_err(broken)
    }

    fn connect(&self, provider: &str, key: &str) -> Result<()> {
        counsel_config::auth::set(&self.0.shared.environment, provider, &key.into()).map_err(refused)
    }

    fn remember(&self, model: &str, advisor: Option<&str>) -> Result<()> {
        let choice = Remembered { model: Some(model.to_owned()), advisor: advisor.map(str::to_owned) };
        remembered::write(&self.0.shared.environment, &choice).map_err(broken)
    }

    fn create_session(&self, new: NewSession) -> Result<Session> {
        sessions::create(&self.0, new)
    }

    fn session(&self, id: &str) -> Result<Session> {
        sessions::get(&self.0, id)
    }

    fn sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>> {
        sessions::list(&self.0, filter)
    }

    fn update_session(&self, id: &str, patch: SessionPatch) -> Result<Session> {
        sessions::update(&self.0, id, patch)
    }

    async fn delete_session(&self, id: &str) -> Result<()> {
        sessions::delete(&self.0, id).await
    }

    fn fork(&self, id: &str, before: Option<&str>) -> Result<Session> {
        sessions::fork(&self.0, id, before)
    }

    fn children(&self, id: &str) -> Result<Vec<Session>> {
        sessions::children(&self.0, id)
    }

    fn messages(&self, id: &str) -> Result<Vec<MessageWithParts>> {
        sessions::read_settled(&self.0, id, view::messages)
    }

    fn todos(&self, id: &str) -> Result<Vec<Todo>> {
        sessions::read(&self.0, id, |_, log| view::todos(log))
    }

    async fn diff(&self, id: &str, message: Option<&str>) -> Result<Vec<FileDiff>> {
        snapshots::diff(&self.0, id, message).await
    }

    fn export(&self, id: &str, sanitize: bool) -> Result<Export> {
        sessions::export(&self.0, id, sanitize)
    }

    fn statuses(&self) -> IndexMap<String, SessionStatus> {
        self.0.running.statuses()
    }

    fn consultations(&self, session: Option<&str>) -> Result<Vec<Consultation>> {
        sessions::consultations(&self.0, session)
    }

    async fn prompt(&self, id: &str, input: PromptInput) -> Result<Turn> {
        intake::prompt(&self.0, id, input)
    }

    async fn command(&self, id: &str, input: CommandInput) -> Result<Turn> {
        intake::command::run(&self.0, id, input)
    }

    async fn shell(&self, id: &str, input: ShellInput) -> Result<Turn> {
        intake::shell(&self.0, id, input)
    }

    async fn compact(&self, id: &str, selection: Selection) -> Result<Turn> {
        intake::compact(&self.0, id, selection)
    }

    async fn abort(&self, id: &str) -> Result<()> {
        self.0.running.abort(id).await;
        sessions::stored(&self.0, id).map(drop)
    }

    async fn revert(&self, id: &str, message: Option<&str>) -> Result<Session> {
        snapshots::revert(&self.0, id, message).await?;
        self.session(id)
    }

    async fn unrevert(&self, id: &str, all: bool) -> Result<Session> {
        snapshots::unrevert(&self.0, id, all).await?;
        self.session(id)
    }

    fn auto_advisor(&self, argument: &str, session: Option<&str>) -> Result<String> {
        let chosen =
            session.map(|id| sessions::read(&self.0, id, |_, log| intake::local::chose_advisor(log)));
        intake::local::show_or_set_mode(&self.0, argument, chosen.transpose()?.flatten())
    }

    fn permissions(&self) -> Vec<PermissionRequest> {
        self.0.waiting.permissions.list()
    }

    fn reply_permission(&self, request: &str, reply: PermissionReply, message: Option<String>) -> Result<()> {
        self.0.waiting.permissions.reply(request, (reply, message))
    }

    fn questions(&self) -> Vec<QuestionRequest> {
        let mut questions = self.0.waiting.questions.list();
        questions.retain(|question| question.dilemma.is_none());
        questions.extend(sessions::open_questions(&self.0).unwrap_or_default());
        questions
    }

    async fn reply_question(&self, request: &str, answers: Answers) -> Result<()> {
        let live = self.0.waiting.questions.reply(request, answers.clone());
        live.or_else(|_| intake::answers::later(&self.0, request, answers))
    }
}
