//! Consultations: while they run, and as the cards that they leave.

use counsel_api::format::{between, consultation_name, dollars, duration, reveal, without_stakes};
use counsel_api::{
    Citation, Consultation, ConsultationStatus, Decision, Dilemma, Opinion, Review, Ruling, Severity,
    Subject, Transport, Trigger, Verdict,
};
use ratatui::style::Style;

use super::{View, model_name};
use crate::layout::{Row, Span, beside, hang, indent, paragraph, prefix, span, truncate, wrap};
use crate::markdown;
use crate::theme::{ACCENT, ADVISOR, BAD, BOLD, GOOD, MUTED, PLAIN, WARNING};

/// How many a session may have.
pub const AUTO_EXECUTIONS: u32 = 10;

const LOOKUPS_SHOWN: usize = 4;

/// Below this the two views of a decision stand one above the other.
const NARROWEST_PAIR: usize = 64;

#[derive(Clone, Debug)]
pub struct Consulting {
    pub consultation: Consultation,
    /// The advice that has streamed so far.
    pub draft: String,
}

impl Consulting {
    pub fn rows(&self, view: View) -> Vec<Row> {
        let Consultation { subject, trigger, model, time, .. } = &self.consultation;
        let width = view.prose();
        let waiting = format!(" · {} · {}", model_name(model), duration(between(*time, view.now)));
        let heading = vec![
            span(view.spinner(), ADVISOR),
            span(title(subject, *trigger), ADVISOR.bold()),
            span(waiting, MUTED),
        ];
        let mut rows = vec![truncate(heading, width)];
        if let Some(asked) = asked(subject, *trigger) {
            rows.push(truncate(vec![span(asked, MUTED.italic())], width));
        }
        let looked_up = &self.consultation.looked_up;
        for lookup in &looked_up[looked_up.len().saturating_sub(LOOKUPS_SHOWN)..] {
            rows.push(truncate(vec![span(format!("→ {lookup}"), MUTED)], width));
        }
        let mut draft = markdown::render(&self.draft, width);
        rows.extend(draft.split_off(draft.len().saturating_sub(8)));
        barred(rows)
    }
}

/// All that is known about one consultation, or about one dilemma that the user must settle.
#[derive(Clone, Debug)]
pub struct Card {
    subject: Subject,
    trigger: Trigger,
    advisor: Option<String>,
    /// Its transport, time and cost.
    facts: Vec<String>,
    prose: Option<String>,
    opinion: Option<Opinion>,
    verdict: Option<Verdict>,
    review: Option<Review>,
    /// What came in place of a usable reply.
    remark: Option<(String, Style)>,
    /// The shell line that the gate holds.
    held: Option<String>,
    pub rebuttal: Option<String>,
    /// Why the user is asked.
    why: Option<String>,
    auto_execution: Option<u32>,
}

impl Card {
    /// Without `billed` the cost is left for later: a native one is known only when the response ends.
    pub fn of(consultation: &Consultation, billed: bool) -> Self {
        let readable = consultation.status == ConsultationStatus::Completed && !consultation.encrypted;
        let mut facts = Vec::new();
        if consultation.transport == Transport::Native {
            facts.push("native".to_owned());
        }
        if let Some(took @ 100..) = consultation.duration {
            facts.push(duration(between(0, took)));
        }
        if billed {
            facts.push(consultation.cost.map(dollars).unwrap_or_else(|| "cost unknown".into()));
        }
        let remark_style = if consultation.encrypted { MUTED } else { WARNING };
        Self {
            subject: consultation.subject.clone(),
            trigger: consultation.trigger,
            advisor: Some(consultation.model.clone()),
            facts,
            prose: if readable { consultation.advice.clone() } else { None },
            opinion: consultation.opinion.clone(),
            verdict: consultation.verdict.clone(),
            review: consultation.review.clone(),
            remark: if readable { None } else { Some((consultation.text(), remark_style)) },
            held: None,
            rebuttal: None,
            why: None,
            auto_execution: consultation.auto_execution,
        }
    }

    /// `consulted` is the card of the consultation that led here, which knows what it cost.
    pub fn asking(dilemma: Dilemma, consulted: Option<Self>) -> Self {
        let card = |subject, advisor, remark: Option<String>, why| Self {
            subject,
            trigger: Trigger::Executor,
            advisor,
            facts: consulted.map(|card| card.facts).unwrap_or_default(),
            prose: None,
            opinion: None,
            verdict: None,
            review: None,
            remark: remark.map(|remark| (remark, WARNING)),
            held: None,
            rebuttal: None,
            why: Some(why),
            auto_execution: None,
        };
        match dilemma {
            Dilemma::Decision { decision, advisor, opinion, remark, why, .. } => {
                Self { opinion, ..card(Subject::Decision(decision), advisor, remark, why) }
            }
            Dilemma::RedTeam { proposal, action, advisor, verdict, remark, rebuttal, why } => Self {
                verdict,
                held: action,
                rebuttal,
                ..card(Subject::RedTeam { proposal }, advisor, remark, why)
            },
        }
    }

