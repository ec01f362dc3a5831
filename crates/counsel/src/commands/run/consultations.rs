//! What a run tells on standard error about the advisor: that it is thinking, for how long, and what it said.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use counsel_advisor::decision::MOST_AUTO_EXECUTIONS;
use counsel_api::format::{between, dollars, duration};
use counsel_api::{Consultation, ConsultationKind, ConsultationStatus, Ruling, Subject, Trigger};

use super::console::Console;
use crate::style::{IS_SCREEN, Tone, paint};

/// How often a log, where no line can be redrawn, says that a consultation is still running.
const REMINDER: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Consultations {
    running: Vec<Running>,
    /// The ids of those whose end is told. Their parts go on changing until the cost is known.
    ended: HashSet<String>,
    /// The ids of those whose auto-execution is told.
    executed: HashSet<String>,
}

struct Running {
    part: String,
    model: String,
    /// Its words belong on standard error, and not in the answer that follows it.
    is_guidance: bool,
    is_takeover: bool,
    streamed: bool,
    began: Instant,
    last_told: Instant,
}

impl Consultations {
    pub fn any_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn update(&mut self, part: &str, consultation: &Consultation, prefix: &str, console: &mut Console) {
        let tell = |console: &mut Console, tone, text: &str| {
            console.report(&format!("{prefix}{}\n", paint(tone, &format!("◆ {text}"))));
        };
        if consultation.status == ConsultationStatus::Running {
            if self.running.iter().all(|running| running.part != part) {
                self.begin(part, consultation);
                tell(console, Tone::Advisor, &opening(consultation));
            }
            return;
        }
        if self.ended.insert(consultation.id.clone()) {
            let streamed = self.running.extract_if(.., |running| running.part == part).any(|it| it.streamed);
            if !streamed && let Some(words) = words(consultation) {
                console.quote(Tone::Plain, words.trim());
            }
            let (tone, text) = closing(consultation);
            tell(console, tone, &text);
        }
        if let Some((headline, reasons)) = auto_execution(consultation)
            && self.executed.insert(consultation.id.clone())
        {
            tell(console, Tone::Advisor, &headline);
            console.quote(Tone::Plain, reasons.trim());
            console.end_line();
        }
    }

    fn begin(&mut self, part: &str, consultation: &Consultation) {
        let now = Instant::now();
        self.running.push(Running {
            part: part.to_owned(),
            model: consultation.model.clone(),
            is_guidance: consultation.kind == ConsultationKind::Guidance,
            is_takeover: consultation.kind == ConsultationKind::Takeover,
            streamed: false,
            began: now,
            last_told: now,
        });
    }

    /// Shows more of the advice that is being written.
    pub fn add(&mut self, part: &str, delta: &str, console: &mut Console) {
        if let Some(running) = self.running.iter_mut().find(|it| it.part == part && it.is_guidance) {
            running.streamed = true;
            running.last_told = Instant::now();
            console.quote(Tone::Plain, delta);
        }
    }

    /// Says how long the oldest consultation has been running.
    pub fn tick(&mut self, console: &mut Console) {
        let Some(running) = self.running.first_mut() else { return };
        let doing = if running.is_takeover { "working" } else { "thinking" };
        let text = format!("◆ {} has been {doing} for {}", running.model, duration(running.began.elapsed()));
        if *IS_SCREEN {
            console.status(&text);
        } else if running.last_told.elapsed() >= REMINDER {
            running.last_told = Instant::now();
            console.report(&paint(Tone::Quiet, &format!("{text}\n")));
        }
    }
}

fn opening(consultation: &Consultation) -> String {
    let purpose = match (consultation.kind, consultation.trigger) {
        (ConsultationKind::Guidance, Trigger::Executor) => {
            format!("for guidance ({})", consultation.transport.name())
        }
        (ConsultationKind::Guidance, checkpoint) => format!("at the checkpoint `{}`", checkpoint.name()),
        (ConsultationKind::Decision, _) => "on a decision".into(),
        (ConsultationKind::Manual, _) => "on your question".into(),
        (ConsultationKind::RedTeam, Trigger::Gate) => "as a red team, before a risky command".into(),
        (ConsultationKind::RedTeam, _) => "as a red team".into(),
        (ConsultationKind::Review, _) => "to review the work".into(),
        (ConsultationKind::Takeover, _) => return format!("{} takes over the work", consultation.model),
    };
    format!("consulting {} {purpose}", consultation.model)
}

/// What the advisor said, unless standard output is about to show it.
fn words(consultation: &Consultation) -> Option<&str> {
    let passed = consultation.verdict.as_ref().is_some_and(|verdict| verdict.ruling != Ruling::Fails);
    let shown = matches!(consultation.kind, ConsultationKind::Guidance | ConsultationKind::Review)
        || passed && consultation.trigger != Trigger::User;
    if shown { consultation.advice.as_deref() } else { None }
}

fn closing(consultation: &Consultation) -> (Tone, String) {
    let mut figures = Vec::new();
    if let Some(millis) = consultation.duration {
        figures.push(duration(between(0, millis)));
    }
    if let Some(cost) = consultation.cost {
        figures.push(dollars(cost));
    }
    let figures = figures.join(", ");
    let model = &consultation.model;
    match consultation.status {
        // The turn ends with the cause.
        ConsultationStatus::Failed if consultation.kind == ConsultationKind::Manual => {
            (Tone::Doubt, format!("{model} did not answer"))
        }
        ConsultationStatus::Failed | ConsultationStatus::Abandoned => {
            (Tone::Doubt, format!("{model}: {}", consultation.text()))
        }
        ConsultationStatus::Malformed => {
            let why = consultation.error.as_deref().unwrap_or_default();
            (Tone::Doubt, format!("{model} gave a malformed reply ({figures}): {why}"))
        }
        _ if consultation.encrypted => {
            (Tone::Advisor, format!("{model} answered ({figures}). {}", Consultation::ENCRYPTED))
        }
        _ => {
            let did = match (&consultation.verdict, &consultation.review) {
                (Some(verdict), _) => format!("ruled {}", verdict.ruling.name()),
                (_, Some(review)) => review.outcome().to_owned(),
                _ if consultation.kind == ConsultationKind::Takeover => "has finished".to_owned(),
                _ => "answered".to_owned(),
            };
            (Tone::Advisor, format!("{model} {did} ({figures})"))
        }
    }
}

/// The line that announces it, and the reasons below that.
fn auto_execution(consultation: &Consultation) -> Option<(String, String)> {
    let count = consultation.auto_execution?;
    let (Subject::Decision(decision), Some(opinion)) = (&consultation.subject, &consultation.opinion) else {
        return None;
    };
    let mut headline = format!("auto-executed {count}/{MOST_AUTO_EXECUTIONS}: {}", opinion.choice);
    if opinion.evidence.is_empty() {
        headline += " (no citations)";
    }
    let advice = consultation.advice.as_deref().unwrap_or_default();
    let reasons = format!("{}\nExecutor: {}\nAdvisor: {advice}", decision.question, decision.recommendation);
    Some((headline, reasons))
}
