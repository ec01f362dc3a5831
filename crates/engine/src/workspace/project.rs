//! The commands of [`Workspace`], each handed to the module that does its work.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::mcp::SessionServer;
use counsel_api::{
    Agent, Approval, Command, CommandInput, Consultation, Each, Events, Export, FileDiff, Job, Lineup,
    McpStatus, MessageWithParts, NewSession, Notice, PermissionReply, PermissionRequest, Place, PromptInput,
    Provider, QuestionRequest, Result, SandboxStatus, Selection, Session, SessionFilter, SessionLine,
    SessionPatch, SessionStatus, ShellInput, Skill, Todo, Turn, Workspace, project as view,
};
use counsel_config::Config;
use counsel_session::Log;
use indexmap::IndexMap;
use serde_json::Value;

use super::{catalog, listings, setup, undo};
use crate::clients::{Answers, Clients};
use crate::error::{Error, of_config};
use crate::intake;
use crate::intake::unattended;
use crate::sessions::{LineupWish, shown};
use crate::turn::Services;

/// The most files that completion offers.
const MOST_FILES: usize = 100_000;

pub struct Project {
    pub services: Arc<Services>,
}

impl Project {
    fn latest_config(&self) -> Arc<Config> {
        self.services.sessions.config.latest()
    }

    fn clients(&self) -> &Clients {
        &self.services.sessions.clients
    }
}

#[async_trait]
impl Workspace for Project {
    fn subscribe(&self) -> Events {
        self.clients().subscribe()
    }

    fn place(&self) -> Place {
        catalog::place(&self.latest_config())
    }

    fn notices(&self) -> Vec<Notice> {
        self.latest_config().notices.iter().map(Notice::warning).collect()
    }

    fn config(&self) -> Value {
        self.latest_config().masked()
    }

    fn agents(&self) -> Vec<Agent> {
        catalog::agents(&self.latest_config())
    }

    fn commands(&self) -> Vec<Command> {
        let mut commands = catalog::commands(&self.latest_config());
        let mut prompts = self.services.mcp.commands();
        prompts.retain(|prompt| commands.iter().all(|command| command.name != prompt.name));
        commands.extend(prompts);
        commands
    }

    fn has_command(&self, name: &str) -> bool {
        self.commands().iter().any(|command| command.name == name)
            || intake::mcp::may_be_prompt(&self.latest_config(), name)
    }

    fn skills(&self) -> Vec<Skill> {
        catalog::skills(&self.latest_config())
    }

    fn providers(&self) -> Vec<Provider> {
        catalog::providers(crate::models::list(&self.latest_config()))
    }

    fn served_providers(&self, chosen: Option<&str>) -> Vec<Provider> {
        catalog::served_providers(&self.latest_config(), chosen)
    }

    fn lineup(&self, session: Option<&str>, selection: &Selection) -> Result<Lineup> {
        let sessions = &self.services.sessions;
        let show =
            |log: &Log| Ok(catalog::lineup(&sessions.lineup(session, log, &LineupWish::of(selection))?, log));
        sessions.read_or_new(session, show)?
    }

    async fn mcp(&self) -> IndexMap<String, McpStatus> {
        self.services.mcp.statuses(&self.latest_config()).await
    }

    fn mcp_names(&self) -> Vec<String> {
        self.latest_config().mcp.keys().cloned().collect()
    }

    async fn switch_mcp(&self, name: &str, on: bool) -> Result<McpStatus> {
        self.services.mcp.switch(&self.latest_config(), name, on).await
    }

    async fn mcp_resources(&self) -> Vec<(String, String)> {
        self.services.mcp.resources(&self.latest_config()).await
    }

    fn set_session_servers(&self, session: &str, servers: Vec<SessionServer>) {
        self.services.mcp.set_session_servers(&self.latest_config(), session, servers);
    }

    async fn files(&self) -> Vec<String> {
        let config = self.latest_config();
        let listing =
            tokio::task::spawn_blocking(move || counsel_tools::list_files(&config.directory, MOST_FILES));
        listing.await.unwrap_or_default()
    }

    fn untrusted(&self) -> Vec<String> {
        self.latest_config().untrusted.parts.iter().map(ToString::to_string).collect()
    }

    fn trust(&self) -> Result<()> {
        counsel_config::trust::grant(&self.services.sessions.config.loaded()).map_err(Error::internal)
    }

    fn connect(&self, provider: &str, key: &str) -> Result<()> {
        counsel_config::auth::set(&self.latest_config().environment, provider, &key.into()).map_err(of_config)
    }

    fn remember(&self, model: &str, advisor: Option<&str>) -> Result<()> {
        setup::remember(&self.latest_config(), model, advisor, self.sandbox(None)?.level.is_some())
    }

    fn test_command(&self) -> Option<String> {
        Some(counsel_config::test_command::detect(&self.latest_config().root)?.whole)
    }

    fn keep_verification(&self, check: &str, advised: bool) -> Result<String> {
        let config = self.latest_config();
        self.services.sessions.config.edit(|| setup::keep_verification(&config, check, advised))
    }

    fn create_session(&self, new: NewSession) -> Result<Session> {
        self.services.sessions.create(new)
    }

    fn session(&self, id: &str) -> Result<Session> {
        Ok(shown(&self.services.sessions.storage.session(id)?))
    }

    fn stranded_sessions(&self) -> Result<Vec<Session>> {
        listings::stranded(&self.services.sessions)
    }

    fn each_session(&self, filter: &SessionFilter, each: Each<'_, Session>) -> Result<()> {
        listings::each_session(&self.services.sessions, filter, each)
    }

