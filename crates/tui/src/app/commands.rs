//! What each built-in command does.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use counsel_api::{Error, Export, Notice, Result, Selection, SessionFilter, SessionPatch};

use super::conversation::{Conversation, visible_messages};
use super::{App, Effect, Report};
use crate::cells::Cell;
use crate::commands::Command;
use crate::dialogs::setup::Step;
use crate::dialogs::{Trust, pickers};
use crate::usage;

const SESSIONS_LISTED: usize = 1000;

impl App {
    pub(super) fn command(&mut self, command: Command, argument: &str) -> Result<()> {
        let given = if argument.is_empty() { None } else { Some(argument.to_owned()) };
        let lineup = self.lineup.clone().unwrap_or_default();
        let advisor = lineup.advisor.as_ref().map(|seat| seat.model.as_str());
        match (command, given) {
            (Command::New, _) => {
                self.conversation.require_idle()?;
                self.switch_to(Conversation::new(Some("New session".into())));
            }
            (Command::Sessions, _) => self.list_sessions()?,
            (Command::Models, _) => self.choose_executor(argument, &lineup.model)?,
            (Command::Agents, None) => self.show(pickers::agents(&self.agents(false), &lineup.agent)),
            (Command::Agents, agent) => self.select(Selection { agent, ..self.selection.clone() })?,
            (Command::Advisor, None) => {
                self.show(pickers::advisor(&self.workspace.served_providers(None), advisor))
            }
            (Command::Advisor, Some(model)) => self.prompt(&format!("/advisor {model}"))?,
            (Command::AutoAdvisor, None) => self
                .show(pickers::modes(lineup.mode, &self.workspace.auto_advisor("", self.conversation.id())?)),
            (Command::AutoAdvisor, Some(mode)) => {
                self.notify(Notice::info(self.workspace.auto_advisor(&mode, self.conversation.id())?));
                self.refresh_lineup()?;
            }
            (Command::RedTeam, None) if self.conversation.id().is_none() => {
                return Err(Error::invalid("Say what to attack: /red-team PROPOSAL"));
            }
            (Command::RedTeam, None) => self.prompt("/red-team")?,
            (Command::Go, _) => self.carry_out_the_plan(argument)?,
            (Command::RedTeam, Some(proposal)) => self.prompt(&format!("/red-team {proposal}"))?,
            (Command::Effort, _) => match argument.split_once(' ') {
                Some(("advisor", level)) => self.prompt(&format!("/advisor effort {level}"))?,
                _ => self.choose_effort(argument)?,
            },
            (Command::Undo, _) => self.undo(None)?,
            (Command::Redo, _) => self.redo()?,
            (Command::Rewind, _) => {
                let messages = visible_messages(&*self.workspace, self.conversation.idle_session()?)?;
                self.show(pickers::rewind_points(&messages, crate::now()));
            }
            (Command::Retry, _) => self.retry()?,
            (Command::Cost, _) => {
                let export = self.workspace.export(&self.conversation.started()?.id, false)?;
                self.conversation.transcript.printer.push(Cell::Tables(usage::cost(&export)));
            }
            (Command::Context, _) => {
                let shares = self.workspace.context(&self.conversation.started()?.id)?;
                let table = usage::context(&shares, lineup.context_limit);
                self.conversation.transcript.printer.push(Cell::Tables(vec![table]));
            }
            (Command::Permissions, _) => match self.workspace.approvals()? {
                approvals if approvals.is_empty() => {
                    self.notify(Notice::info("You have allowed nothing ahead here."))
                }
                approvals => self.show(pickers::approvals(approvals)),
            },
            (Command::Subagents, _) => match self.workspace.children(&self.conversation.started()?.id)? {
                children if children.is_empty() => {
                    self.notify(Notice::info("The session has had no subagent."))
                }
                children => self.show(pickers::subagents(&children)),
            },
            (Command::Compact, _) => self.compact(argument.to_owned())?,
            (Command::Fork, _) => {
                self.show(pickers::fork_points(&visible_messages(
                    &*self.workspace,
                    self.conversation.idle_session()?,
                )?));
            }
            (Command::Rename, None) => return Err(Error::invalid("Say what to call it: /rename TITLE")),
            (Command::Rename, title) => {
                self.workspace.update_session(
                    &self.conversation.started()?.id,
                    SessionPatch { title, ..SessionPatch::default() },
                )?;
                self.notify(Notice::info(format!("The session is now called “{argument}”.")));
            }
            (Command::Diff, _) => {
                let id = self.conversation.started()?.id.clone();
                self.jobs
                    .spawn(|workspace| async move { workspace.diff(&id, None).await.map(Report::Changes) });
            }
            (Command::Copy, _) => self.copy()?,
            (Command::Export, file) => self.export(file)?,
            (Command::Share, _) => self.share()?,
            (Command::Editor, _) => self.effects.push(Effect::Edit(argument.to_owned())),
            (Command::Connect, _) => self.set_up(Step::FIRST)?,
            (Command::Trust, _) => match self.workspace.untrusted() {
                parts if parts.is_empty() => {
                    self.notify(Notice::info("Nothing in this project waits for your trust."))
                }
                parts => self.show(Trust::new(parts)),
            },
            (Command::Mcps, _) => self.manage_servers(argument)?,
            (Command::Help, _) => self.conversation.transcript.printer.push(Cell::Help),
            (Command::Exit, _) => self.effects.push(Effect::Quit),
        }
        Ok(())
    }

