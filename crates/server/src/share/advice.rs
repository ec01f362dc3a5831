//! A consultation as a card.

use counsel_api::format::{between, consultation_name, dollars, duration, gist, without_stakes};
use counsel_api::{Consultation, ConsultationStatus, Decision, Opinion, Ruling, Subject, Trigger, Verdict};

use super::html::Html;

pub fn write(html: &mut Html, consultation: &Consultation, rebuttal: &str) {
    html.element("section", "advice", |html| {
        html.element("header", "", |html| heading(html, consultation));
        match &consultation.subject {
            Subject::Decision(decision) => return both_sides(html, decision, consultation),
            Subject::RedTeam { proposal } => {
                _ = html.leaf("pre", "asked", without_stakes(proposal, consultation.trigger))
            }
            // The prompt above holds the user's own question.
            _ => _ = html.leaf("p", "asked", consultation.executors_question().unwrap_or_default()),
        }
        reply(html, consultation);
        if !rebuttal.is_empty() {
            html.leaf("h4", "", "The executor's rebuttal").markdown(rebuttal);
        }
        if let Some(answer) = &consultation.answer {
            html.leaf("p", "outcome", &format!("The user chose: {answer}"));
        }
    });
}

/// What came of it in a few words, with the class of their badge. Plain advice has no such result.
pub fn result(consultation: &Consultation) -> Option<(&'static str, String)> {
    if let Some(Verdict { ruling, .. }) = consultation.verdict {
        return Some((badge(ruling), format!("Red team: {}", ruling.name())));
    }
    if let Some(review) = &consultation.review {
        return Some(("badge decided", format!("Review: {}", review.outcome())));
    }
    let Subject::Decision(decision) = &consultation.subject else { return None };
    let choice = match (&consultation.answer, &consultation.opinion) {
        (Some(answer), _) => answer,
        (None, Some(opinion)) if consultation.auto_execution.is_some() => &opinion.choice,
        _ => return Some(("badge warn", format!("Undecided: {}", gist(&decision.question, 40)))),
    };
    Some(("badge decided", format!("Decided: {}", gist(choice, 40))))
}

fn badge(ruling: Ruling) -> &'static str {
    match ruling {
        Ruling::Holds => "badge good",
        Ruling::HoldsWithCaveats => "badge warn",
        Ruling::Fails => "badge bad",
    }
}

fn heading(html: &mut Html, consultation: &Consultation) {
    let occasion = match consultation.trigger {
        Trigger::Executor | Trigger::Verify => String::new(),
        Trigger::User => "asked by the user".to_owned(),
        Trigger::Gate => "before a risky command".to_owned(),
        checkpoint => format!("{} checkpoint", checkpoint.name()),
    };
    html.leaf("b", "", consultation_name(&consultation.subject));
    if let Some(Verdict { ruling, .. }) = consultation.verdict {
        html.leaf("span", badge(ruling), ruling.name());
    }
    if let Some(review) = &consultation.review {
        html.leaf("span", if review.approved { "badge good" } else { "badge bad" }, review.outcome());
    }
    if consultation.status != ConsultationStatus::Completed {
        html.leaf("span", "badge warn", consultation.status.name());
    }
    html.facts([
        occasion,
        consultation.model.clone(),
        consultation.duration.map(|millis| duration(between(0, millis))).unwrap_or_default(),
        consultation.cost.map(dollars).unwrap_or_else(|| "cost unknown".to_owned()),
    ]);
}

fn reply(html: &mut Html, consultation: &Consultation) {
    match (&consultation.opinion, &consultation.verdict) {
        (Some(opinion), _) => advisors_side(html, opinion),
        (_, Some(verdict)) => attacks(html, verdict),
        _ if consultation.encrypted => {
            html.leaf("p", "quiet", "The advice is encrypted: only the provider can read it.");
        }
        _ if consultation.status == ConsultationStatus::Malformed => {
            html.leaf("pre", "verbatim", consultation.advice.as_deref().unwrap_or_default());
            html.leaf("p", "quiet", consultation.error.as_deref().unwrap_or_default());
        }
        _ => _ = html.markdown(&consultation.text()),
    }
}

fn both_sides(html: &mut Html, decision: &Decision, consultation: &Consultation) {
    html.leaf("p", "question", &decision.question);
    html.leaf("p", "quiet", decision.context.as_deref().unwrap_or_default());
    html.element("ul", "", |html| {
        for option in &decision.options {
            html.element("li", "", |html| {
                html.leaf("b", "", &option.label);
                html.leaf("span", "quiet", option.description.as_deref().unwrap_or_default());
            });
        }
    });
    html.element("div", "sides", |html| {
        html.element("div", "", |html| {
            html.leaf("h4", "", "Executor")
                .leaf("b", "", &decision.recommendation)
                .markdown(&decision.reason);
        });
        html.element("div", "", |html| reply(html.leaf("h4", "", "Advisor"), consultation));
    });
    let outcome = match (&consultation.answer, consultation.auto_execution, &consultation.outcome) {
        (Some(answer), ..) => format!("The user chose: {answer}"),
        (_, Some(_), _) if consultation.is_uncited_auto_execution() => {
            "The advisor's choice was carried out without asking the user, on no citations.".to_owned()
        }
        (_, Some(_), _) => "The advisor's choice was carried out without asking the user.".to_owned(),
        (.., Some(_)) => "Left to the user.".to_owned(),
        _ => String::new(),
    };
    html.leaf("p", "outcome", &outcome);
}

fn advisors_side(html: &mut Html, opinion: &Opinion) {
    html.leaf("b", "", &opinion.choice);
    html.facts([opinion.kind.name().to_lowercase(), format!("confidence {}/10", opinion.confidence)]);
    html.markdown(&opinion.reasoning);
    for citation in &opinion.evidence {
        html.element("p", "evidence", |html| {
            let (class, check) = if citation.verified { ("good", "checked") } else { ("bad", "not found") };
            html.leaf("span", "quiet", &citation.path).leaf("code", "", &citation.quote);
            html.leaf("span", &format!("badge {class}"), check);
        });
    }
}

fn attacks(html: &mut Html, verdict: &Verdict) {
    for attack in &verdict.attacks {
        html.element("div", "attack", |html| {
            let severity = attack.severity.name();
            html.leaf("span", &format!("badge {severity}"), severity).element("div", "", |html| {
                html.markdown(&attack.claim).leaf(
                    "p",
                    "quiet",
                    attack.evidence.as_deref().unwrap_or_default(),
                );
            });
        });
    }
    html.leaf("h4", "", "Strongest defense").markdown(&verdict.defense);
}
