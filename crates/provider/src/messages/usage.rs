//! Anthropic's account of tokens.

use counsel_session::Tokens;
use serde::Deserialize;

use crate::{Cache, Pass, PassKind, Usage};

/// The usage of a response, or of one of its iterations.
#[derive(Default, Deserialize)]
pub(super) struct Account {
    r#type: Option<String>,
    model: Option<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<Writes>,
    inference_geo: Option<String>,
    iterations: Option<Vec<Account>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Writes {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Account {
    /// Each field of a later report replaces the earlier one.
    pub fn updated(self, later: Self) -> Self {
        Self {
            input_tokens: later.input_tokens.or(self.input_tokens),
            output_tokens: later.output_tokens.or(self.output_tokens),
            cache_read_input_tokens: later.cache_read_input_tokens.or(self.cache_read_input_tokens),
            cache_creation_input_tokens: later
                .cache_creation_input_tokens
                .or(self.cache_creation_input_tokens),
            cache_creation: later.cache_creation.or(self.cache_creation),
            inference_geo: later.inference_geo.or(self.inference_geo),
            iterations: later.iterations.or(self.iterations),
            ..later
        }
    }

    pub fn has_output(&self) -> bool {
        self.output_tokens.is_some()
    }

    /// The top level is the sum of the executor's passes, so it counts only when they are not listed.
    pub fn usage(&self, cache: Cache, complete: bool) -> Usage {
        let us_only = self.inference_geo.as_deref() == Some("us");
        let mut passes: Vec<_> = self.iterations.iter().flatten().map(|it| it.pass(cache, us_only)).collect();
        if !passes.iter().any(|pass| pass.kind == PassKind::Executor) {
            passes.push(Pass { us_only, ..Pass::executor(self.tokens(cache)) });
        }
        Usage { passes, cost: None, complete }
    }

    fn pass(&self, cache: Cache, us_only: bool) -> Pass {
        let kind = match self.r#type.as_deref() {
            Some("message" | "fallback_message") | None => PassKind::Executor,
            Some("advisor_message") => PassKind::Advisor,
            Some(_) => PassKind::Other,
        };
        Pass { kind, model: self.model.clone(), tokens: self.tokens(cache), us_only, tier: None }
    }

    fn tokens(&self, cache: Cache) -> Tokens {
        let writes = self.cache_creation.unwrap_or_default();
        let short = writes.ephemeral_5m_input_tokens.unwrap_or(0);
        let long = writes.ephemeral_1h_input_tokens.unwrap_or(0);
        let rest = self.cache_creation_input_tokens.unwrap_or(0).saturating_sub(short).saturating_sub(long);
        let mut tokens = Tokens {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            reasoning: 0,
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            cache_write: short,
            cache_write_1h: long,
        };
        tokens += cache.written(rest);
        tokens
    }
}
