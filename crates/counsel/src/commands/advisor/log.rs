//! `counsel advisor log`

use counsel_api::format::dollars;
use counsel_api::{Consultation, ConsultationStatus};

use super::NONE;
use crate::output;
use crate::table::Column::{Number, Prose, Text};
use crate::table::Table;

pub fn readable(record: &[Consultation], full: bool) -> String {
    if full && !record.is_empty() { whole(record) } else { table(record) }
}

fn table(record: &[Consultation]) -> String {
    let columns = [
        Text("Time"),
        Text("Kind"),
        Text("Trigger"),
        Text("Model"),
        Text("Result"),
        Number("Cost"),
        Prose("Advice"),
    ];
    Table::new(columns, record.iter().map(row)).or(NONE)
}

fn whole(record: &[Consultation]) -> String {
    let entry = |consultation: &Consultation| {
        let [facts @ .., advice] = row(consultation);
        let advice = advice.trim().replace('\n', "\n    ");
        format!("{}  {}\n    {advice}\n\n", facts.join("  "), consultation.session_id)
    };
    record.iter().map(entry).collect()
}

fn row(consultation: &Consultation) -> [String; 7] {
    let result = match (consultation.status, consultation.outcome.as_deref()) {
        (ConsultationStatus::Completed, Some(outcome)) => outcome,
        (status, _) => status.name(),
    };
    [
        output::moment(consultation.time),
        consultation.kind.name().into(),
        consultation.trigger.name().into(),
        consultation.model.clone(),
        result.into(),
        consultation.cost.map(dollars).unwrap_or("unknown".into()),
        consultation.text(),
    ]
}
