//! The red team: the user's request, the `red_team` tool and the gate. Nothing here acts on a verdict in the
//! user's place, other than to let a call go on under its permissions.

use counsel_advisor::red_team::{self, Passage, Response};
use counsel_api::{Dilemma, PromptInput};
use counsel_session::{
    Body, GateEvent, Matter, ModelRef, Outcome, Pos, Purpose, Reminder, Reply, Subject, ToolEnd, ToolStatus,
    Trigger,
};
use counsel_tools::{Prepared, parse_input};
use serde::Deserialize;
use serde_json::Value;

use super::consult::NotSent;
use crate::calls::{Call, Halt, Handled, said};
use crate::turn::{Job, Turn};
use crate::{Flow, failed};

#[derive(Deserialize)]
struct Proposal {
    proposal: String,
    task_id: Option<String>,
}

enum Reviewed {
    /// With what to tell the executor, if a review has just taken place.
    Passes(Option<String>),
    Contested(Box<Contested>),
}

/// A proposal that did not get through.
struct Contested {
    proposal: String,
    action: Option<String>,
    advisor: Option<ModelRef>,
    reply: Option<Reply>,
    why: String,
}

impl Contested {
    fn fails(&self) -> bool {
        self.reply.as_ref().is_some_and(red_team::fails)
    }

    fn told(&self) -> String {
        self.reply.as_ref().map_or_else(|| self.why.clone(), red_team::told)
    }

    fn matter(self, rebuttal: Option<String>) -> Matter {
        let Self { proposal, action, advisor, reply, why } = self;
        Matter::RedTeam { proposal, action, advisor, reply, rebuttal, why }
    }
}

impl Turn {
    /// The user asked, so they get the result and no question.
    pub async fn review_for_user(&mut self, proposal: String) -> Flow {
        let proposal = if proposal.is_empty() {
            "The latest plan or change in the conversation.".to_owned()
        } else {
            proposal
        };
        let consulted =
            self.consult(Subject::RedTeam { proposal: proposal.clone() }, Trigger::User, None).await?;
        let consulted = consulted.map_err(|NotSent(why)| failed(format!("There was no review: {why}.")))?;
        if let Reply::Failed(cause) = &consulted.reply {
            return Err(failed(format!("The review failed: {cause}")));
        }
        let why = red_team::objection(&consulted.reply).unwrap_or_default();
        let contested = Contested {
            proposal,
            action: None,
            advisor: Some(consulted.model),
            reply: Some(consulted.reply),
            why,
        };
        self.remind(contested.told())?;
        let (mut rebuttal, mut message_id) = (Ok(None), consulted.message_id);
        if contested.fails() {
            self.remind(red_team::REBUT)?;
            self.settle().await?;
            rebuttal = self.rebut().await;
            message_id = counsel_api::ids::message();
        }
        let matter = contested.matter(rebuttal.clone().unwrap_or_default());
        self.note(message_id, self.journal.read(|log| Dilemma::of(log, &matter)).text())?;
        rebuttal.map(drop)
    }

    pub async fn call_red_team(&self, call: &Call) -> Handled {
        let Proposal { proposal, task_id } = parse_input("red_team", &call.call.input)?;
        if proposal.trim().is_empty() {
            return Err(Halt::failed("`proposal` is empty."));
        }
        let owner = task_id.filter(|id| !id.is_empty()).map(|id| self.child(&id)).transpose()?;
        self.begin(call, "", Value::Null)?;
        match self.review(proposal, None, Some(call.pos)).await? {
            Reviewed::Passes(told) => Ok(said("", told.unwrap_or_default())),
            Reviewed::Contested(contested) => {
                let told = contested.told();
                self.contest(call, ToolStatus::Completed, told, *contested, owner.map(|owner| owner.id)).await
            }
        }
    }

    /// Holds a shell line that cannot be undone until it has been reviewed.
    pub async fn pass_gate(&self, call: &Call, prepared: &Prepared) -> Handled<()> {
        if !self.lineup.consults() {
            return Ok(());
        }
        let Some(reason) = prepared.irreversible().await else { return Ok(()) };
        let command = call.call.input["command"].as_str().unwrap_or_default().trim();
        // The same line in another folder is another action.
        let action = match call.call.input["workdir"].as_str() {
            Some(folder) => format!("{command}\n# in {folder}"),
            None => command.to_owned(),
        };
        let proposal = format!("Run this command ({}):\n{action}", reason.trim_end_matches('.'));
        match self.review(proposal, Some(action), None).await? {
            Reviewed::Passes(None) => Ok(()),
            Reviewed::Passes(Some(text)) => Ok(self
                .journal
                .append(Body::Reminder(Reminder { text, inside: Some(call.pos) }))
                .map(drop)?),
            Reviewed::Contested(contested) => {
                let told = format!("{}\n{}", red_team::NOT_RUN, contested.told());
                self.contest(call, ToolStatus::NotRun, told, *contested, None).await
            }
        }
    }

