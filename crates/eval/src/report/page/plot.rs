//! The plot of cost against tasks solved. Places are percentages, so that it fits any width with the same type.

use std::io::{Result, Write};

use counsel_api::format::dollars;

use super::text::Text;
use crate::report::scores::{Report, Score};

/// The height of a label, and the most of the width that one takes on a phone.
const LABEL_HEIGHT: f64 = 6.5;
const LABEL_WIDTH: f64 = 40.0;
const LABEL_LETTERS: usize = 16;

pub fn write(page: &mut impl Write, report: &Report) -> Result<()> {
    let widest = round_up(report.setups.iter().map(cost_of_trial).fold(0.0, f64::max));
    let label = "The share solved against the mean cost of a trial. The table above has the same figures.";
    writeln!(page, r#"<figure><div class="plot"><svg role="img" aria-label="{label}">"#)?;
    for share in [0, 25, 50, 75, 100] {
        let y = 100 - share;
        writeln!(page, r#"<line class="rule" x2="100%" y1="{y}%" y2="{y}%"/>"#)?;
        writeln!(
            page,
            r#"<text class="tick" x="-10" y="{y}%" dy=".35em" text-anchor="end">{share}%</text>"#
        )?;
    }
    for x in [0.0, 50.0, 100.0] {
        let cost = dollars(widest * x / 100.0);
        writeln!(
            page,
            r#"<text class="tick" x="{x}%" y="100%" dy="1.8em" text-anchor="middle">{}</text>"#,
            Text(&cost)
        )?;
    }
    let mut labels = Vec::new();
    for (index, score) in report.setups.iter().enumerate() {
        let (x, y) = (100.0 * cost_of_trial(score) / widest, 100.0 - 100.0 * score.share());
        let [low, high] = score.interval.map(|share| 100.0 - 100.0 * share);
        let label_y = free_row(&labels, x, y);
        labels.push((x, label_y));
        let (anchor, dx) = if x > 100.0 - LABEL_WIDTH { ("end", -11) } else { ("start", 11) };
        let name: String = score.name.chars().take(LABEL_LETTERS).collect();
        writeln!(page, r#"<g class="c{}"><title>{}</title>"#, index % 6, Text(&score.cells().join(", ")))?;
        writeln!(page, r#"<line x1="{x:.2}%" x2="{x:.2}%" y1="{low:.2}%" y2="{high:.2}%"/>"#)?;
        writeln!(page, r#"<circle cx="{x:.2}%" cy="{y:.2}%" r="6"/>"#)?;
        write!(page, r#"<text x="{x:.2}%" y="{label_y:.2}%" dx="{dx}" dy=".35em" text-anchor="{anchor}">"#)?;
        writeln!(page, "{}</text></g>", Text(&name))?;
    }
    let caption = "Across: the mean cost of a trial. Up: the share solved, with its 95% interval.";
    writeln!(page, "</svg></div><figcaption>{caption}</figcaption></figure>")
}

fn cost_of_trial(score: &Score) -> f64 {
    score.cost / score.trials.max(1) as f64
}

/// The next amount whose half is round too.
fn round_up(cost: f64) -> f64 {
    let cost = cost.max(0.0002);
    let unit = 10f64.powf(cost.log10().floor());
    let factor = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0].into_iter().find(|factor| factor * unit >= cost);
    unit * factor.unwrap_or(10.0)
}

/// The height nearest to `y`, towards the middle, at which a label covers no earlier one.
fn free_row(labels: &[(f64, f64)], x: f64, mut y: f64) -> f64 {
    let step = if y > 50.0 { -1.0 } else { 1.0 };
    while labels.iter().any(|&(at, row)| (at - x).abs() < 2.0 * LABEL_WIDTH && (row - y).abs() < LABEL_HEIGHT)
    {
        y += step;
    }
    y
}
