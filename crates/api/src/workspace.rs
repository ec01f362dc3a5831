//! The commands that a front end can give, and the events that it gets back.

use std::ops::ControlFlow;
use std::sync::Arc;

use async_trait::async_trait;
use indexmap::IndexMap;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::mcp::SessionServer;
use crate::unattended::{Job, SandboxStatus};
use crate::{
    Agent, Approval, Command, CommandInput, Consultation, Event, Export, FileDiff, Lineup, McpStatus,
    MessageWithParts, NewSession, Notice, Outcome, PermissionReply, PermissionRequest, Place, PromptInput,
    Provider, QuestionRequest, Result, Selection, Session, SessionFilter, SessionLine, SessionPatch,
    SessionStatus, ShellInput, Skill, Todo,
};

/// Every event of one directory, in order. The engine never waits for a subscriber, so one that may be slow
/// drains this into a buffer of its own.
pub type Events = mpsc::UnboundedReceiver<Arc<Event>>;

/// Is given the items of a long list one at a time, until it breaks. It must not use the workspace.
pub type Each<'a, T> = &'a mut dyn FnMut(T) -> ControlFlow<()>;

/// Resolves when the turn that answers a prompt has ended, after all of its events were sent. Dropping it
/// does not stop the turn.
pub type Turn = oneshot::Receiver<Outcome>;

/// One working directory, with its config and its sessions.
#[async_trait]
pub trait Workspace: Send + Sync {
    fn subscribe(&self) -> Events;
    fn place(&self) -> Place;

    /// What loading the config skipped or doubted.
    fn notices(&self) -> Vec<Notice>;
    /// The merged config, with secrets masked.
    fn config(&self) -> Value;
    /// The default agent comes first.
    fn agents(&self) -> Vec<Agent>;
    /// The user's own, skills, the prompts of running MCP servers, and the built-in `init`, `review`, `auto-advisor` and `red-team`.
    fn commands(&self) -> Vec<Command>;
    /// Whether it is one of [`Self::commands`], or may be a prompt of an MCP server that is not up yet.
    fn has_command(&self, name: &str) -> bool;
    fn skills(&self) -> Vec<Skill>;
    /// Reads the whole catalogue, so keep it off the start-up path.
    fn providers(&self) -> Vec<Provider>;
    /// As [`Self::providers`], and waits for local servers to name their models: those that are set up, and `chosen`.
    fn served_providers(&self, chosen: Option<&str>) -> Vec<Provider>;
    /// Who would answer the next prompt. With no key for any provider it fails with [`ErrorKind::NoModel`](crate::ErrorKind::NoModel).
    fn lineup(&self, session: Option<&str>, selection: &Selection) -> Result<Lineup>;
    /// Starts the MCP servers if they are not running, and waits for each to answer or fail.
    async fn mcp(&self) -> IndexMap<String, McpStatus>;
    /// The names of the configured MCP servers. It starts none.
    fn mcp_names(&self) -> Vec<String>;
    /// Stops an MCP server, or starts it anew, for as long as this process runs.
    async fn switch_mcp(&self, name: &str, on: bool) -> Result<McpStatus>;
    /// What the MCP servers list for attaching: each `SERVER:URI`, with its name.
    async fn mcp_resources(&self) -> Vec<(String, String)>;
    /// Starts a client's own servers for a session and its subagents, in place of any earlier ones.
    fn set_session_servers(&self, session: &str, servers: Vec<SessionServer>);
    /// The project's files relative to the directory, without ignored ones, for completion.
    async fn files(&self) -> Vec<String>;

    /// The parts of the project's config that are skipped until the user trusts it.
    fn untrusted(&self) -> Vec<String>;
    fn trust(&self) -> Result<()>;
    /// Stores an API key in counsel's private file.
    fn connect(&self, provider: &str, key: &str) -> Result<()>;
    /// Keeps a default executor and advisor, each `provider/model`, for projects whose config names none.
    fn remember(&self, model: &str, advisor: Option<&str>) -> Result<()>;

    /// The command that seems to run the project's tests.
    fn test_command(&self) -> Option<String>;
    /// Writes `verify` into the project's config, and returns the file. `advised` adds review and takeover.
    fn keep_verification(&self, check: &str, advised: bool) -> Result<String>;