    fn each_session_line(&self, filter: &SessionFilter, each: &mut dyn FnMut(SessionLine<'_>)) -> Result<()> {
        listings::each_line(&self.services.sessions, filter, each)
    }

    fn update_session(&self, id: &str, patch: SessionPatch) -> Result<Session> {
        listings::update(&self.services.sessions, id, patch)
    }

    async fn delete_session(&self, id: &str) -> Result<()> {
        listings::delete(&self.services.sessions, id).await?;
        self.set_session_servers(id, Vec::new());
        Ok(())
    }

    fn fork(&self, id: &str, before: Option<&str>) -> Result<Session> {
        listings::fork(&self.services.sessions, id, before)
    }

    fn children(&self, id: &str) -> Result<Vec<Session>> {
        listings::children(&self.services.sessions, id)
    }

    fn messages(&self, id: &str) -> Result<Vec<MessageWithParts>> {
        listings::read_settled(&self.services.sessions, id, view::messages)
    }

    fn todos(&self, id: &str) -> Result<Vec<Todo>> {
        self.services.sessions.read(id, view::todos)
    }

    fn context(&self, id: &str) -> Result<Vec<(String, u64)>> {
        self.services.sessions.read(id, view::context)
    }

    async fn diff(&self, id: &str, message: Option<&str>) -> Result<Vec<FileDiff>> {
        undo::diff(&self.services.sessions, id, message).await
    }

    fn export(&self, id: &str, sanitize: bool) -> Result<Export> {
        listings::export(&self.services.sessions, id, sanitize)
    }

    fn statuses(&self) -> IndexMap<String, SessionStatus> {
        self.services.sessions.statuses()
    }

    fn each_consultation(&self, session: Option<&str>, each: Each<'_, Consultation>) -> Result<()> {
        match session {
            Some(id) => listings::each_consultation_below(&self.services.sessions, id, each),
            None => listings::each_consultation(&self.services.sessions, each),
        }
    }

    async fn prompt(&self, id: &str, input: PromptInput) -> Result<Turn> {
        intake::prompt(&self.services, id, input).await
    }

    async fn command(&self, id: &str, input: CommandInput) -> Result<Turn> {
        intake::command::run(&self.services, id, input).await
    }

    async fn shell(&self, id: &str, input: ShellInput) -> Result<Turn> {
        intake::shell(&self.services, id, input).await
    }

    async fn compact(&self, id: &str, selection: Selection, focus: &str) -> Result<Turn> {
        intake::compact(&self.services, id, selection, focus).await
    }

    async fn withdraw(&self, id: &str) -> Result<Vec<String>> {
        intake::withdraw(&self.services.sessions, id).await
    }

    async fn abort(&self, id: &str) -> Result<()> {
        self.services.sessions.handle(id).abort().await;
        self.session(id).map(drop)
    }

    async fn revert(&self, id: &str, message: Option<&str>) -> Result<Session> {
        undo::revert(&self.services.sessions, id, message).await?;
        self.session(id)
    }

    async fn unrevert(&self, id: &str, all: bool) -> Result<Session> {
        undo::unrevert(&self.services.sessions, id, all).await?;
        self.session(id)
    }

    fn auto_advisor(&self, argument: &str, session: Option<&str>) -> Result<String> {
        let sessions = &self.services.sessions;
        let advisor = sessions.read_or_new(session, |log| sessions.advisor_choice(session, log))?;
        intake::local::show_or_set_mode(sessions, argument, &advisor)
    }

    fn sandbox(&self, session: Option<&str>) -> Result<SandboxStatus> {
        unattended::sandbox_status(&self.services.sessions, session)
    }

    fn jobs(&self) -> Vec<Job> {
        self.services.sessions.jobs.all().iter().map(|job| catalog::job(job)).collect()
    }

    fn job_output(&self, job: &str) -> Result<String> {
        Ok(unattended::find_job(&self.services.sessions, job)?.latest_output())
    }

    async fn stop_job(&self, job: &str) -> Result<()> {
        unattended::find_job(&self.services.sessions, job)?.stop().await;
        Ok(())
    }

    fn send_to_background(&self, id: &str) -> bool {
        self.services.sessions.jobs.send_to_background(id)
    }

    fn permissions(&self) -> Vec<PermissionRequest> {
        self.clients().permissions.list()
    }

    fn reply_permission(&self, request: &str, reply: PermissionReply, message: Option<String>) -> Result<()> {
        self.clients().permissions.reply(request, (reply, message))
    }

    fn approvals(&self) -> Result<Vec<Approval>> {
        self.services.approvals.list().map_err(of_config)
    }

    fn drop_approval(&self, approval: &Approval) -> Result<()> {
        self.services.approvals.remove(approval).map_err(of_config)
    }

    fn questions(&self) -> Vec<QuestionRequest> {
        let mut questions = self.clients().questions.list();
        questions.retain(|question| question.dilemma.is_none());
        questions.extend(listings::open_questions(&self.services.sessions).unwrap_or_default());
        questions
    }

    async fn reply_question(&self, request: &str, answers: Answers) -> Result<()> {
        if self.clients().questions.reply(request, answers.clone()).is_ok() {
            return Ok(());
        }
        let logged = listings::open_questions(&self.services.sessions)?;
        match logged.into_iter().find(|question| question.id == request) {
            Some(question) => intake::answers::answer(&self.services, question, answers).await,
            None => Err(Error::not_found(format!("No question {request} waits for an answer."))),
        }
    }
}
