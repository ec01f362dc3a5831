//! The limits on advice: uses in a turn, and dollars in a session.

use counsel_session::{Body, Log, Price, Subject, Tokens, Trigger};
use rust_decimal::Decimal;

/// Why a consultation is not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OverLimit {
    #[error("the advisor's limit for one turn (`maxUses`: {0}) is used up")]
    Uses(u32),
    #[error(
        "the advisor's budget of ${budget} would be passed: ${spent} is spent, and this consultation could \
         cost ${estimate}"
    )]
    Budget { budget: Decimal, spent: Decimal, estimate: Decimal },
    #[error("the advisor has no price, so its budget cannot be kept")]
    Unpriced,
}

/// Checkpoints do not count, and a call that failed does.
pub fn check_uses(log: &Log, max_uses: u32) -> Result<(), OverLimit> {
    let uses = log.turn().filter(|(_, body)| {
        matches!(body, Body::ConsultStart(start)
            if start.trigger == Trigger::Executor && matches!(start.subject, Subject::Guidance { .. }))
    });
    if uses.count() < max_uses as usize { Ok(()) } else { Err(OverLimit::Uses(max_uses)) }
}

/// What a root session and its subagents may spend on advice, and have spent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Purse {
    pub budget: Option<Decimal>,
    pub spent: Decimal,
}

impl Purse {
    pub fn is_empty(&self) -> bool {
        self.budget.is_some_and(|budget| self.spent >= budget)
    }

    /// Assumes the worst of one request: no cache hit, and a reply of full length.
    pub fn check(&self, price: Option<Price>, most: &Tokens) -> Result<(), OverLimit> {
        let Some(budget) = self.budget else { return Ok(()) };
        let estimate = price.ok_or(OverLimit::Unpriced)?.of(most);
        if self.spent.saturating_add(estimate) <= budget {
            return Ok(());
        }
        let shown = |dollars: Decimal| dollars.round_dp(4).normalize();
        Err(OverLimit::Budget { budget: shown(budget), spent: shown(self.spent), estimate: shown(estimate) })
    }
}
