//! Takes in what the workspace tells and what finished jobs report.

use counsel_api::{Event, Notice, Outcome, PartKind};

use super::{App, Effect, Report};
use crate::cells::Cell;
use crate::dialogs::{CapReached, Permission, Questions};
use crate::pager::Pager;

impl App {
    pub fn event(&mut self, event: &Event) {
        self.conversation.apply(event);
        if matches!(event, Event::PermissionAsked(_) | Event::QuestionAsked(_)) {
            self.effects.push(Effect::Alert("counsel waits for your answer"));
        }
        match event {
            Event::PermissionAsked(request) => {
                let from_subagent = self.conversation.id() != Some(&request.session_id);
                let call = request
                    .tool
                    .as_ref()
                    .and_then(|tool| self.conversation.transcript.running(&tool.call_id));
                self.requests
                    .add(&request.id, Permission::new(request.clone(), from_subagent, call.cloned()));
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

    fn turn_ended(&mut self, outcome: Option<Outcome>) {
        let has_answered = self.conversation.transcript.ends_with_an_answer();
        self.conversation.turn_ended(outcome.clone());
        _ = self.refresh_lineup();
        if self.conversation.is_busy() {
            return;
        }
        let is_planning = self.lineup.as_ref().is_some_and(|lineup| lineup.agent == "plan");
        match outcome {
            Some(Outcome::Capped(_)) => self.requests.add(CapReached::REQUEST, CapReached::new()),
            Some(Outcome::Finished) if is_planning && has_answered => {
                self.notify(Notice::info(
                    "/go carries the plan out. /red-team has the advisor attack it first.",
                ));
            }
            _ => {}
        }
    }

    pub fn report(&mut self, report: Report) {
        match report {
            Report::Nothing => {}
            Report::Notices(notices) => {
                for notice in notices {
                    self.notify(notice);
                }
            }
            Report::Failed(error) => {
                self.notify(Notice::error(error.to_string()));
                // If it was an answer that failed, its question still waits.
                self.collect_questions();
            }
            Report::TurnEnded(outcome) => self.turn_ended(outcome),
            Report::Refused(error, typed) => {
                self.conversation.transcript.sent.retain(|(_, sent)| *sent != typed);
                self.conversation.turn_ended(None);
                self.refuse(error, &typed);
            }
            Report::Servers { notices, resources } => self.show_servers(notices, resources),
            Report::Withdrawn(prompts, purpose) => self.withdrawn(prompts, purpose),
            Report::Files(files) => self.offer_mentions(files),
            Report::Changes(files) if files.is_empty() => {
                self.notify(Notice::info("The session has changed no files."))
            }
            Report::Changes(files) => self.pager = Some(Pager::at_start("Changes", Cell::Changes(files))),
            Report::Reverted(before) => self.attempt(|app| app.show_revert(&before)),
        }
    }
}

fn is_decision(part: &PartKind) -> bool {
    matches!(part, PartKind::Tool(call) if call.tool == "decide" && call.state.is_final())
}
