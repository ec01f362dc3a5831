//! `counsel eval report`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use counsel_eval::{Comparison, Data, Evidence, Findings, Report, Score, write_page};

use super::status_line;
use crate::error::{Error, Result};
use crate::output::Format;
use crate::style::Tone;
use crate::table::Column::{Number, Text};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// Also write a page with a plot, and every trial's diff and transcript
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Compare only these set-ups
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    setups: Vec<String>,
    /// Read the results of these Harbor jobs, in place of counsel's own
    #[arg(long, value_name = "JOB", num_args = 1..)]
    harbor: Vec<PathBuf>,
    /// Words to put above the report, such as what was tried
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: Args, data: &Data) -> Result {
    let all =
        if args.harbor.is_empty() { Evidence::from_data(data) } else { Evidence::from_harbor(&args.harbor) };
    let mut evidence = all?.only(&args.setups)?;
    evidence.label = args.label;
    args.format.print(&Report::new(&evidence), |_| readable(&evidence))?;
    match args.output {
        Some(file) => save_page(&evidence, &file),
        None => Ok(()),
    }
}

pub fn save_page(evidence: &Evidence, file: &Path) -> Result {
    let write = || -> io::Result<()> {
        let mut page = BufWriter::new(File::create(file)?);
        write_page(&mut page, &Report::new(evidence), evidence)?;
        page.flush()
    };
    write().map_err(|cause| {
        let message = format!("cannot write {}: {cause}", file.display());
        Error::new(message, "name a file in a writable folder with `counsel eval report -o FILE`")
    })?;
    status_line::print(Tone::Plain, &format!("\nThe page is in {}", file.display()));
    Ok(())
}

pub fn readable(evidence: &Evidence) -> String {
    let report = Report::new(evidence);
    let findings = Findings::new(&report, evidence);
    let mut paragraphs = vec![evidence.label.clone().unwrap_or_default(), findings.verdict];
    if report.tasks > 0 {
        let [name, price, solved, interval, cost] = Score::HEADINGS;
        let columns = [Text(name), Number(price), Number(solved), Number(interval), Number(cost)];
        paragraphs.push(Table::new(columns, report.setups.iter().map(Score::cells)).to_string());
        let [a, b, only_a, only_b, p] = Comparison::HEADINGS;
        let columns = [Text(a), Text(b), Number(only_a), Number(only_b), Text(p)];
        paragraphs.push(findings.choice.join("\n"));
        paragraphs.push(Table::new(columns, report.comparisons.iter().map(Comparison::cells)).or(""));
    }
    if let Some(recommendation) = &report.recommendation
        && let Some(config) = &recommendation.config
    {
        let config = serde_json::Value::from(config.clone());
        paragraphs.push(format!("This config selects {}:\n  {config}", recommendation.setup));
    }
    paragraphs.push(findings.notes.join("\n"));
    let filled: Vec<&str> =
        paragraphs.iter().map(|text| text.trim_end()).filter(|text| !text.is_empty()).collect();
    filled.join("\n\n")
}
