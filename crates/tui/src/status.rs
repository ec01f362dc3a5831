//! The status line: who works, who advises, and what it has cost.

use counsel_api::format::{dollars, tokens};
use counsel_api::{Lineup, Mode, Session};

use crate::cells::{AUTO_EXECUTIONS, model_name};
use crate::layout::{Row, Span, indent, justify, span, width_of, wrap};
use crate::theme::{ACCENT, ADVISOR, BAD, MUTED, PLAIN, WARNING};

pub struct Status<'a> {
    pub lineup: &'a Lineup,
    pub session: Option<&'a Session>,
    /// The tokens in the executor's context.
    pub context: u64,
    /// Permissions are granted without asking.
    pub auto: bool,
}

impl Status<'_> {
    /// One row if all fits, else one for the executor and one for the advisor. Nothing is ever left out.
    pub fn rows(&self, width: usize) -> Vec<Row> {
        let width = width.saturating_sub(2);
        let (executor, spend, advisor, share) = (self.executor(), self.spend(), self.advisor(), self.share());
        let fits = |left: &[Span], right: &[Span]| width_of(left) + 3 + width_of(right) <= width;
        let (left, right) =
            (joined([executor.clone(), advisor.clone()]), joined([spend.clone(), share.clone()]));
        let pairs =
            if fits(&left, &right) { vec![(left, right)] } else { vec![(executor, spend), (advisor, share)] };
        let rows = pairs.into_iter().flat_map(|(left, right)| match fits(&left, &right) {
            _ if left.is_empty() && right.is_empty() => Vec::new(),
            true => vec![justify(left, right, width)],
            false => [left, right]
                .iter()
                .filter(|side| !side.is_empty())
                .flat_map(|side| wrap(side, width))
                .map(without_loose_dots)
                .collect(),
        });
        indent(rows.collect(), 2)
    }

    fn executor(&self) -> Vec<Span> {
        let Lineup { agent, model, variant, .. } = self.lineup;
        let variant = variant.as_ref().map(|variant| format!(" {variant}")).unwrap_or_default();
        joined([
            vec![span(agent, if agent == "plan" { WARNING } else { ACCENT })],
            vec![span(model_name(model), PLAIN), span(variant, MUTED)],
            self.auto.then(|| span("auto-approve", WARNING)).into_iter().collect(),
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
            mode => span(format!("mode {}", mode.name()), MUTED),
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
        let mut cost = vec![span(dollars(self.session.map_or(0.0, |session| session.cost)), PLAIN)];
        cost.extend(self.session.is_some_and(|session| session.partial).then(|| span(" partial", WARNING)));
        joined([vec![context], cost])
    }

    fn share(&self) -> Vec<Span> {
        let spent = self.session.map_or(0.0, |session| session.advisor_cost);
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
    row.spans.drain(..usize::from(row.spans.first().is_some_and(is_dot)));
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
        };
        let session = Session { cost: 0.42, advisor_cost: 0.11, partial: true, ..Session::default() };
        let status = Status { lineup: &lineup, session: Some(&session), context: 24_000, auto: false };
        insta::assert_snapshot!([160, 80, 40].map(|width| to_text(&status.rows(width))).join("\n\n"));
    }
}
