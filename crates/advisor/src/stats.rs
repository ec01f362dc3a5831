//! Whether advice earns its price, as far as the record can tell.

use std::collections::BTreeMap;

use counsel_session::record::{Consultation, Heard};
use counsel_session::{Reply, Spend, Subject};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Serialize, Serializer};

use crate::decision::chosen;

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    #[serde(serialize_with = "number")]
    pub total_cost: Decimal,
    #[serde(serialize_with = "number")]
    pub advisor_cost: Decimal,
    /// From 0 to 1; absent when nothing was spent.
    pub advisor_share: Option<f64>,
    pub partial: bool,
    pub all: Attempts,
    pub by_kind: BTreeMap<&'static str, Attempts>,
    pub decisions: Decisions,
    /// The number of red-team reviews with each verdict.
    pub verdicts: BTreeMap<&'static str, u32>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Attempts {
    pub attempted: u32,
    pub answered: u32,
    pub malformed: u32,
    pub failed: u32,
    pub abandoned: u32,
    #[serde(serialize_with = "number")]
    pub cost: Decimal,
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decisions {
    /// Those with a valid opinion.
    pub opinions: u32,
    /// The advisor chose another option than the executor.
    pub disagreed: u32,
    pub auto_executed: u32,
    pub by_confidence: BTreeMap<u8, AtConfidence>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AtConfidence {
    pub opinions: u32,
    /// The user's answer named one of the options.
    pub user_chose: u32,
    pub user_sided_with_advisor: u32,
}

fn number<S: Serializer>(dollars: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
    dollars.to_f64().serialize(serializer)
}

impl Stats {
    /// `spend` is that of all the sessions looked at, those without a consultation included.
    pub fn new(spend: Spend) -> Self {
        Self {
            total_cost: spend.total,
            advisor_cost: spend.advisor,
            advisor_share: spend.advisor.checked_div(spend.total).and_then(|share| share.to_f64()),
            partial: spend.partial,
            ..Self::default()
        }
    }

    pub fn add(&mut self, consultation: &Consultation<'_>) {
        self.all.add(consultation);
        self.by_kind.entry(consultation.subject.kind()).or_default().add(consultation);
        self.decisions.add(consultation);
        if let Some(Heard::Portable(Reply::Verdict(verdict))) = consultation.reply {
            *self.verdicts.entry(verdict.ruling.name()).or_default() += 1;
        }
    }
}

impl Attempts {
    fn add(&mut self, consultation: &Consultation<'_>) {
        self.attempted += 1;
        self.cost = self.cost.saturating_add(consultation.spend.total);
        match consultation.status() {
            Some("completed") => self.answered += 1,
            Some("malformed") => self.malformed += 1,
            Some("failed") => self.failed += 1,
            Some(_) => self.abandoned += 1,
            None => {}
        }
    }
}

impl Decisions {
    fn add(&mut self, consultation: &Consultation<'_>) {
        let Subject::Decision(decision) = consultation.subject else { return };
        let Some(Heard::Portable(Reply::Opinion(opinion))) = consultation.reply else { return };
        self.opinions += 1;
        self.disagreed += u32::from(opinion.choice != decision.recommendation);
        self.auto_executed += u32::from(consultation.auto_executed.is_some());
        let level = self.by_confidence.entry(opinion.confidence).or_default();
        level.opinions += 1;
        if let Some(choice) = consultation.answer.and_then(|answer| chosen(decision, answer)) {
            level.user_chose += 1;
            level.user_sided_with_advisor += u32::from(choice == opinion.choice);
        }
    }
}
