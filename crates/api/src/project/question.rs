//! The question that puts a decision or a failed red team to the user.

use counsel_session::record::{self, Heard};
use counsel_session::{Ask, Header, Log, PendingChoice, Pos, Reply};

use crate::{Consultation, Decision, Dilemma, Opinion, Question, QuestionOption, QuestionRequest, ToolRef};

pub fn question(header: &Header, log: &Log, ask: &Ask) -> QuestionRequest {
    let dilemma = Dilemma::of(log, &ask.matter);
    let (title, options) = match &dilemma {
        Dilemma::Decision { decision, opinion, .. } => ("Decision", choices(decision, opinion.as_ref())),
        Dilemma::RedTeam { .. } => {
            let options = vec![
                option(Dilemma::PROCEED, "Go ahead as proposed"),
                option(Dilemma::REVISE, "Change the plan first"),
                option(Dilemma::STOP, "Do not do it"),
            ];
            ("Red team", options)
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

fn option(label: &str, description: &str) -> QuestionOption {
    QuestionOption { label: label.to_owned(), description: description.to_owned() }
}

fn choices(decision: &Decision, opinion: Option<&Opinion>) -> Vec<QuestionOption> {
    let mut options = Vec::new();
    for choice in &decision.options {
        let by_executor = same(&choice.label, &decision.recommendation);
        let by_advisor = opinion.is_some_and(|opinion| same(&choice.label, &opinion.choice));
        let backing = match (by_executor, by_advisor) {
            (true, true) => "(both recommend it)",
            (true, false) => "(the executor recommends it)",
            (false, true) => "(the advisor recommends it)",
            (false, false) => "",
        };
        let description = format!("{} {backing}", choice.description.as_deref().unwrap_or_default());
        options.push(option(&choice.label, description.trim()));
    }
    options
}

/// What the advisor said, under its role and its model.
fn side(role: &str, model: Option<&str>, text: &str) -> String {
    match model {
        Some(model) => format!("{role} ({model}): {text}"),
        None => format!("{role}: {text}"),
    }
}

fn same(label: &str, other: &str) -> bool {
    label.trim().to_lowercase() == other.trim().to_lowercase()
}

/// What came in place of an opinion or a verdict. What is wrong with it is in the dilemma's `why`.
fn remark(reply: &Reply) -> Option<String> {
    match reply {
        Reply::Opinion(_) | Reply::Verdict(_) | Reply::Review(_) => None,
        Reply::Prose(text) | Reply::Proceed(text) => Some(text.clone()),
        Reply::Malformed { text, .. } if text.trim().is_empty() => Some("(no reply)".to_owned()),
        Reply::Malformed { text, .. } => Some(text.clone()),
        Reply::Failed(why) => Some(Consultation::failed(why)),
        Reply::Abandoned => Some(Consultation::ABANDONED.to_owned()),
    }
}

impl Dilemma {
    pub fn of(log: &Log, matter: &PendingChoice) -> Self {
        match matter {
            PendingChoice::Decision { decision, consultation, why } => {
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
            PendingChoice::RedTeam { proposal, action, advisor, reply, rebuttal, why } => Self::RedTeam {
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
        let mut paragraphs = Vec::new();
        match self {
            Self::Decision { decision, advisor, opinion, agree, remark, why } => {
                paragraphs.push(decision.question.clone());
                paragraphs.push(decision.context.clone().unwrap_or_default());
                paragraphs.push(format!("Executor: {}\n{}", decision.recommendation, decision.reason));
                let reply = match opinion {
                    Some(opinion) => Reply::Opinion(opinion.clone()).text(),
                    None => remark.clone(),
                };
                if let Some(reply) = reply {
                    paragraphs.push(side("Advisor", advisor.as_deref(), &reply));
                }
                paragraphs.push(match agree {
                    Some(true) => format!("They agree. {why}"),
                    Some(false) => format!("They disagree. {why}"),
                    None => why.clone(),
                });
            }
            Self::RedTeam { proposal, action, advisor, verdict, remark, rebuttal, why } => {
                paragraphs.push(match action {
                    Some(action) => format!("Held command: {action}"),
                    None => format!("Proposal: {proposal}"),
                });
                let reply = match verdict {
                    Some(verdict) => Reply::Verdict(verdict.clone()).text(),
                    None => remark.clone(),
                };
                if let Some(reply) = reply {
                    paragraphs.push(side("Red team", advisor.as_deref(), &reply));
                }
                if let Some(rebuttal) = rebuttal {
                    paragraphs.push(format!("Rebuttal: {rebuttal}"));
                }
                paragraphs.push(why.clone());
            }
        }
        let filled: Vec<&str> =
            paragraphs.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
        filled.join("\n\n")
    }
}
