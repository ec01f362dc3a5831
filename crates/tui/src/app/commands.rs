//! What each built-in command does.

use counsel_api::{Error, Notice, Result, Selection, SessionFilter, SessionPatch};

use super::conversation::{Conversation, visible_messages};
use super::{App, Effect, Report};
use crate::cells::Cell;
use crate::commands::{self, Command};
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
            (Command::Effort, _) => self.choose_effort(argument)?,
            (Command::Undo, _) => self.undo(None)?,
            (Command::Redo, _) => self.redo()?,
            (Command::Rewind, _) => {
                let messages = visible_messages(&*self.workspace, self.conversation.idle_session()?)?;
                self.show(pickers::rewind_points(&messages, crate::now()));
            }
            (Command::Retry, _) => self.go_on()?,
            (Command::Cost, _) => {
                let export = self.workspace.export(&self.conversation.started()?.id, false)?;
                self.print(Cell::Tables(usage::cost(&export)));
            }
            (Command::Context, _) => {
                let shares = self.workspace.context(&self.conversation.started()?.id)?;
                let table = usage::context(&shares, lineup.context_limit);
                self.print(Cell::Tables(vec![table]));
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
            (Command::Help, _) => self.print(Cell::Help(commands::for_help(&self.workspace.commands()))),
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
}
