//! The status line: who works, who advises, and what it has cost.

use counsel_api::format::{counted, dollars, tokens};
use counsel_api::{Lineup, Mode, Session};

use crate::cells::{AUTO_EXECUTIONS, model_name};
use crate::layout::{Row, Span, indent, justify, span, width_of, wrap};
use crate::theme::{ACCENT, ADVISOR, BAD, GOOD, MUTED, PLAIN, WARNING};

pub struct Status<'a> {
    pub lineup: &'a Lineup,
    pub session: Option<&'a Session>,
    /// The tokens in the executor's context.
    pub context: u64,
    /// Permissions are granted without asking.
    pub auto: bool,
    /// How many background jobs are running.
    pub jobs: usize,
}

impl Status<'_> {
    /// One row if all fits, else one for the executor and one for the advisor. Nothing is ever left out.
    pub fn rows(&self, width: usize) -> Vec<Row> {
        let width = width.saturating_sub(2);
        let fits = |left: &[Span], right: &[Span]| width_of(left) + 3 + width_of(right) <= width;
        let left = joined([self.executor(), self.advisor()]);
        let right = joined([self.spend(), self.share()]);
        if fits(&left, &right) {
            return indent(vec![justify(left, right, width)], 2);
        }
        let mut rows = Vec::new();
        for (left, right) in [(self.executor(), self.spend()), (self.advisor(), self.share())] {
            if fits(&left, &right) {
                rows.push(justify(left, right, width));
                continue;
            }
            for side in [left, right].iter().filter(|side| !side.is_empty()) {
                rows.extend(wrap(side, width).into_iter().map(without_loose_dots));
            }
        }
        indent(rows, 2)
    }

    fn executor(&self) -> Vec<Span> {
        let Lineup { agent, model, variant, .. } = self.lineup;
        let variant = variant.as_ref().map(|variant| format!(" {variant}")).unwrap_or_default();
        joined([
            vec![span(agent, if agent == "plan" { WARNING } else { ACCENT })],
            vec![span(model_name(model), PLAIN), span(variant, MUTED)],
            if self.auto { vec![span("auto-approve", WARNING)] } else { Vec::new() },
            if self.lineup.verify.is_some() { vec![span("verify", GOOD)] } else { Vec::new() },
            if self.lineup.sandbox { vec![span("sandbox", MUTED)] } else { Vec::new() },
            if self.jobs > 0 { vec![span(counted(self.jobs, "job"), ACCENT)] } else { Vec::new() },
        ])
    }

    fn advisor(&self) -> Vec<Span> {
        let seat = match (&self.lineup.advisor, &self.lineup.consultant) {
            (Some(seat), _) => vec![
                span(format!("advisor {}", model_name(&seat.model)), ADVISOR),
                span(format!(" ({})", seat.transport.name()), MUTED),
            ],
            (None, Some(consultant)) => vec![span(format!("@advisor {}", model_name(consultant)), ADVISOR)],
            (None, None) => vec![span("no advisor", MUTED)],
        };
        let mode = match self.lineup.mode {
            Mode::Full => {
                span(format!("mode full {}/{AUTO_EXECUTIONS}", self.lineup.auto_executions), WARNING)
            }
            Mode::Lite => span("mode lite", MUTED),
            // Beside an advisor, "off" would read as if that were off.
            Mode::Off => return seat,
        };
        joined([seat, vec![mode]])
    }

    fn spend(&self) -> Vec<Span> {
        let context = match self.lineup.context_limit.filter(|&limit| limit > 0) {
            Some(limit) => {
                let percent = self.context.saturating_mul(100).div_ceil(limit);
                span(format!("{percent}% of {}", tokens(limit)), if percent >= 80 { WARNING } else { MUTED })
            }
            None => span(format!("{} tokens", tokens(self.context)), MUTED),
        };
        let spent = self.session.map(|session| session.cost).unwrap_or_default();
        let mut cost = vec![span(dollars(spent), PLAIN)];
        if self.session.is_some_and(|session| session.partial) {
            cost.push(span(" partial", WARNING));
        }
        joined([vec![context], cost])
    }

    fn share(&self) -> Vec<Span> {
        let spent = self.session.map(|session| session.advisor_cost).unwrap_or_default();
        match self.lineup.advisor.as_ref().and_then(|seat| seat.budget) {
            Some(budget) => {
                let style = if spent >= budget { BAD } else { MUTED };
                vec![span(format!("advice {} of {}", dollars(spent), dollars(budget)), style)]
            }
            None if spent > 0.0 => vec![span(format!("advice {}", dollars(spent)), MUTED)],
            None => Vec::new(),
        }
    }
}

/// A row that was broken at a separator needs none.
fn without_loose_dots(mut row: Row) -> Row {
    let is_dot = |span: &Span| span.content.trim() == "·";
    row.spans.pop_if(|last| is_dot(last));
    if row.spans.first().is_some_and(is_dot) {
        row.spans.remove(0);
    }
    row
}

fn joined(groups: impl IntoIterator<Item = Vec<Span>>) -> Vec<Span> {
    groups.into_iter().filter(|group| !group.is_empty()).collect::<Vec<_>>().join(&span(" · ", MUTED))
}

#[cfg(test)]
mod tests {
    use counsel_api::{AdvisorSeat, Transport};

    use super::*;
    use crate::layout::to_text;

    #[test]
    fn every_fact_shows_at_every_width() {
        let seat = AdvisorSeat {
            model: "anthropic/claude-opus-4-6".into(),
            transport: Transport::Native,
            why_not_native: None,
            encrypted: false,
            budget: Some(1.0),
        };
        let lineup = Lineup {
            agent: "build".into(),
            model: "anthropic/claude-sonnet-4-6".into(),
            variant: None,
            context_limit: Some(200_000),
            advisor: Some(seat),
            consultant: None,
            mode: Mode::Full,
            auto_executions: 3,
            sandbox: false,
            verify: None,
        };
        let session = Session { cost: 0.42, advisor_cost: 0.11, partial: true, ..Session::default() };
        let status =
            Status { lineup: &lineup, session: Some(&session), context: 24_000, auto: false, jobs: 0 };
        insta::assert_snapshot!([160, 80, 40].map(|width| to_text(&status.rows(width))).join("\n\n"));
    }
}
