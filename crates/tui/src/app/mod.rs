//! The screen's state, and where each key and event goes. It never touches the terminal.

mod actions;
mod commands;
mod conversation;
mod draw;
mod jobs;
mod requests;

use std::sync::Arc;

use counsel_api::{
    Agent, AgentMode, Error, Event, Lineup, Millis, Notice, Outcome, PermissionReply, Place, Result,
    Selection, Workspace,
};
use crossterm::event::{KeyCode, KeyEvent};
use tokio::sync::mpsc;

use self::conversation::Conversation;
use self::jobs::Jobs;
pub use self::jobs::Report;
use self::requests::Requests;
use crate::cells::Cell;
use crate::composer::{self, Composer};
use crate::dialogs::setup::{Step, Trust};
use crate::dialogs::{Dialog, Permission, Questions, pickers};
use crate::list::Item;
use crate::pager::Pager;
use crate::terminal::input::{Input, control};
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
            Err(Error::NoModel(_)) => self.attempt(|app| app.set_up(Step::Provider)),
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

    pub fn event(&mut self, event: &Event) {
        self.conversation.apply(event);
        match event {
            Event::PermissionAsked(request) if self.auto => {
                self.attempt(|app| app.workspace.reply_permission(&request.id, PermissionReply::Once, None));
            }
            Event::PermissionAsked(request) => {
                let from_subagent = self.conversation.id() != Some(&request.session_id);
                self.requests.add(&request.id, Permission::new(request.clone(), from_subagent));
            }
            Event::QuestionAsked(request) => self.requests.add(&request.id, Questions::new(request.clone())),
            Event::PermissionReplied { request_id, .. }
            | Event::QuestionReplied { request_id, .. }
            | Event::QuestionRejected { request_id, .. } => self.requests.remove(request_id),
            // An auto-execution changes the count in the status line.
            Event::PartUpdated { part, .. } if is_decision(&part.kind) => _ = self.refresh_lineup(),
            Event::SessionIdle { .. } => _ = self.refresh_lineup(),
            _ => {}
        }
    }

    pub fn report(&mut self, report: Report) {
        match report {
            Report::Nothing => {}
            Report::Notices(notices) => notices.into_iter().for_each(|notice| self.notify(notice)),
            Report::Failed(error) => {
                self.notify(Notice::error(error.to_string()));
                // If it was an answer that failed, its question still waits.
                self.collect_questions();
            }
            Report::TurnEnded(outcome) => {
                self.conversation.turn_ended();
                // Queued prompts share their turn's outcome, which is told once.
                if let Some(Outcome::Stopped(why)) = outcome.filter(|_| !self.conversation.is_busy()) {
                    self.notify(Notice::info(why));
                }
                _ = self.refresh_lineup();
            }
            Report::Refused(error, typed) => {
                self.conversation.transcript.sent.retain(|(_, sent)| *sent != typed);
                self.conversation.turn_ended();
                self.refuse(error, &typed);
            }
            Report::Files(files) => self.offer_mentions(files),
            Report::Changes(files) if files.is_empty() => {
                self.notify(Notice::info("The session has changed no files."))
            }
            Report::Changes(files) => self.pager = Some(Pager::at_start("Changes", Cell::Changes(files))),
            Report::Undone(session) => self.attempt(|app| app.show_revert(session, true)),
            Report::Redone(session) => self.attempt(|app| app.show_revert(session, false)),
        }
    }

    pub fn input(&mut self, input: &Input, now: Millis) {
        let key = if let Input::Key(key) = input { Some(*key) } else { None };
        let quitting = std::mem::take(&mut self.quitting);
        match (key.and_then(control), &mut self.pager) {
            (Some('z'), _) => return self.effects.push(Effect::Suspend),
            (_, Some(pager)) => {
                if !pager.input(input) {
                    self.pager = None;
                }
                return;
            }
            (Some('o'), None) => return self.open_pager(),
            (Some('l'), None) => return self.effects.push(Effect::Redraw),
            _ => {}
        }
        if let Some(dialog) = self.dialog.as_mut().or(self.requests.current()) {
            if let Some(action) = dialog.input(input) {
                self.dialog = None;
                self.attempt(|app| app.act(action));
            }
            return;
        }
        match input {
            Input::Key(key) => self.key(*key, quitting),
            Input::Paste(text) => self.composer.paste(text),
            Input::Tone(_) => {}
        }
        self.requests.typed(now, !self.composer.is_empty());
    }

    fn open_pager(&mut self) {
        let details = self.dialog.as_mut().or(self.requests.current()).and_then(|dialog| dialog.details());
        self.pager = Some(match details {
            Some(cell) => Pager::at_start("Request", cell),
            None => Pager::at_end("Transcript", self.conversation.transcript.cells()),
        });
    }

    fn key(&mut self, key: KeyEvent, quitting: bool) {
        let suggesting = self.composer.is_suggesting();
        match (key.code, control(key)) {
            (KeyCode::Esc, _) if !suggesting => self.interrupt(),
            (KeyCode::Tab | KeyCode::BackTab, _) if !suggesting => {
                self.attempt(|app| app.next_agent(key.code == KeyCode::BackTab));
            }
            (_, Some('c')) if quitting => self.effects.push(Effect::Quit),
            (_, Some('c')) if !self.composer.is_empty() => _ = self.composer.take(),
            (_, Some('c')) => {
                self.quitting = true;
                self.interrupt();
            }
            (_, Some('d')) if self.composer.is_empty() => self.effects.push(Effect::Quit),
            (_, Some('g')) => self.effects.push(Effect::Edit(self.composer.text())),
            (_, Some('r')) => self.dialog = Some(Box::new(pickers::history(self.composer.history.prompts()))),
            _ => match self.composer.key(key) {
                composer::Outcome::Nothing => {}
                composer::Outcome::Submit(text) => self.submit(text),
                composer::Outcome::NeedsFiles => {
                    self.jobs.spawn(|workspace| async move { Ok(Report::Files(workspace.files().await)) });
                }
            },
        }
    }

    fn interrupt(&mut self) {
        if let Some(id) = self.conversation.id().filter(|_| self.conversation.is_busy()).map(str::to_owned) {
            self.jobs
                .in_order(|workspace| async move { workspace.abort(&id).await.map(|()| Report::Nothing) });
        }
    }
}

fn is_decision(part: &counsel_api::PartKind) -> bool {
    matches!(part, counsel_api::PartKind::Tool(call) if call.tool == "decide" && call.state.is_final())
}
