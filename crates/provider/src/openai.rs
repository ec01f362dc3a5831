//! What Chat Completions and Responses have in common.

use counsel_session::Tokens;
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::Value;

use crate::{Cache, Pass, Usage};

/// Usage, under either protocol's names. Some gateways send both.
#[derive(Deserialize)]
pub(crate) struct Account {
    prompt_tokens: Option<u64>,
    input_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<Details>,
    input_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
    output_tokens_details: Option<Details>,
    prompt_cache_hit_tokens: Option<u64>,
    #[serde(default)]
    cost: Value,
    /// xAI's, in ten-billionths of a dollar.
    cost_in_usd_ticks: Option<i64>,
    /// OpenRouter's `cost` is then its own fee, and the model's vendor bills the rest.
    is_byok: Option<bool>,
    #[serde(default)]
    cost_details: Value,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

impl Account {
    /// `None` if it counts nothing, as when a server fills the field with zeros.
    pub fn usage(&self, cache: Cache, tier: Option<&str>, complete: bool) -> Option<Usage> {
        let tokens = self.tokens(cache);
        let pass =
            Pass { tier: tier.filter(|tier| *tier != "auto").map(str::to_owned), ..Pass::executor(tokens) };
        (tokens.total() > 0).then(|| Usage { passes: vec![pass], cost: self.cost(), complete })
    }

    fn tokens(&self, cache: Cache) -> Tokens {
        let prompt = self.prompt_tokens.or(self.input_tokens).unwrap_or(0);
        let completion = self.completion_tokens.or(self.output_tokens).unwrap_or(0);
        let read = self.prompt_tokens_details.or(self.input_tokens_details).unwrap_or_default();
        let wrote = self.completion_tokens_details.or(self.output_tokens_details).unwrap_or_default();
        let cache_read = read.cached_tokens.or(self.prompt_cache_hit_tokens).unwrap_or(0);
        let cache_write = read.cache_write_tokens.unwrap_or(0);
        // Gemini and xAI count thinking in the total only.
        let unlisted = self.total_tokens.unwrap_or(0).saturating_sub(prompt).saturating_sub(completion);
        let listed = if unlisted > 0 { 0 } else { wrote.reasoning_tokens.unwrap_or(0).min(completion) };
        Tokens {
            input: prompt.saturating_sub(cache_read).saturating_sub(cache_write),
            output: completion - listed,
            reasoning: unlisted + listed,
            cache_read,
            ..cache.written(cache_write)
        }
    }

    fn cost(&self) -> Option<Decimal> {
        if let Some(ticks) = self.cost_in_usd_ticks.filter(|ticks| *ticks >= 0) {
            return Some(Decimal::new(ticks, 10).normalize());
        }
        let dollars =
            |value: &Value| value.as_f64().filter(|it| *it >= 0.0)?.to_string().parse::<Decimal>().ok();
        let own = dollars(&self.cost)?;
        match self.is_byok {
            Some(true) => own.checked_add(dollars(self.cost_details.get("upstream_inference_cost")?)?),
            _ => Some(own),
        }
    }
}
