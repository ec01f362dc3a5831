//! Holds every attempt to the limits, and turns its usage into charges.

use std::sync::Arc;

use counsel_advisor::limits::Budget;
use counsel_api::Notice;
use counsel_config::Config;
use counsel_provider::Usage;
use counsel_session::{Body, Charge, Pos, Role};
use rust_decimal::Decimal;
use tokio_util::sync::CancellationToken;

use super::charges::Pricing;
use super::order::{Break, Order};
use crate::error::{Abort, Result};
use crate::lineup::Guidance;
use crate::sessions::{Family, Journal};

#[derive(Clone)]
pub struct Meter {
    /// It takes the charges.
    pub journal: Arc<Journal>,
    pub family: Arc<Family>,
    pub config: Arc<Config>,
    /// US dollars of advice for the root session and all its subagents.
    pub budget: Option<Decimal>,
    pub native_advisor: Option<Guidance>,
}

impl Meter {
    /// The budget, if there is one, with what has been spent of it.
    pub fn budget(&self) -> Result<Option<Budget>> {
        let Some(limit) = self.budget else { return Ok(None) };
        let root = self.journal.storage.lineage(self.journal.id())?.pop();
        Ok(Some(Budget::new(limit, &root.map(|root| root.family_spend).unwrap_or_default())))
    }

    /// Whether an attempt may be sent now.
    pub fn check(&self, order: &Order<'_>) -> std::result::Result<(), Break> {
        if let Some(cap) = self.family.reached_cap() {
            return Err(Abort::Capped(cap).into());
        }
        self.family.caps.check_priced(&self.config, &order.target.model.reference).map_err(Abort::from)?;
        if order.role == Role::Advisor
            && let Some(budget) = self.budget().map_err(Abort::from)?
        {
            budget.check(order.estimate()).map_err(Break::OverBudget)?;
        }
        Ok(())
    }

    /// As [`Self::check`], for an attempt that is sent next. The log then says what a crash costs in advice,
    /// also for a budget that is set later.
    pub(super) fn admit(&self, order: &Order<'_>) -> std::result::Result<(), Break> {
        self.check(order)?;
        let estimate = match order.role {
            Role::Advisor => order.estimate(),
            Role::Executor if self.budget.is_some() => self.pricing(order).native_estimate(),
            _ => None,
        };
        if let Some(estimate) = estimate {
            self.journal.append(Body::Estimate(estimate)).map_err(Abort::from)?;
        }
        Ok(())
    }

    /// The entries for an attempt. Says once what makes the cost partial, unless the user's cancel did.
    pub(super) fn bill(
        &self,
        order: &Order<'_>,
        usage: Option<&Usage>,
        consulted: &[Pos],
        cancel: &CancellationToken,
    ) -> Vec<Body> {
        let mut entries = Vec::new();
        for charge in self.pricing(order).charges(usage, consulted) {
            if charge.is_partial() && !cancel.is_cancelled() {
                self.family.root.notify_once(Notice::warning(why_partial(&charge)));
            }
            self.family.count(&charge);
            entries.push(Body::Charge(charge));
        }
        entries
    }

    fn pricing<'a>(&'a self, order: &'a Order<'a>) -> Pricing<'a> {
        Pricing { config: &self.config, order, native_advisor: self.native_advisor.as_ref() }
    }
}

fn why_partial(charge: &Charge) -> String {
    let model = &charge.model;
    if charge.lost {
        return format!("The provider did not report all that {model} used, so the cost is partial.");
    }
    format!(
        "No price is known for {model}, so the cost is partial. Set provider.{}.models.{}.cost.",
        model.provider, model.id
    )
}
