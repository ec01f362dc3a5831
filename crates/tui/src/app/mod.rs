//! The screen's state. It never touches the terminal.

mod actions;
mod commands;
mod conversation;
mod draw;
mod events;
mod jobs;
mod keys;
mod requests;
mod sending;
mod undo;

use std::sync::Arc;

use counsel_api::{Agent, AgentMode, ErrorKind, Lineup, Notice, Place, Result, Selection, Workspace};
use tokio::sync::mpsc;

use self::conversation::Conversation;
use self::jobs::Jobs;
pub use self::jobs::Report;
use self::requests::Requests;
use crate::composer::Composer;
use crate::dialogs::setup::{Step, Trust};
use crate::dialogs::{Dialog, Questions};
use crate::list::Item;
use crate::pager::Pager;
use crate::{Options, Share};

/// What only the terminal's owner can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    Suspend,
    /// Opens `$EDITOR` on this text.
    Edit(String),
    Copy(String),
    Ring,
    /// What is on screen is out of date.
    Redraw,
    /// What is on screen belongs to another session, and stays as it is.
    Detach,
}

pub struct App {
    workspace: Arc<dyn Workspace>,
    place: Place,
    share: Share,
    auto: bool,
    selection: Selection,
    /// Absent while no model can answer.
    lineup: Option<Lineup>,
    /// The `--prompt`, until trust and set-up are out of the way.
    first_prompt: Option<String>,
    conversation: Conversation,
    composer: Composer,
    requests: Requests,
    /// One that the user opened. It comes before any request.
    dialog: Option<Box<dyn Dialog>>,
    pager: Option<Pager>,
    jobs: Jobs,
    /// Ctrl+C was the last key, and had nothing to cancel.
    quitting: bool,
    pub effects: Vec<Effect>,
}

impl App {
    /// Does only what the first frame needs. [`Self::start`] does the rest.
    pub fn new(
        workspace: Arc<dyn Workspace>,
        options: Options,
        reports: mpsc::UnboundedSender<Report>,
    ) -> Result<Self> {
        let opened = options.session.map(|id| Conversation::open(&*workspace, &id)).transpose()?;
        Ok(Self {
            place: workspace.place(),
            share: options.share,
            auto: options.auto,
            selection: options.selection,
            lineup: None,
            first_prompt: options.prompt,
            conversation: opened.unwrap_or_else(|| Conversation::new(None)),
            composer: Composer::new(options.history),
            requests: Requests::default(),
            dialog: None,
            pager: None,
            jobs: Jobs::new(workspace.clone(), reports),
            quitting: false,
            effects: Vec::new(),
            workspace,
        })
    }

    pub fn start(&mut self) {
        self.collect_questions();
        match self.workspace.untrusted() {
            parts if parts.is_empty() => self.get_ready(),
            parts => self.dialog = Some(Box::new(Trust::new(parts))),
        }
    }

    /// Takes in the config, which trusting the project changes.
    fn get_ready(&mut self) {
        self.workspace.notices().into_iter().for_each(|notice| self.notify(notice));
        self.composer.offer_commands(crate::commands::suggestions(&self.workspace.commands()));
        self.offer_mentions(Vec::new());
        match self.refresh_lineup() {
            Ok(()) => self.first_prompt.take().into_iter().for_each(|prompt| self.submit(prompt)),
            Err(error) if error.kind == ErrorKind::NoModel => self.attempt(|app| app.set_up(Step::Provider)),
            Err(error) => self.notify(Notice::error(error.to_string())),
        }
        // A prompt that cannot be sent yet waits in the composer.
        self.first_prompt.take().inspect(|prompt| self.composer.set(prompt));
    }

    /// Closes the turn, if one is running.
    pub async fn stop(&mut self) {
        self.interrupt();
        self.jobs.finish().await;
    }

    fn refresh_lineup(&mut self) -> Result<()> {
        self.lineup = None;
        self.lineup = Some(self.workspace.lineup(self.conversation.id(), &self.selection)?);
        Ok(())
    }

    fn collect_questions(&mut self) {
        let Some(session) = self.conversation.id() else { return };
        for question in
            self.workspace.questions().into_iter().filter(|question| question.session_id == session)
        {
            self.requests.add(&question.id.clone(), Questions::new(question));
        }
    }

    /// The agents that can be mentioned, or those that can be chosen.
    fn agents(&self, subagents: bool) -> Vec<Agent> {
        let other = if subagents { AgentMode::Primary } else { AgentMode::Subagent };
        let fits = |agent: &Agent| !agent.hidden && agent.mode != other && agent.name != "advisor";
        self.workspace.agents().into_iter().filter(fits).collect()
    }

    fn offer_mentions(&mut self, files: Vec<String>) {
        let advisor = Item::new("advisor", "Ask the advisor yourself, at the start of a prompt");
        let agent = |agent: Agent| Item::new(agent.name, agent.description.unwrap_or_default());
        let agents = std::iter::once(advisor).chain(self.agents(true).into_iter().map(agent));
        self.composer
            .offer_mentions(agents.chain(files.into_iter().map(|file| Item::new(file, ""))).collect());
    }

    pub fn notify(&mut self, notice: Notice) {
        self.conversation.transcript.notify(notice);
    }

    /// Shows the error, if it fails.
    fn attempt(&mut self, act: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = act(self) {
            self.notify(Notice::error(error.to_string()));
        }
    }

    /// Takes the text that `$EDITOR` left.
    pub fn edited(&mut self, text: &str) {
        self.composer.set(text.trim_end());
    }

    fn interrupt(&mut self) {
        if let Some(id) = self.conversation.id().filter(|_| self.conversation.is_busy()).map(str::to_owned) {
            self.jobs
                .in_order(|workspace| async move { workspace.abort(&id).await.map(|()| Report::Nothing) });
        }
    }
}