    async fn review(&self, proposal: String, action: Option<String>, call: Option<Pos>) -> Flow<Reviewed> {
        let _gate = self.unless_cancelled(self.family.gate.lock()).await?;
        let root = &self.family.root;
        let mark = |event: fn(String) -> GateEvent| {
            action.iter().try_for_each(|line| root.append(Body::Gate(event(line.clone()))).map(drop))
        };
        let unreviewed = |why| {
            Reviewed::Contested(Box::new(Contested {
                proposal: proposal.clone(),
                action: action.clone(),
                advisor: None,
                reply: None,
                why,
            }))
        };
        match root.read(|log| red_team::passage(log, action.as_deref())) {
            Passage::Cleared => return Ok(Reviewed::Passes(None)),
            Passage::Proceed => return mark(GateEvent::Proceeded).map(|()| Reviewed::Passes(None)),
            Passage::AskUser(why) => return Ok(unreviewed(why)),
            Passage::Review => root.append(Body::Gate(GateEvent::Review))?,
        };
        let trigger = if action.is_some() { Trigger::Gate } else { Trigger::Executor };
        let consulted =
            match self.consult(Subject::RedTeam { proposal: proposal.clone() }, trigger, call).await? {
                Ok(consulted) => consulted,
                Err(NotSent(why)) => return Ok(unreviewed(format!("There was no review: {why}."))),
            };
        let Some(why) = red_team::objection(&consulted.reply) else {
            return mark(GateEvent::Cleared)
                .map(|()| Reviewed::Passes(Some(red_team::told(&consulted.reply))));
        };
        mark(GateEvent::Blocked)?;
        Ok(Reviewed::Contested(Box::new(Contested {
            proposal,
            action,
            advisor: Some(consulted.model),
            reply: Some(consulted.reply),
            why,
        })))
    }

    /// Answers the call, gets the rebuttal of the design's owner, and leaves the choice to the user.
    async fn contest<T>(
        &self,
        call: &Call,
        status: ToolStatus,
        told: String,
        contested: Contested,
        owner: Option<String>,
    ) -> Handled<T> {
        self.journal.append(Body::ToolEnd(ToolEnd::new(call.pos, status, told)))?;
        self.skip_the_rest("Not run: a call before it did not pass its review.", |_, _| false)?;
        let rebuttal = match owner {
            _ if !contested.fails() => Ok(None),
            Some(owner) => self.rebut_as(&owner, &contested).await,
            None => {
                self.remind(red_team::REBUT)?;
                self.rebut().await
            }
        };
        let rebuttal = match rebuttal {
            Err(Outcome::Failed(failure)) => {
                self.journal
                    .notify(counsel_api::Notice::warning(format!("No rebuttal came: {}", failure.message)));
                None
            }
            rebuttal => rebuttal?,
        };
        let action = contested.action.clone();
        let answer = self.ask_user(None, contested.matter(rebuttal)).await?;
        let response = Response::of(answer.as_deref());
        self.remind(response.told(action.as_deref()))?;
        Err(match response {
            Response::Stop => Outcome::Stopped("You chose to stop.".to_owned()).into(),
            _ => Halt::Answered,
        })
    }

    /// One response, whose calls are not run.
    pub async fn rebut(&self) -> Flow<Option<String>> {
        let step = self.step(Purpose::Rebuttal).await?;
        self.skip_the_rest(counsel_session::turn::NOT_IN_A_REBUTTAL, |_, _| false)?;
        let text = self.journal.read(|log| log.steps_from(step).first().map(|step| step.text()));
        Ok(text.filter(|text| !text.is_empty()))
    }

    async fn rebut_as(&self, owner: &str, contested: &Contested) -> Flow<Option<String>> {
        let prompt = format!(
            "This design of yours was reviewed:\n{}\n\n{}\n{}",
            contested.proposal,
            contested.told(),
            red_team::REBUT
        );
        match self.delegate(owner, PromptInput::text(prompt), Job::Rebuttal).await {
            Ok(text) if !text.is_empty() => {
                self.remind(format!("The subagent's rebuttal:\n{text}")).map(|()| Some(text))
            }
            Ok(_) | Err(Halt::Answered) => Ok(None),
            Err(Halt::Turn(outcome) | Halt::Told { outcome: Some(outcome), .. }) => Err(outcome),
            Err(Halt::Told { told, .. }) => Err(failed(told)),
        }
    }
}
