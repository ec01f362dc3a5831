//! A report as one page, which holds no script and fetches nothing.

mod plot;
mod text;
mod trial;

use std::io::{Result, Write};

use self::text::{Excerpt, Text};
use super::evidence::Evidence;
use super::findings::Findings;
use super::scores::{Comparison, Report, Score};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Which set-up pays? · counsel eval</title>"#;

pub fn write_page(page: &mut impl Write, report: &Report, evidence: &Evidence) -> Result<()> {
    writeln!(page, "{HEAD}\n<style>\n{}</style>\n<main>", include_str!("page.css"))?;
    let findings = Findings::new(report, evidence);
    writeln!(page, "<h1>Which set-up pays?</h1>")?;
    if let Some(label) = &evidence.label {
        writeln!(page, r#"<p class="open">{}</p>"#, Text(label))?;
    }
    writeln!(page, r#"<p class="verdict">{}</p>"#, Text(&findings.verdict))?;
    writeln!(page, "<p>{}</p>", Text(&findings.choice.join(" ")))?;
    if report.tasks > 0 {
        table(page, "Scores", Score::HEADINGS, report.setups.iter().map(Score::cells))?;
        plot::write(page, report)?;
    }
    setups(page, report, evidence)?;
    if report.tasks > 0 && !report.comparisons.is_empty() {
        let about =
            "A set-up wins a task that it solved more often than the other. p is from McNemar's exact test.";
        writeln!(page, r#"<h2>Head to head</h2><p class="quiet">{about}</p>"#)?;
        table(page, "Comparisons", Comparison::HEADINGS, report.comparisons.iter().map(Comparison::cells))?;
    }
    if !findings.notes.is_empty() {
        writeln!(page, "<h2>Limits</h2><ul>")?;
        for note in &findings.notes {
            writeln!(page, "<li>{}</li>", Text(note))?;
        }
        writeln!(page, "</ul>")?;
    }
    grid(page, evidence)?;
    trials(page, evidence)?;
    writeln!(
        page,
        r#"</main><footer class="quiet">Made with counsel {}</footer></html>"#,
        env!("CARGO_PKG_VERSION")
    )
}

/// A table that is wider than the window scrolls, and so must take the keyboard's focus.
fn open_table<'a>(
    page: &mut impl Write,
    label: &str,
    headings: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    write!(page, r#"<div class="table" role="region" tabindex="0" aria-label="{label}"><table><thead><tr>"#)?;
    for heading in headings {
        write!(page, r#"<th scope="col">{}</th>"#, Text(heading))?;
    }
    writeln!(page, "</tr></thead><tbody>")
}

fn table(
    page: &mut impl Write,
    label: &str,
    headings: [&str; 5],
    rows: impl Iterator<Item = [String; 5]>,
) -> Result<()> {
    open_table(page, label, headings)?;
    for [name, cells @ ..] in rows {
        write!(page, r#"<tr><th scope="row">{}</th>"#, Text(&name))?;
        for cell in cells {
            write!(page, "<td>{}</td>", Text(&cell))?;
        }
        writeln!(page, "</tr>")?;
    }
    writeln!(page, "</tbody></table></div>")
}

fn setups(page: &mut impl Write, report: &Report, evidence: &Evidence) -> Result<()> {
    writeln!(page, "<h2>Set-ups</h2><dl>")?;
    for setup in &evidence.setups {
        writeln!(page, "<dt>{}</dt><dd>{}</dd>", Text(&setup.name), Text(&setup.models.join(" with ")))?;
    }
    writeln!(page, "</dl>")?;
    if let Some(recommendation) = &report.recommendation
        && let Some(config) = &recommendation.config
    {
        let (name, config) = (Text(&recommendation.setup), serde_json::to_string_pretty(config)?);
        writeln!(page, "<p>This config selects {name}:</p><pre>{}</pre>", Text(&config))?;
    }
    Ok(())
}

fn grid(page: &mut impl Write, evidence: &Evidence) -> Result<()> {
    writeln!(page, r#"<h2 id="grid">Tasks</h2>"#)?;
    let names = evidence.setups.iter().map(|setup| setup.name.as_str());
    open_table(page, "Tasks by set-up", ["Task"].into_iter().chain(names))?;
    for (task, row) in evidence.tasks.iter().zip(evidence.grid()) {
        let title: String = task.title().chars().take(80).collect();
        write!(page, r#"<tr><th scope="row" class="task">{}</th>"#, Text(&title))?;
        for cell in row {
            write!(page, "<td>")?;
            for (number, attempt) in cell.into_iter().enumerate() {
                let (class, word) = trial::outcome(attempt);
                let id = trial_id(attempt.task, attempt.setup, number);
                write!(page, r##"<a class="cell {class}" href="#{id}">{word}</a>"##)?;
            }
            write!(page, "</td>")?;
        }
        writeln!(page, "</tr>")?;
    }
    writeln!(page, "</tbody></table></div>")
}

fn trials(page: &mut impl Write, evidence: &Evidence) -> Result<()> {
    let advice = "No grader stops every cheat, so read the changes of the trials that you rely on.";
    writeln!(page, r#"<h2>Trials</h2><p class="quiet">{advice}</p>"#)?;
    for (task, row) in evidence.tasks.iter().zip(evidence.grid()) {
        if row.iter().all(Vec::is_empty) {
            continue;
        }
        writeln!(
            page,
            r#"<h3>{}</h3><p class="said quiet">{}</p>"#,
            Text(&task.name),
            Excerpt(&task.statement)
        )?;
        for (setup, cell) in evidence.setups.iter().zip(row) {
            for (number, attempt) in cell.into_iter().enumerate() {
                trial::write(page, &trial_id(attempt.task, attempt.setup, number), &setup.name, attempt)?;
            }
        }
    }
    Ok(())
}

fn trial_id(task: usize, setup: usize, number: usize) -> String {
    format!("trial-{task}-{setup}-{number}")
}
