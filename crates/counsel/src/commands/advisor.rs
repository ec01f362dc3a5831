//! `counsel advisor`

use counsel_api::{Consultation, ConsultationStatus};
use counsel_tui::text::dollars;

use crate::context::Context;
use crate::error::Result;
use crate::output::{self, Format};
use crate::table::Column::{Number, Prose, Text};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the project's consultations, oldest first
    Log {
        #[command(flatten)]
        scope: Scope,
        /// Print each piece of advice whole
        #[arg(long)]
        full: bool,
    },
    /// Show the mode for decisions and where it is set, or set it in the project's config
    Mode {
        /// `off`: the executor decides. `lite`: you do, with both views. `full`: sure facts are acted on
        #[arg(value_parser = ["off", "lite", "full"], ignore_case = true)]
        mode: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Scope {
    /// Only this session, with its subagents
    #[arg(short, long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    format: Format,
}

const NONE: &str = "No consultations.";

pub fn run(command: Command, context: &Context) -> Result {
    let workspace = context.workspace()?;
    match command {
        Command::Log { scope, full } => {
            let record = workspace.consultations(scope.session.as_deref())?;
            scope.format.print(&record, |record| {
                if full && !record.is_empty() { whole(record) } else { table(record) }
            })
        }
        Command::Mode { mode } => {
            output::print(&workspace.auto_advisor(&mode.unwrap_or_default().to_lowercase())?)
        }
    }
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
        consultation.cost.map_or("unknown".into(), dollars),
        consultation.text(),
    ]
}
