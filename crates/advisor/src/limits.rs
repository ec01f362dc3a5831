//! The limits on advice: uses in a turn, and dollars in a session.

use counsel_session::{Body, Log, Spend, Subject, Trigger};
use rust_decimal::Decimal;

/// A transcript is not cut below this many tokens to fit a budget.
const LEAST_USEFUL_TOKENS: u64 = 12_000;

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
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub limit: Decimal,
    pub spent: Decimal,
}

impl Budget {
    /// A request whose usage was lost counts at its estimate.
    pub fn new(limit: Decimal, spend: &Spend) -> Self {
        Self { limit, spent: spend.advisor.saturating_add(spend.advisor_unreported) }
    }

    pub fn is_spent(&self) -> bool {
        self.spent >= self.limit
    }

    /// The size to which a request of `whole` tokens must be cut, if it must and is then still worth sending.
    /// `estimate` is the most that a request of a given size can cost.
    pub fn cut_to_fit(&self, whole: u64, mut estimate: impl FnMut(u64) -> Option<Decimal>) -> Option<u64> {
        let mut tokens = whole;
        while self.check(estimate(tokens)).is_err() {
            tokens = tokens / 4 * 3;
            if tokens < LEAST_USEFUL_TOKENS {
                return None;
            }
        }
        if tokens < whole { Some(tokens) } else { None }
    }

    /// `estimate` is the most that one request can cost, if its model has a price.
    pub fn check(&self, estimate: Option<Decimal>) -> Result<(), OverLimit> {
        let estimate = estimate.ok_or(OverLimit::Unpriced)?;
        if self.spent.saturating_add(estimate) <= self.limit {
            return Ok(());
        }
        let shown = |dollars: Decimal| dollars.round_dp(4).normalize();
        Err(OverLimit::Budget {
            budget: shown(self.limit),
            spent: shown(self.spent),
            estimate: shown(estimate),
        })
    }
}
