//! A session's charges, each under the step or the consultation that it paid for.

use std::collections::BTreeMap;

use counsel_api::{Object, dollars};
use counsel_session::{Body, Charge, Log, Spend, Tokens, record};

use super::format::{FinalMetrics, Metrics};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    tokens: Tokens,
    spend: Spend,
    is_unpriced: bool,
}

impl Usage {
    fn add_charge(&mut self, charge: &Charge) {
        self.tokens += charge.tokens;
        self.spend += charge;
        self.is_unpriced |= charge.cost.is_none() && charge.tokens.total() > 0;
    }

    pub fn add(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.spend += other.spend;
        self.is_unpriced |= other.is_unpriced;
    }

    pub fn metrics(&self) -> Metrics {
        Metrics {
            prompt_tokens: self.tokens.prompt(),
            cached_tokens: self.tokens.cache_read,
            completion_tokens: self.tokens.output.saturating_add(self.tokens.reasoning),
            cost_usd: if self.is_unpriced { None } else { Some(dollars(self.spend.total)) },
        }
    }

    pub fn totals(&self) -> FinalMetrics {
        let metrics = self.metrics();
        let mut extra = Object::new();
        if self.spend.partial {
            extra.insert("partial".into(), true.into());
        }
        FinalMetrics {
            total_prompt_tokens: metrics.prompt_tokens,
            total_cached_tokens: metrics.cached_tokens,
            total_completion_tokens: metrics.completion_tokens,
            total_cost_usd: metrics.cost_usd,
            extra,
        }
    }
}

/// By the id of a message or a consultation, and the model. A title's charge has an empty id.
pub struct Ledger(BTreeMap<(String, String), Usage>);

impl Ledger {
    pub fn of(log: &Log) -> Self {
        let consultations = record::record(log);
        let mut ledger = BTreeMap::<_, Usage>::new();
        for (_, body) in log.own() {
            let Body::Charge(charge) = body else { continue };
            let consultation = consultations.iter().find(|it| Some(it.pos) == charge.consultation);
            let owner = match (consultation, charge.step.and_then(|step| log.step_start(step))) {
                (Some(consultation), _) => consultation.id,
                (None, Some(step)) => &step.message_id,
                (None, None) => "",
            };
            ledger.entry((owner.to_owned(), charge.model.to_string())).or_default().add_charge(charge);
        }
        Self(ledger)
    }

    pub fn take(&mut self, owner: &str, model: &str) -> Option<Usage> {
        self.0.remove(&(owner.to_owned(), model.to_owned()))
    }

    /// What nothing took, by model.
    pub fn rest(self) -> BTreeMap<String, Usage> {
        let mut rest = BTreeMap::<_, Usage>::new();
        for ((_, model), usage) in self.0 {
            rest.entry(model).or_default().add(usage);
        }
        rest
    }
}
