//! One provider or model as models.dev describes it. Config describes them in the same words.

use counsel_session::{ModelRef, Price};
use indexmap::IndexMap;
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::Value;

use crate::claude::Claude;
use crate::{Capabilities, Doubled, Limits, Model, Options, Prices, merge};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct ProviderEntry {
    pub name: Option<String>,
    /// The variables that may hold its key.
    pub env: Vec<String>,
    pub npm: Option<String>,
    /// The base URL.
    pub api: Option<String>,
    /// counsel's addition: the model to use when none is named.
    pub default: Option<String>,
    /// counsel's addition: a server that the user runs, which needs no key and may be slow to start.
    pub local: bool,
}

/// A model's own protocol or base URL, in place of its provider's.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Route {
    pub npm: Option<String>,
    pub api: Option<String>,
    /// `completions` or `responses`, for a package that speaks both.
    pub shape: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModelEntry {
    /// The id on the wire, where it is not the entry's key.
    id: Option<String>,
    name: Option<String>,
    family: Option<String>,
    release_date: Option<String>,
    status: Option<String>,
    attachment: Option<bool>,
    reasoning: Option<bool>,
    temperature: Option<bool>,
    tool_call: Option<bool>,
    modalities: Modalities,
    reasoning_options: Vec<ReasoningOption>,
    interleaved: Value,
    limit: Limit,
    cost: Option<Cost>,
    options: Options,
    variants: IndexMap<String, Options>,
    pub headers: IndexMap<String, String>,
    pub provider: Route,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Modalities {
    input: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize)]
struct ReasoningOption {
    r#type: String,
    #[serde(default)]
    values: Vec<Value>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Limit {
    context: Option<f64>,
    input: Option<f64>,
    output: Option<f64>,
}

/// US dollars per million tokens.
#[derive(Clone, Debug, Deserialize)]
struct Cost {
    input: Option<Decimal>,
    output: Option<Decimal>,
    cache_read: Option<Decimal>,
    cache_write: Option<Decimal>,
    #[serde(default)]
    tiers: Vec<Cost>,
    tier: Option<Tier>,
    context_over_200k: Option<Box<Cost>>,
    /// counsel's addition: the cost in each tier of service that has one of its own.
    #[serde(default)]
    by_service: IndexMap<String, Cost>,
    /// counsel's addition: the user gave this cost, so it holds at all times.
    #[serde(default)]
    fixed: bool,
}

#[derive(Clone, Debug, Deserialize)]
struct Tier {
    size: Option<u64>,
}

impl ModelEntry {
    pub fn read(entry: Options) -> serde_json::Result<Self> {
        serde_json::from_value(entry.into())
    }

    /// An empty entry gives a model that is unpriced, has unknown limits, and takes text and tools.
    pub fn model(&self, reference: ModelRef) -> Model {
        let wire_id = self.id.clone().unwrap_or_else(|| reference.id.clone());
        let is_claude = Claude::parse(&wire_id).is_some();
        let takes =
            |kind: &str| self.modalities.input.as_ref().map(|kinds| kinds.iter().any(|it| it == kind));
        let tokens = |count: Option<f64>| count.filter(|count| *count >= 1.0).map(|count| count as u64);
        let Limit { context, input, output } = self.limit;
        // `reasoning_details` goes back whenever it came, and cannot be made up.
        let reasoning_field =
            self.interleaved["field"].as_str().filter(|field| *field != "reasoning_details");
        let mut prices = self.cost.as_ref().and_then(|cost| cost.prices(is_claude));
        if let Some(prices) = &mut prices
            && self.cost.as_ref().is_some_and(|cost| !cost.fixed)
        {
            prices.doubled = Doubled::of(&reference.provider, &wire_id, &prices.base);
        }
        Model {
            name: self.name.clone().unwrap_or_else(|| reference.id.clone()),
            family: self.family.clone(),
            release_date: self.release_date.clone(),
            status: self.status.clone(),
            limits: Limits {
                context: tokens(context),
                input: tokens(input.filter(|input| context.is_none_or(|context| *input < context))),
                output: tokens(output),
            },
            prices,
            capabilities: Capabilities {
                images: takes("image").or(self.attachment).unwrap_or(is_claude),
                pdf: takes("pdf").unwrap_or(is_claude),
                reasoning: self.reasoning.unwrap_or(is_claude),
                temperature: self.temperature.unwrap_or(true),
                tools: self.tool_call.unwrap_or(true),
            },
            variants: self.variants(&reference.provider, is_claude),
            options: self.options.clone(),
            reasoning_field: reasoning_field.map(str::to_owned),
            reference,
            wire_id,
        }
    }

    /// One for each level of effort, then those of the config.
    fn variants(&self, provider: &str, is_claude: bool) -> IndexMap<String, Options> {
        let option = |kind: &str| self.reasoning_options.iter().find(|option| option.r#type == kind);
        let mut levels = match option("effort") {
            Some(effort) => effort.values.iter().filter_map(Value::as_str).collect(),
            None if is_claude && self.reasoning != Some(false) => vec!["low", "medium", "high", "max"],
            None if option("budget_tokens").is_some() => vec!["low", "medium", "high"],
            None if self.reasoning == Some(true) && self.family.is_none() => vec!["low", "medium", "high"],
            None => Vec::new(),
        };
        // Other vendors each have a switch of their own, which the encoders do not know.
        if option("toggle").is_some()
            && (is_claude || matches!(provider, "deepseek" | "openrouter" | "google" | "google-vertex"))
        {
            levels.insert(0, "none");
        }
        let variant =
            |level: &str| (level.to_owned(), Options::from_iter([("reasoningEffort".into(), level.into())]));
        let mut variants: IndexMap<_, _> = levels.into_iter().map(variant).collect();
        for (name, options) in &self.variants {
            let variant = variants.entry(name.clone()).or_default();
            if options.contains_key("thinking") {
                variant.clear();
            }
            merge(variant, options);
        }
        variants.retain(|_, options| options.shift_remove("disabled") != Some(Value::Bool(true)));
        variants
    }
}

impl Cost {
    fn prices(&self, is_claude: bool) -> Option<Prices> {
        let listed = self.tiers.iter().filter_map(|cost| Some((cost.tier.as_ref()?.size?, cost)));
        let older =
            self.context_over_200k.as_deref().filter(|_| self.tiers.is_empty()).map(|cost| (200_000, cost));
        let tiers = listed.chain(older).map(|(above, cost)| Some((above, cost.price(is_claude)?)));
        let mut tiers = tiers.collect::<Option<Vec<_>>>()?;
        tiers.sort_by_key(|(above, _)| *above);
        let by_service =
            self.by_service.iter().filter_map(|(name, cost)| Some((name.clone(), cost.prices(is_claude)?)));
        Some(Prices { base: self.price(is_claude)?, tiers, by_service: by_service.collect(), doubled: None })
    }

    /// A cache without a price of its own is no cheaper than plain input. Only Anthropic has the one-hour
    /// cache, at twice that. A negative price stands for one that varies.
    fn price(&self, is_claude: bool) -> Option<Price> {
        let (input, output) = (self.input?, self.output?);
        let write = if is_claude { input.saturating_mul(Decimal::new(125, 2)) } else { input };
        let (cache_read, cache_write) = (self.cache_read.unwrap_or(input), self.cache_write.unwrap_or(write));
        let cache_write_1h = input.saturating_mul(Decimal::TWO);
        let known = [input, output, cache_read, cache_write].iter().all(|rate| *rate >= Decimal::ZERO);
        known.then_some(Price { input, output, cache_read, cache_write, cache_write_1h })
    }
}