    fn create_session(&self, new: NewSession) -> Result<Session>;
    fn session(&self, id: &str) -> Result<Session>;
    /// The project's sessions, the latest to be updated first.
    fn each_session(&self, filter: &SessionFilter, each: Each<'_, Session>) -> Result<()>;
    /// The same sessions, with only what a table shows, which is much faster.
    fn each_session_line(&self, filter: &SessionFilter, each: &mut dyn FnMut(SessionLine<'_>)) -> Result<()>;
    fn sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>> {
        collect(|each| self.each_session(filter, each))
    }
    /// The latest sessions of projects whose folders are gone.
    fn stranded_sessions(&self) -> Result<Vec<Session>>;
    fn update_session(&self, id: &str, patch: SessionPatch) -> Result<Session>;
    /// Stops it, and deletes it with its subagents' sessions.
    async fn delete_session(&self, id: &str) -> Result<()>;
    /// Copies what comes before the message, or everything.
    fn fork(&self, id: &str, before: Option<&str>) -> Result<Session>;
    fn children(&self, id: &str) -> Result<Vec<Session>>;
    /// Oldest first. Those hidden by an undo that can still be redone are included; see [`Session::revert`].
    fn messages(&self, id: &str) -> Result<Vec<MessageWithParts>>;
    fn todos(&self, id: &str) -> Result<Vec<Todo>>;
    /// What fills the executor's context: each kind of content with its tokens, the largest first.
    fn context(&self, id: &str) -> Result<Vec<(String, u64)>>;
    /// What the session changed in the project, or what the turn of one user message did.
    async fn diff(&self, id: &str, message: Option<&str>) -> Result<Vec<FileDiff>>;
    fn export(&self, id: &str, sanitize: bool) -> Result<Export>;
    /// The sessions that are not idle.
    fn statuses(&self) -> IndexMap<String, SessionStatus>;
    /// The project's consultations, or those of a session and its subagents, oldest first.
    fn each_consultation(&self, session: Option<&str>, each: Each<'_, Consultation>) -> Result<()>;
    fn consultations(&self, session: Option<&str>) -> Result<Vec<Consultation>> {
        collect(|each| self.each_consultation(session, each))
    }

    /// Returns once the prompt is in the log; a busy session queues it. Text that starts with `@advisor`,
    /// `/auto-advisor`, `/advisor` or `/red-team` is understood here.
    async fn prompt(&self, id: &str, input: PromptInput) -> Result<Turn>;
    async fn command(&self, id: &str, input: CommandInput) -> Result<Turn>;
    /// Runs the user's own shell command, and shows it to the model with the next prompt.
    async fn shell(&self, id: &str, input: ShellInput) -> Result<Turn>;
    /// `focus` says what the summary must keep, and may be empty.
    async fn compact(&self, id: &str, selection: Selection, focus: &str) -> Result<Turn>;
    /// Takes back the prompts that still wait in the queue, and returns what the user typed in each.
    async fn withdraw(&self, id: &str) -> Result<Vec<String>>;
    /// Returns once the turn is closed in the log.
    async fn abort(&self, id: &str) -> Result<()>;
    /// Undoes files and conversation back to before the user message, or one turn further back.
    async fn revert(&self, id: &str, message: Option<&str>) -> Result<Session>;
    /// Redoes one undone turn, or all of them.
    async fn unrevert(&self, id: &str, all: bool) -> Result<Session>;

    /// Shows the mode and its source, or sets it, and logs nothing. Returns what to tell a user who is in
    /// `session`.
    fn auto_advisor(&self, argument: &str, session: Option<&str>) -> Result<String>;

    /// Tries the sandbox, and says whether a session, or a new one, has it on.
    fn sandbox(&self, session: Option<&str>) -> Result<SandboxStatus>;
    /// The background jobs of all the directory's sessions, the oldest first.
    fn jobs(&self) -> Vec<Job>;
    /// The last hundred lines or so that a job has printed.
    fn job_output(&self, job: &str) -> Result<String>;
    /// Ends a job with its descendants.
    async fn stop_job(&self, job: &str) -> Result<()>;
    /// Makes jobs of the commands that a session and its subagents wait for, and says whether there were any.
    fn send_to_background(&self, id: &str) -> bool;

    fn permissions(&self) -> Vec<PermissionRequest>;
    fn reply_permission(&self, request: &str, reply: PermissionReply, message: Option<String>) -> Result<()>;
    fn approvals(&self) -> Result<Vec<Approval>>;
    fn drop_approval(&self, approval: &Approval) -> Result<()>;
    /// All that wait, those of sessions from before a restart included.
    fn questions(&self) -> Vec<QuestionRequest>;
    /// One list of labels or typed words for each question; `None` dismisses the request.
    async fn reply_question(&self, request: &str, answers: Option<Vec<Vec<String>>>) -> Result<()>;
}

fn collect<T>(list: impl FnOnce(Each<'_, T>) -> Result<()>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    list(&mut |item| {
        all.push(item);
        ControlFlow::Continue(())
    })?;
    Ok(all)
}
