//! The red team's review of a proposal. Nothing here acts on a verdict in the user's place.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_advisor::red_team::{self, GateDecision, Response};
use counsel_advisor::tools;
use counsel_session::{Body, Contest, GateEvent, Pos, Reply, Subject, ToolStatus, Trigger};
use serde::Deserialize;

use super::consultations::{Consultations, UsersAnswer};
use crate::calls::{
    Call, CallEnd, CallError, Delegate, Descriptor, Prepared, Ran, SkipRest, Tool, check_child, output,
};
use crate::consult::{ConsultError, Consulted};
use crate::error::{Abort, Then};
use crate::guard::{Grant, Needs};
use crate::runtime::unless_cancelled;
use crate::sessions::Journal;

pub(super) const AFTER_A_CONTEST: SkipRest =
    SkipRest { why: "Not run: a call before it did not pass its review.", but_for: None };

pub struct RedTeamTool {
    descriptor: Descriptor,
    consultations: Arc<Consultations>,
    delegate: Arc<dyn Delegate>,
}

#[derive(Deserialize)]
pub struct Proposal {
    proposal: String,
    task_id: Option<String>,
}

pub enum Reviewed {
    /// With what to tell the executor, if a review has just taken place.
    Passes(Option<String>),
    Contested(Box<Contest>),
}

impl RedTeamTool {
    pub fn new(consultations: &Arc<Consultations>, delegate: &Arc<dyn Delegate>) -> Self {
        let descriptor = Descriptor::new(tools::red_team());
        Self { descriptor, consultations: consultations.clone(), delegate: delegate.clone() }
    }
}

#[async_trait]
impl Tool for RedTeamTool {
    type Input = Proposal;
    type Plan = Proposal;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Proposal, _: &Call) -> Result<Prepared<Proposal>, CallError> {
        if input.proposal.trim().is_empty() {
            return Err(CallError::failed("`proposal` is empty."));
        }
        let task_id = check_child(&*self.delegate, input.task_id)?;
        Ok(Prepared { needs: Needs::nothing(), title: String::new(), plan: Proposal { task_id, ..input } })
    }

    async fn run(&self, plan: Proposal, _: Grant, call: &Call) -> Result<Ran<Proposal>, CallError> {
        match review(&self.consultations, plan.proposal, None, call.pos).await? {
            Reviewed::Passes(verdict) => Ok(Ran::completed(output("", verdict.unwrap_or_default()))),
            Reviewed::Contested(contest) => {
                let for_model = red_team::contest_for_model(&contest);
                self.consultations
                    .journal
                    .append(Body::Contest(Contest { owner: plan.task_id, ..*contest }))?;
                Ok(Ran::ended(CallEnd::new(ToolStatus::Completed, for_model).skipping(AFTER_A_CONTEST)))
            }
        }
    }
}

/// `action` is the shell line that the gate holds, if it holds one.
pub async fn review(
    consultations: &Consultations,
    proposal: String,
    action: Option<String>,
    call: Option<Pos>,
) -> Result<Reviewed, ConsultError> {
    let family = &consultations.family;
    let _reviewing = unless_cancelled(&consultations.exchange.cancel, family.reviewing.lock()).await?;
    if let Some(reviewed) = without_review(&family.root, &proposal, action.as_deref())? {
        return Ok(reviewed);
    }
    family.root.append(Body::Gate(GateEvent::Review))?;
    let record = |event: fn(String) -> GateEvent| match &action {
        Some(line) => family.root.append(Body::Gate(event(line.clone()))).map(drop),
        None => Ok(()),
    };
    let unreviewed = |why| unreviewed(&proposal, action.as_deref(), why);
    let trigger = if action.is_some() { Trigger::Gate } else { Trigger::Executor };
    let consulted =
        match consultations.ask(Subject::RedTeam { proposal: proposal.clone() }, trigger, call).await {
            Ok(consulted) => consulted,
            Err(ConsultError::NotSent(why)) => {
                return Ok(Reviewed::Contested(Box::new(unreviewed(no_review(&why)))));
            }
            Err(error) => return Err(error),
        };
    let Some(why) = red_team::objection(&consulted.reply) else {
        record(GateEvent::Cleared)?;
        return Ok(Reviewed::Passes(Some(red_team::for_model(&consulted.reply))));
    };
    record(GateEvent::Blocked)?;
    let contest = Contest { advisor: Some(consulted.model), reply: Some(consulted.reply), ..unreviewed(why) };
    Ok(Reviewed::Contested(Box::new(contest)))
}

/// What becomes of a proposal that the turn so far has settled. `None` if it is to be reviewed.
pub fn without_review(
    root: &Journal,
    proposal: &str,
    action: Option<&str>,
) -> Result<Option<Reviewed>, Abort> {
    Ok(match root.read(|log| red_team::gate_decision(log, action)) {
        GateDecision::Review => None,
        GateDecision::Cleared => Some(Reviewed::Passes(None)),
        GateDecision::Proceed => {
            let line = action.unwrap_or_default().to_owned();
            root.append(Body::Gate(GateEvent::Proceeded(line)))?;
            Some(Reviewed::Passes(None))
        }
        GateDecision::AskUser(why) => Some(Reviewed::Contested(Box::new(unreviewed(proposal, action, why)))),
    })
}

/// The review that the user asked for, whatever its verdict, with the message that shows it. The executor is told.
pub async fn review_for_user(
    consultations: &Consultations,
    proposal: String,
) -> Result<(Contest, String), ConsultError> {
    let proposal = if proposal.is_empty() {
        "The latest plan or change in the conversation.".to_owned()
    } else {
        proposal
    };
    let subject = Subject::RedTeam { proposal: proposal.clone() };
    let Consulted { model, reply, message_id, .. } =
        match consultations.ask(subject, Trigger::User, None).await {
            Err(ConsultError::NotSent(why)) => return Err(Abort::failed(no_review(&why)).into()),
            consulted => consulted?,
        };
    let why = red_team::objection(&reply).unwrap_or_default();
    if matches!(reply, Reply::Failed(_)) {
        return Err(Abort::failed(why).into());
    }
    consultations.journal.remind(red_team::for_model(&reply))?;
    Ok((Contest { advisor: Some(model), reply: Some(reply), ..unreviewed(&proposal, None, why) }, message_id))
}

/// Has the user choose to proceed, revise or stop, after the contest at `pos`.
pub async fn put_to_user(
    consultations: &Consultations,
    pos: Pos,
    contest: Contest,
    rebuttal: Option<String>,
) -> Result<Then, Abort> {
    let journal = &consultations.journal;
    journal.append(Body::Resolution { contest: pos })?;
    let action = contest.action.clone();
    let answer = match consultations.ask_user(None, contest.into_choice(rebuttal)).await? {
        UsersAnswer::Given(answer) => answer,
        UsersAnswer::Awaited(outcome) => return Ok(Then::End(outcome)),
    };
    let response = Response::of(answer.as_deref());
    journal.remind(response.for_model(action.as_deref()))?;
    Ok(if response == Response::Stop { Then::stop("You chose to stop.") } else { Then::GoOn })
}

pub fn unreviewed(proposal: &str, action: Option<&str>, why: String) -> Contest {
    Contest {
        proposal: proposal.to_owned(),
        action: action.map(str::to_owned),
        advisor: None,
        reply: None,
        why,
        owner: None,
    }
}

fn no_review(why: &str) -> String {
    format!("There was no review: {why}.")
}
