//! Tokens, prices and what they add up to, in exact decimals.

use std::ops::AddAssign;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::{ModelRef, Pos, is_default};

/// Token counts that do not overlap: `input` leaves out cached tokens, and `output` leaves out `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cache_read: u64,
    /// Written to a cache that lasts five minutes.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write_1h: u64,
}

impl Tokens {
    /// Everything that the model read.
    pub fn prompt(&self) -> u64 {
        [self.cache_read, self.cache_write, self.cache_write_1h]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output).saturating_add(self.reasoning)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_write_1h = self.cache_write_1h.saturating_add(other.cache_write_1h);
    }
}

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub input: Decimal,
    pub output: Decimal,
    pub cache_read: Decimal,
    pub cache_write: Decimal,
    pub cache_write_1h: Decimal,
}

impl Price {
    pub fn of(&self, tokens: &Tokens) -> Decimal {
        let items = [
            (self.input, tokens.input),
            (self.output, tokens.output),
            (self.output, tokens.reasoning),
            (self.cache_read, tokens.cache_read),
            (self.cache_write, tokens.cache_write),
            (self.cache_write_1h, tokens.cache_write_1h),
        ];
        let millionths = items
            .into_iter()
            .fold(Decimal::ZERO, |sum, (rate, count)| sum.saturating_add(rate.saturating_mul(count.into())));
        (millionths / Decimal::from(1_000_000)).normalize()
    }
}

/// What a model was paid to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Executor,
    Advisor,
    Compaction,
    Title,
}

/// One pass of one model. Spend is the sum of these entries and of nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub role: Role,
    pub model: ModelRef,
    pub tokens: Tokens,
    /// The rates used. Absent when the model has none, or when the provider or an import stated the cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    /// Absent when unknown.
    pub cost: Option<Decimal>,
    /// The provider may have billed more than it reported, as when a stream is cut.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: bool,
    /// With `lost`, the most that the request can have cost. Limits count this; the cost that is shown does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Decimal>,
    /// The step whose response reported it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Pos>,
    /// The native advisor call or the start of the consultation that it paid for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consultation: Option<Pos>,
}

impl Charge {
    pub fn new(role: Role, model: ModelRef, tokens: Tokens, price: Option<Price>) -> Self {
        let cost = price.map(|price| price.of(&tokens));
        Self { role, model, tokens, price, cost, lost: false, estimate: None, step: None, consultation: None }
    }

    /// Stands for a request whose usage never came.
    pub fn lost(role: Role, model: ModelRef) -> Self {
        Self { lost: true, ..Self::new(role, model, Tokens::default(), None) }
    }

    /// What a limit counts for it.
    pub fn at_most(&self) -> Decimal {
        self.cost.unwrap_or_default().max(self.estimate.unwrap_or_default())
    }

    pub fn is_partial(&self) -> bool {
        self.lost || self.cost.is_none()
    }
}

/// A sum of charges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spend {
    pub total: Decimal,
    /// The part of `total` that went to advisors.
    pub advisor: Decimal,
    /// What advisors may have billed beyond that, for requests whose usage was lost.
    #[serde(skip_serializing_if = "is_default")]
    pub advisor_unreported: Decimal,
    /// The tokens of every model but the advisors.
    pub tokens: Tokens,
    /// A price was unknown or usage was lost, so the true total may be higher.
    pub partial: bool,
}

impl AddAssign<&Charge> for Spend {
    fn add_assign(&mut self, charge: &Charge) {
        let total = charge.cost.unwrap_or_default();
        let partial = charge.is_partial();
        let mut added = Self { total, partial, ..Self::default() };
        if charge.role == Role::Advisor {
            added.advisor = total;
            added.advisor_unreported = charge.at_most().saturating_sub(total);
        } else {
            added.tokens = charge.tokens;
        }
        *self += added;
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.total = self.total.saturating_add(other.total);
        self.advisor = self.advisor.saturating_add(other.advisor);
        self.advisor_unreported = self.advisor_unreported.saturating_add(other.advisor_unreported);
        self.tokens += other.tokens;
        self.partial |= other.partial;
    }
}

impl<'a> FromIterator<&'a Charge> for Spend {
    fn from_iter<I: IntoIterator<Item = &'a Charge>>(charges: I) -> Self {
        let mut spend = Self::default();
        for charge in charges {
            spend += charge;
        }
        spend
    }
}
