//! Advice in prose: the executor's `advisor` tool, and the user's `@advisor`.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_advisor::transcript::quote;
use counsel_advisor::{limits, tools};
use counsel_session::{Pos, Reply, Subject, Trigger};
use serde::Deserialize;

use super::consultations::Consultations;
use crate::calls::{Call, CallError, Descriptor, Prepared, Ran, Tool, output};
use crate::consult::ConsultError;
use crate::error::{Abort, Then};
use crate::guard::{Grant, Needs};

pub struct AdvisorTool {
    descriptor: Descriptor,
    consultations: Arc<Consultations>,
}

#[derive(Deserialize)]
pub struct Input {
    question: Option<String>,
}

impl AdvisorTool {
    pub fn new(consultations: &Arc<Consultations>) -> Self {
        Self { descriptor: Descriptor::new(tools::advisor()), consultations: consultations.clone() }
    }
}

#[async_trait]
impl Tool for AdvisorTool {
    type Input = Input;
    type Plan = Subject;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Input, _: &Call) -> Result<Prepared<Subject>, CallError> {
        let Consultations { lineup, journal, .. } = &*self.consultations;
        let max_uses = lineup.advisors.guidance.as_ref().map_or(0, |guidance| guidance.settings.max_uses);
        if let Err(limit) = journal.read(|log| limits::check_uses(log, max_uses)) {
            return Err(ConsultError::NotSent(limit.to_string()).into());
        }
        let question = input.question.filter(|question| !question.trim().is_empty());
        Ok(Prepared { needs: Needs::nothing(), title: String::new(), plan: Subject::Guidance { question } })
    }

    async fn run(&self, subject: Subject, _: Grant, call: &Call) -> Result<Ran<Subject>, CallError> {
        let consulted = self.consultations.ask(subject, Trigger::Executor, call.pos).await?;
        match advice_text(consulted.reply) {
            Ok(advice) => Ok(Ran::completed(output("", advice))),
            Err(why) => Err(CallError::failed(format!("{why} Go on without it."))),
        }
    }
}

/// Answers the user's question in the prompt at `prompt`.
pub async fn answer_manually(
    consultations: &Consultations,
    prompt: Pos,
    question: String,
) -> Result<Then, Abort> {
    let question =
        if question.is_empty() { "What do you make of the work so far?".to_owned() } else { question };
    let consulted = match consultations.ask(Subject::Manual { question }, Trigger::User, None).await {
        Ok(consulted) => consulted,
        Err(error) => return error.end_turn(),
    };
    let advice = advice_text(consulted.reply).map_err(Abort::failed)?;
    let journal = &consultations.journal;
    journal
        .remind(format!("That message went to the advisor, who answered:\n{}", quote("advisor", &advice)))?;
    journal.note(prompt, consulted.message_id, advice)?;
    Ok(Then::GoOn)
}

/// The advice, or a sentence on why none came.
pub fn advice_text(reply: Reply) -> Result<String, String> {
    match reply {
        Reply::Prose(advice) => Ok(advice),
        Reply::Failed(cause) => Err(format!("The consultation failed, and no advice came: {cause}")),
        Reply::Malformed { why, .. } => Err(format!("No advice came: {why}.")),
        _ => Err("No advice came.".to_owned()),
    }
}