    /// Whether it is a red team that a rebuttal or a question will follow.
    pub fn is_contested(&self) -> bool {
        matches!(self.subject, Subject::RedTeam { .. })
            && self.verdict.as_ref().is_none_or(|verdict| verdict.ruling == Ruling::Fails)
    }

    pub fn rows(&self, view: View) -> Vec<Row> {
        let width = view.prose();
        let mut heading = vec![span(title(&self.subject, self.trigger), ADVISOR.bold())];
        if let Some(model) = &self.advisor {
            heading.push(span(format!(" · {}", model_name(model)), MUTED));
        }
        for fact in &self.facts {
            heading.push(span(format!(" · {fact}"), MUTED));
        }
        let sections = match &self.subject {
            _ if let Some(review) = &self.review => vec![objections(review, width)],
            // Its last message follows as the answer.
            Subject::Takeover { .. } => vec![self.remark(width)],
            Subject::Decision(decision) => self.decision(decision, width),
            Subject::RedTeam { proposal } => self.red_team(proposal, width),
            subject => {
                let question =
                    asked(subject, self.trigger).map(|asked| paragraph(asked, MUTED.italic(), width));
                let prose = self.prose.as_ref().map(|prose| markdown::render(prose, width));
                vec![question.unwrap_or_default(), prose.unwrap_or_default(), self.remark(width)]
            }
        };
        let sections: Vec<_> = sections.into_iter().filter(|section| !section.is_empty()).collect();
        barred([wrap(&heading, width), sections.join(&Row::default())].concat())
    }

    fn remark(&self, width: usize) -> Vec<Row> {
        match &self.remark {
            Some((remark, style)) => paragraph(remark, *style, width),
            None => Vec::new(),
        }
    }

    fn decision(&self, decision: &Decision, width: usize) -> Vec<Vec<Row>> {
        let mut question = paragraph(&decision.question, BOLD, width);
        if let Some(context) = &decision.context {
            question.extend(paragraph(context, MUTED, width));
        }
        let paired = width >= NARROWEST_PAIR;
        let column = if paired { (width - 3) / 2 } else { width };
        let executor = [
            vec![Row::from(span("Executor", ACCENT))],
            paragraph(&decision.recommendation, BOLD, column),
            markdown::render(&decision.reason, column),
        ]
        .concat();
        let advisor = self.advisors_view(column);
        let views = if paired {
            beside(executor, advisor, column)
        } else {
            [executor, advisor].join(&Row::default())
        };
        vec![question, views, self.conclusion(decision, width)]
    }

    fn advisors_view(&self, width: usize) -> Vec<Row> {
        let name = span("Advisor", ADVISOR);
        let Some(opinion) = &self.opinion else {
            let mut rows = vec![Row::from(name)];
            rows.extend(self.remark(width));
            if self.remark.is_none() {
                rows.push(Row::from(span("Not consulted.", MUTED)));
            }
            return rows;
        };
        let sure = usize::from(opinion.confidence.min(10));
        let heading = [
            name,
            span(format!(" · {} ", opinion.kind.name().to_lowercase()), MUTED),
            span("■".repeat(sure), ADVISOR),
            span("□".repeat(10 - sure), MUTED),
            span(format!(" {}/10", opinion.confidence), PLAIN),
        ];
        let mut rows = wrap(&heading, width);
        rows.extend(paragraph(&opinion.choice, BOLD, width));
        rows.extend(markdown::render(&opinion.reasoning, width));
        rows.extend(opinion.evidence.iter().flat_map(|cited| citation(cited, width)));
        rows
    }

    fn conclusion(&self, decision: &Decision, width: usize) -> Vec<Row> {
        let mut said: Vec<Span> = Vec::new();
        if let Some(opinion) = &self.opinion {
            let agree = opinion.choice.trim().to_lowercase() == decision.recommendation.trim().to_lowercase();
            said.push(if agree {
                span("= They agree. ", GOOD.bold())
            } else {
                span("≠ They disagree. ", WARNING.bold())
            });
        }
        if let Some(why) = &self.why {
            said.push(span(why, MUTED));
        }
        if let (Some(count), Some(opinion)) = (self.auto_execution, &self.opinion) {
            said.push(span(format!("\n» Auto-executed ({count}/{AUTO_EXECUTIONS}): "), ADVISOR.bold()));
            said.push(span(&opinion.choice, BOLD));
            if opinion.evidence.is_empty() {
                said.push(span(" · no citations", WARNING));
            }
        }
        if said.is_empty() { Vec::new() } else { wrap(&said, width) }
    }