    fn list_sessions(&mut self) -> Result<()> {
        self.conversation.require_idle()?;
        let filter = SessionFilter { roots: true, limit: Some(SESSIONS_LISTED), ..SessionFilter::default() };
        match self.workspace.sessions(&filter)? {
            sessions if sessions.is_empty() => self.notify(Notice::info("This project has no sessions yet.")),
            sessions => self.show(pickers::sessions(&sessions, self.conversation.id(), crate::now())),
        }
        Ok(())
    }

    fn compact(&mut self, focus: String) -> Result<()> {
        self.conversation.started()?;
        let (id, _) = self.begin_turn("/compact")?;
        let selection = self.selection.clone();
        self.jobs.turn("/compact".into(), |workspace| async move {
            workspace.compact(&id, selection, &focus).await
        });
        Ok(())
    }

    fn carry_out_the_plan(&mut self, remark: &str) -> Result<()> {
        self.conversation.idle_session()?;
        let builder = self.agents(false).into_iter().map(|agent| agent.name).find(|name| name != "plan");
        self.select(Selection { agent: builder, ..self.selection.clone() })?;
        self.prompt(format!("Carry out the plan. {remark}").trim_end())
    }

    fn retry(&mut self) -> Result<()> {
        let messages = visible_messages(&*self.workspace, self.conversation.idle_session()?)?;
        let last = messages.last().map(|message| message.info.assistant());
        if last.is_none_or(|response| response.is_some_and(|response| response.error.is_none())) {
            return Err(Error::invalid(
                "The last turn ended without an error. /undo offers its prompt again.",
            ));
        }
        self.go_on()
    }

    fn copy(&mut self) -> Result<()> {
        let answer = self.conversation.transcript.cells().iter().rev().find_map(|cell| match &**cell {
            Cell::Answer(text) if !text.trim().is_empty() => Some(text.clone()),
            _ => None,
        });
        self.effects
            .push(Effect::Copy(answer.ok_or_else(|| Error::invalid("There is no answer to copy yet."))?));
        self.notify(Notice::info("Sent the last answer to the terminal's clipboard."));
        Ok(())
    }

    fn export(&mut self, file: Option<String>) -> Result<()> {
        let export = self.workspace.export(&self.conversation.started()?.id, false)?;
        let name = file.clone().unwrap_or_else(|| format!("{}.json", export.info.id));
        let path = match name.strip_prefix("~/") {
            Some(rest) => Path::new(&self.place.home).join(rest),
            None => Path::new(&self.place.directory).join(&name),
        };
        // A name that the user typed may be that of a file which they need.
        let opened = if file.is_some() { File::create_new(&path) } else { File::create(&path) };
        let saved = opened.and_then(|file| write_json(file, &export));
        saved.map_err(|error| {
            Error::internal(format!("Cannot write {name}: {error}. Try /export with another name."))
        })?;
        self.notify(Notice::info(format!("Saved the session as {name}")));
        Ok(())
    }

    fn share(&mut self) -> Result<()> {
        let export = self.workspace.export(&self.conversation.started()?.id, false)?;
        let page = (self.share)(&export)
            .map_err(|error| Error::internal(format!("Cannot write the page: {error}")))?;
        self.notify(Notice::info(format!(
            "Saved the session as a page; nothing was uploaded.\n{}",
            page.display()
        )));
        Ok(())
    }
}

fn write_json(file: File, export: &Export) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    serde_json::to_writer_pretty(&mut file, export)?;
    file.flush()
}
