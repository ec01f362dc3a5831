//! The question that puts a decision or a failed red team to the user.

use counsel_session::record::{self, Heard};
use counsel_session::{Ask, Header, Log, Matter, Pos, Reply};

use crate::{Consultation, Decision, Dilemma, Opinion, Question, QuestionOption, QuestionRequest, ToolRef};

pub fn question(header: &Header, log: &Log, ask: &Ask) -> QuestionRequest {
    let dilemma = Dilemma::of(log, &ask.matter);
    let (title, options) = match &dilemma {
        Dilemma::Decision { decision, opinion, .. } => ("Decision", choices(decision, opinion.as_ref())),
        Dilemma::RedTeam { .. } => {
            let options = [
                (Dilemma::PROCEED, "Go ahead as proposed"),
                (Dilemma::REVISE, "Change the plan first"),
                (Dilemma::STOP, "Do not do it"),
            ];
            let option = |(label, about): (&str, &str)| QuestionOption {
                label: label.into(),
                description: about.into(),
            };
            ("Red team", options.map(option).into())
        }
    };
    QuestionRequest {
        id: ask.id.clone(),
        session_id: header.id.clone(),
        questions: vec![Question {
            question: dilemma.text(),
            header: title.into(),
            options,
            ..Question::default()
        }],
        tool: ask.call.as_ref().and_then(|&(call, _)| waiting_call(log, call)),
        dilemma: Some(dilemma),
    }
}

fn waiting_call(log: &Log, call: Pos) -> Option<ToolRef> {
    let message_id = log.step_start(log.block(call)?.step)?.message_id.clone();
    Some(ToolRef { message_id, call_id: log.call(call)?.id.clone() })
}

fn choices(decision: &Decision, opinion: Option<&Opinion>) -> Vec<QuestionOption> {
    let option = |choice: &crate::Choice| {
        let by_executor = same(&choice.label, &decision.recommendation);
        let backing = match (by_executor, opinion.is_some_and(|opinion| same(&choice.label, &opinion.choice)))
        {
            (true, true) => "(both recommend it)",
            (true, false) => "(the executor recommends it)",
            (false, true) => "(the advisor recommends it)",
            (false, false) => "",
        };
        let description = format!("{} {backing}", choice.description.as_deref().unwrap_or_default());
        QuestionOption { label: choice.label.clone(), description: description.trim().to_owned() }
    };
    decision.options.iter().map(option).collect()
}

fn same(label: &str, other: &str) -> bool {
    label.trim().to_lowercase() == other.trim().to_lowercase()
}

/// What came in place of an opinion or a verdict.
fn remark(reply: &Reply) -> Option<String> {
    match reply {
        Reply::Opinion(_) | Reply::Verdict(_) => None,
        Reply::Prose(text) => Some(text.clone()),
        Reply::Malformed { text, why } => Some(Consultation::malformed(text, why)),
        Reply::Failed(why) => Some(Consultation::failed(why)),
        Reply::Abandoned => Some(Consultation::ABANDONED.to_owned()),
    }
}

impl Dilemma {
    pub fn of(log: &Log, matter: &Matter) -> Self {
        match matter {
            Matter::Decision { decision, consultation, why } => {
                let recorded = consultation.and_then(|pos| record::consultation_at(log, pos));
                let reply = match recorded.as_ref().and_then(|recorded| recorded.reply) {
                    Some(Heard::Portable(reply)) => Some(reply),
                    _ => None,
                };
                let opinion = match reply {
                    Some(Reply::Opinion(opinion)) => Some(opinion.clone()),
                    _ => None,
                };
                Self::Decision {
                    decision: decision.clone(),
                    advisor: recorded.map(|recorded| recorded.model.to_string()),
                    agree: opinion.as_ref().map(|opinion| same(&opinion.choice, &decision.recommendation)),
                    opinion,
                    remark: reply.and_then(remark),
                    why: why.clone(),
                }
            }
            Matter::RedTeam { proposal, action, advisor, reply, rebuttal, why } => Self::RedTeam {
                proposal: proposal.clone(),
                action: action.clone(),
                advisor: advisor.as_ref().map(ToString::to_string),
                verdict: match reply {
                    Some(Reply::Verdict(verdict)) => Some(verdict.clone()),
                    _ => None,
                },
                remark: reply.as_ref().and_then(remark),
                rebuttal: rebuttal.clone(),
                why: why.clone(),
            },
        }
    }

    /// Both sides as plain text, without the options.
    pub fn text(&self) -> String {
        let side = |name: &str, model: &Option<String>, said: Option<String>| {
            let model = model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
            said.map(|said| format!("{name}{model}: {said}"))
        };
        let paragraphs = match self {
            Self::Decision { decision, advisor, opinion, agree, remark, why } => vec![
                Some(decision.question.clone()),
                decision.context.clone(),
                Some(format!("Executor: {}\n{}", decision.recommendation, decision.reason)),
                side(
                    "Advisor",
                    advisor,
                    opinion.clone().and_then(|o| Reply::Opinion(o).text()).or(remark.clone()),
                ),
                Some(match agree {
                    Some(true) => format!("They agree. {why}"),
                    Some(false) => format!("They disagree. {why}"),
                    None => why.clone(),
                }),
            ],
            Self::RedTeam { proposal, action, advisor, verdict, remark, rebuttal, why } => vec![
                Some(match action {
                    Some(action) => format!("Held command: {action}"),
                    None => format!("Proposal: {proposal}"),
                }),
                side(
                    "Red team",
                    advisor,
                    verdict.clone().and_then(|v| Reply::Verdict(v).text()).or(remark.clone()),
                ),
                rebuttal.as_ref().map(|rebuttal| format!("Rebuttal: {rebuttal}")),
                Some(why.clone()),
            ],
        };
        let filled = paragraphs.iter().flatten().map(|text| text.trim()).filter(|text| !text.is_empty());
        filled.collect::<Vec<_>>().join("\n\n")
    }
}
