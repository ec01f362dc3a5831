//! The usage that the provider served.

use crate::models::{price, wire_id};

/// One pass of one model: an entry of Anthropic's `usage.iterations`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pass {
    /// The native advisor's id, or `None` for the model of the request.
    pub advisor: Option<String>,
    /// Leaves out cached tokens.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Pass {
    pub fn own(input: u64, output: u64) -> Self {
        Self { input, output, ..Self::default() }
    }

    pub fn advisor(model: &str, input: u64, output: u64) -> Self {
        Self { advisor: Some(wire_id(model).to_owned()), ..Self::own(input, output) }
    }

    pub fn cached(self, cache_read: u64, cache_write: u64) -> Self {
        Self { cache_read, cache_write, ..self }
    }

    /// The sum of the passes of the request's own model.
    pub(crate) fn total(passes: &[Self]) -> Self {
        let own = || passes.iter().filter(|pass| pass.advisor.is_none());
        let sum = |count: fn(&Self) -> u64| own().map(count).sum();
        Self::own(sum(|pass| pass.input), sum(|pass| pass.output))
            .cached(sum(|pass| pass.cache_read), sum(|pass| pass.cache_write))
    }
}

/// What one response costs, whether or not its usage ever reached the client.
#[derive(Clone, Debug)]
pub struct Bill {
    /// The id of the request's model.
    pub model: String,
    pub passes: Vec<Pass>,
}

impl Bill {
    /// The price of the uncached tokens. Every model must be one of this crate's constants.
    pub fn dollars(&self) -> f64 {
        let millionths = self.passes.iter().map(|pass| {
            let model = pass.advisor.as_ref().unwrap_or(&self.model);
            let (input, output) = price(model).unwrap_or_else(|| panic!("{model} has no price here"));
            pass.input * u64::from(input) + pass.output * u64::from(output)
        });
        millionths.sum::<u64>() as f64 / 1e6
    }
}
