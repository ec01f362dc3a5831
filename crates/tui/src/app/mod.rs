//! The screen's state. It never touches the terminal.

mod actions;
mod choosing;
mod commands;
mod conversation;
mod draw;
mod events;
mod jobs;
mod keys;
mod queue;
mod requests;
mod saving;
mod sending;
mod servers;
mod setup;
mod start;
mod typed;
mod undo;

use std::sync::Arc;

use counsel_api::{Agent, AgentMode, Lineup, Notice, Place, Result, Selection, Workspace};
use tokio::sync::mpsc;

use self::conversation::Conversation;
use self::jobs::Jobs;
pub use self::jobs::Report;
use self::requests::Requests;
use crate::cells::Cell;
use crate::composer::Composer;
use crate::dialogs::{Dialog, Questions};
use crate::keymap::Keymap;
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
    PasteImage,
    /// Calls a user who has turned away.
    Alert(&'static str),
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
    worktree: Option<String>,
    selection: Selection,
    /// Absent while no model can answer.
    lineup: Option<Lineup>,
    /// The `--prompt`, until trust and set-up are out of the way.
    first_prompt: Option<String>,
    /// What the MCP servers offer for `@`, each with its name.
    resources: Vec<(String, String)>,
    conversation: Conversation,
    composer: Composer,
    keymap: Keymap,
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
        let mut conversation = match &options.session {
            Some(id) => Conversation::open(&*workspace, id)?,
            None => Conversation::new(None),
        };
        let (keymap, notices) = Keymap::new(&options.keybinds);
        for notice in notices {
            conversation.transcript.notify(notice);
        }
        Ok(Self {
            place: workspace.place(),
            share: options.share,
            auto: options.auto,
            worktree: options.worktree,
            selection: options.selection,
            lineup: None,
            first_prompt: options.prompt,
            resources: Vec::new(),
            conversation,
            composer: Composer::new(options.history),
            keymap,
            requests: Requests::default(),
            dialog: None,
            pager: None,
            jobs: Jobs::new(workspace.clone(), reports),
            quitting: false,
            effects: Vec::new(),
            workspace,
        })
    }

    /// Closes the turn, if one is running.
    pub async fn stop(&mut self) {
        if self.conversation.is_busy()
            && let Some(id) = self.conversation.id().map(str::to_owned)
        {
            self.jobs
                .in_order(|workspace| async move { workspace.abort(&id).await.map(|()| Report::Nothing) });
        }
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
        let mut mentions = vec![Item::new("advisor", "Ask the advisor yourself, at the start of a prompt")];
        for agent in self.agents(true) {
            mentions.push(Item::new(agent.name, agent.description.unwrap_or_default()));
        }
        mentions.extend(self.resources.iter().map(|(mention, name)| Item::new(mention, name)));
        mentions.extend(files.into_iter().map(|file| Item::new(file, "")));
        self.composer.offer_mentions(mentions);
    }

    fn show(&mut self, dialog: impl Dialog + 'static) {
        self.dialog = Some(Box::new(dialog));
    }

    fn print(&mut self, cell: Cell) {
        self.conversation.transcript.printer.push(cell);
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

    /// Says whether a command was running.
    fn send_to_background(&self) -> bool {
        self.conversation.id().is_some_and(|id| self.workspace.send_to_background(id))
    }
}
