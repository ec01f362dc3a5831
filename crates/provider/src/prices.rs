//! What a model costs, by the length of the prompt, the tier of service and the time.

use counsel_session::Price;
use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::{Date, Weekday, date};
use jiff::tz::Offset;
use rust_decimal::Decimal;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prices {
    pub base: Price,
    /// The price of a pass whose prompt has more than this many tokens, in rising order.
    pub tiers: Vec<(u64, Price)>,
    /// The prices in other tiers of service, by the name that a request or response gives.
    pub by_service: IndexMap<String, Prices>,
    pub doubled: Option<Doubled>,
}

/// When a vendor charges twice what the catalogue lists. Times are in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubled {
    /// On weekdays, from the first hour of each pair until the second.
    AtPeak(&'static [(i8, i8)]),
    From(Date),
}

impl Prices {
    pub fn at(&self, prompt_tokens: u64, tier: Option<&str>, time: Timestamp) -> Price {
        let prices = tier.and_then(|tier| self.by_service.get(tier)).unwrap_or(self);
        let by_length = prices.tiers.iter().rfind(|(above, _)| prompt_tokens > *above);
        let price = by_length.map_or(prices.base, |(_, price)| *price);
        if self.doubled.is_some_and(|doubled| doubled.holds_at(time)) {
            scaled(price, Decimal::TWO)
        } else {
            price
        }
    }
}

impl Doubled {
    /// What the catalogue's format cannot say. `listed` is its price for the model.
    pub(crate) fn of(provider: &str, model: &str, listed: &Price) -> Option<Self> {
        // A later catalogue lists the higher price itself.
        let is_introductory = listed.input == Decimal::new(75, 2);
        match (provider, model) {
            ("deepseek", _) => Some(Self::AtPeak(&[(1, 4), (6, 10)])),
            ("google" | "google-vertex", "gemini-3.6-flash" | "gemini-3.7-flash" | "gemini-3.8-flash")
                if is_introductory =>
            {
                Some(Self::From(date(2027, 1, 1)))
            }
            _ => None,
        }
    }

    fn holds_at(self, time: Timestamp) -> bool {
        let time = Offset::UTC.to_datetime(time);
        match self {
            Self::From(first_day) => time.date() >= first_day,
            Self::AtPeak(hours) => {
                let is_weekend = matches!(time.weekday(), Weekday::Saturday | Weekday::Sunday);
                !is_weekend && hours.iter().any(|(from, until)| (*from..*until).contains(&time.hour()))
            }
        }
    }
}

pub(crate) fn scaled(mut price: Price, factor: Decimal) -> Price {
    let Price { input, output, cache_read, cache_write, cache_write_1h } = &mut price;
    for rate in [input, output, cache_read, cache_write, cache_write_1h] {
        *rate = rate.saturating_mul(factor);
    }
    price
}
