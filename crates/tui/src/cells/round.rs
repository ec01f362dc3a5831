//! A check, the start of a round, and how the verification ended.

use counsel_api::format::{between, duration};
use counsel_api::{CheckRun, Round, SentBack, ToolPart, Verification};

use super::View;
use super::tool::tail;
use crate::layout::{Row, chop, hang, prefix, span};
use crate::theme::{ACCENT, BAD, BOLD, GOOD, MUTED, PLAIN, WARNING};

const OUTPUT_LINES: usize = 8;

pub fn rows(round: &Round, part: &ToolPart, view: View) -> Vec<Row> {
    match round {
        Round::Check(run) => check(run, part, view),
        Round::SentBack(SentBack { round, rounds, why, .. }) => {
            let said =
                [span(format!("Round {round} of {rounds}"), WARNING.bold()), span(format!(": {why}"), PLAIN)];
            hang(span("↻ ", WARNING), &said, view.prose())
        }
        Round::Result(verification) => result(verification, view),
    }
}

fn check(run: &CheckRun, part: &ToolPart, view: View) -> Vec<Row> {
    let mut said = vec![span("Check ", BOLD), span(&run.command, PLAIN)];
    if let Some(time) = part.state.time() {
        let took = between(time.start, time.end.unwrap_or(view.now));
        if took.as_secs() >= 3 {
            said.push(span(format!(" · {}", duration(took)), MUTED));
        }
    }
    let Some(status) = run.status else { return hang(span(view.spinner(), ACCENT), &said, view.width) };
    let (mark, style) = if status.passed() { ("✓ ", GOOD) } else { ("✗ ", BAD) };
    said.extend([span(" · ", MUTED), span(status.text(), style)]);
    let mut rows = hang(span(mark, style), &said, view.width);
    let output = part.view().printed().trim_end();
    if output.is_empty() || (status.passed() && !view.full) {
        return rows;
    }
    let inner = view.width.saturating_sub(4);
    let shown =
        if view.full { chop(&[span(output, MUTED)], inner) } else { tail(output, OUTPUT_LINES, inner) };
    rows.extend(prefix(shown, &span("  │ ", MUTED), &span("  │ ", MUTED)));
    rows
}

fn result(verification: &Verification, view: View) -> Vec<Row> {
    let (mark, style) = if verification.verified { ("✓ ", GOOD) } else { ("✗ ", BAD) };
    let headline = verification.headline();
    let (verdict, grounds) = headline.split_once(':').unwrap_or((&headline, ""));
    let said = [span(format!(" {verdict} "), style.bold().reversed()), span(grounds, PLAIN)];
    let mut rows = hang(span(mark, style), &said, view.prose());
    for detail in verification.details() {
        rows.extend(hang(span("  ! ", WARNING), &[span(detail, PLAIN)], view.prose()));
    }
    rows
}