    fn red_team(&self, proposal: &str, width: usize) -> Vec<Vec<Row>> {
        let subject = match &self.held {
            Some(line) => hang(span("Held: ", MUTED), &[span(reveal(line), BOLD)], width),
            None => paragraph(without_stakes(proposal, self.trigger), MUTED.italic(), width),
        };
        let speech = |name: &str, text: &str| match markdown::render(text, width) {
            rows if rows.is_empty() => rows,
            rows => [vec![Row::from(span(name, BOLD))], rows].concat(),
        };
        let mut sections = vec![subject];
        match &self.verdict {
            Some(verdict) => {
                sections.push(attacks(verdict, width));
                sections.push(speech("Strongest defense", &verdict.defense));
            }
            None => sections.push(self.remark(width)),
        }
        if let Some(rebuttal) = &self.rebuttal {
            sections.push(speech("Rebuttal", rebuttal));
        }
        if let Some(why) = &self.why {
            sections.push(paragraph(why, MUTED, width));
        }
        sections
    }
}

fn attacks(verdict: &Verdict, width: usize) -> Vec<Row> {
    let style = match verdict.ruling {
        Ruling::Holds => GOOD,
        Ruling::HoldsWithCaveats => WARNING,
        Ruling::Fails => BAD,
    };
    let mut rows = vec![Row::from(span(format!(" {} ", verdict.ruling.name()), style.bold().reversed()))];
    for (rank, attack) in (1..).zip(&verdict.attacks) {
        let style = match attack.severity {
            Severity::Critical => BAD.bold(),
            Severity::High => BAD,
            Severity::Medium => WARNING,
            Severity::Low => MUTED,
        };
        let mut said = vec![span(&attack.claim, PLAIN)];
        if let Some(evidence) = &attack.evidence {
            said.push(span(format!("\n{}", evidence.trim()), MUTED));
        }
        rows.extend(hang(span(format!("{rank}. {:<9}", attack.severity.name()), style), &said, width));
    }
    rows
}

fn objections(review: &Review, width: usize) -> Vec<Row> {
    let style = if review.approved { GOOD } else { BAD };
    let said = [
        span(format!(" {} ", review.outcome()), style.bold().reversed()),
        span(format!(" {}", review.summary), PLAIN),
    ];
    let mut rows = wrap(&said, width);
    for closure in &review.closed {
        rows.push(truncate(
            vec![span(format!("{} is {}", closure.id, closure.closed_as.name()), GOOD)],
            width,
        ));
    }
    for objection in &review.objections {
        let label =
            span(format!("{}: ", objection.label()), if objection.id.is_some() { BAD.bold() } else { MUTED });
        rows.extend(wrap(&[label, span(&objection.claim, PLAIN)], width));
        for cited in &objection.evidence {
            rows.extend(indent(citation(cited, width.saturating_sub(2)), 2));
        }
    }
    rows
}

fn citation(cited: &Citation, width: usize) -> Vec<Row> {
    let (mark, check) = if cited.verified {
        (span("✓ ", GOOD), span(" quote checked", MUTED))
    } else {
        (span("✗ ", BAD), span(" quote not found", BAD))
    };
    let quote = paragraph(&format!("“{}”", cited.quote.trim()), MUTED.italic(), width.saturating_sub(2));
    [hang(mark, &[span(&cited.path, PLAIN), check], width), indent(quote, 2)].concat()
}

fn title(subject: &Subject, trigger: Trigger) -> &'static str {
    match (subject, trigger) {
        (Subject::Guidance { .. }, Trigger::Plan) => "Advisor, before the first edit",
        (Subject::Guidance { .. }, Trigger::Stuck) => "Advisor, on commands that keep failing",
        (Subject::Guidance { .. }, Trigger::Done) => "Advisor, reviewing the changes",
        _ => consultation_name(subject),
    }
}

/// What the advisor was asked, unless the user has just typed it or it is counsel's own question at a checkpoint.
fn asked(subject: &Subject, trigger: Trigger) -> Option<&str> {
    match subject {
        Subject::Guidance { question } if trigger == Trigger::Executor => question.as_deref(),
        Subject::Decision(decision) => Some(&decision.question),
        Subject::RedTeam { proposal } => Some(without_stakes(proposal, trigger)),
        _ => None,
    }
}

fn barred(rows: Vec<Row>) -> Vec<Row> {
    let bar = span("▌ ", ADVISOR);
    prefix(rows, &bar, &bar)
}
