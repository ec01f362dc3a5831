//! `provider.ID`: what config says about a provider and its models. Whatever is absent comes from the catalogue.

use indexmap::IndexMap;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::scalar::{Timeout, dollars, filled, secret};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProviderConfig {
    /// Selects the wire protocol, such as `@ai-sdk/openai-compatible`.
    pub npm: Option<String>,
    pub name: Option<String>,
    pub id: Option<String>,
    /// The base URL, unless `options.baseURL` gives one.
    #[serde(deserialize_with = "filled")]
    pub api: Option<String>,
    /// The variables that may hold the key.
    pub env: Option<Vec<String>>,
    /// The only models to offer.
    pub whitelist: Option<Vec<String>>,
    /// Models not to offer.
    pub blacklist: Vec<String>,
    pub options: ProviderOptions,
    /// Fields for the body of each request, sent as they are.
    pub body: Map<String, Value>,
    pub models: IndexMap<String, ModelConfig>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProviderOptions {
    #[serde(deserialize_with = "secret")]
    #[schemars(with = "Option<String>")]
    pub api_key: Option<SecretString>,
    /// A bearer token, sent in place of an API key.
    #[serde(deserialize_with = "secret")]
    #[schemars(with = "Option<String>")]
    pub auth_token: Option<SecretString>,
    /// Includes `/v1`.
    #[serde(rename = "baseURL", deserialize_with = "filled")]
    pub base_url: Option<String>,
    pub headers: IndexMap<String, String>,
    /// For a whole request.
    pub timeout: Option<Timeout>,
    /// Until the response starts.
    pub header_timeout: Option<Timeout>,
    /// Between two pieces of a response.
    pub chunk_timeout: Option<Timeout>,
    /// Whether this gateway passes Anthropic's advisor tool through.
    pub native_advisor: Option<bool>,
    /// Whether to send the session's id as the prompt cache key.
    pub set_cache_key: Option<bool>,
    /// Whether to ask for usage with `stream_options`.
    pub include_usage: Option<bool>,
    /// Whether the output cap is called `max_completion_tokens`.
    pub max_completion_tokens: Option<bool>,
    /// Whether system text has the role `developer`.
    pub developer_role: Option<bool>,
    /// Whether to send the level of effort.
    pub send_reasoning_effort: Option<bool>,
    /// Azure: the resource, as in `NAME.openai.azure.com`.
    #[serde(deserialize_with = "filled")]
    pub resource_name: Option<String>,
    /// Azure: sent as `api-version`.
    #[serde(deserialize_with = "filled")]
    pub api_version: Option<String>,
    /// Azure: whether to use the older addresses, which name the deployment.
    pub use_deployment_based_urls: Option<bool>,
    /// Azure: whether to use Chat Completions in place of Responses.
    pub use_completion_urls: Option<bool>,
    /// Bedrock: such as `eu-west-1`.
    #[serde(deserialize_with = "filled")]
    pub region: Option<String>,
    /// Bedrock: the AWS profile.
    #[serde(deserialize_with = "filled")]
    pub profile: Option<String>,
    /// Bedrock: the same as `baseURL`.
    #[serde(deserialize_with = "filled")]
    pub endpoint: Option<String>,
    /// Vertex: the Google Cloud project.
    #[serde(deserialize_with = "filled")]
    pub project: Option<String>,
    /// Vertex: such as `global` or `europe-west1`.
    #[serde(deserialize_with = "filled")]
    pub location: Option<String>,
    /// Bedrock and Vertex: whether the machine's metadata service may be asked for credentials.
    pub metadata_service: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelConfig {
    /// The id to send, if it differs from the key.
    pub id: Option<String>,
    pub name: Option<String>,
    pub family: Option<String>,
    pub release_date: Option<String>,
    pub status: Option<String>,
    pub limit: ModelLimit,
    pub cost: Option<ModelCost>,
    /// Request options, such as `reasoningEffort`.
    pub options: Map<String, Value>,
    pub headers: IndexMap<String, String>,
    /// Named sets of request options. `"disabled": true` removes one.
    pub variants: IndexMap<String, Map<String, Value>>,
    pub modalities: Option<Modalities>,
    /// A protocol or URL for this model alone.
    pub provider: Option<ModelRoute>,
    pub attachment: Option<bool>,
    pub reasoning: Option<bool>,
    pub temperature: Option<bool>,
    pub tool_call: Option<bool>,
    pub experimental: Option<bool>,
    /// `true`, or `{"field": NAME}` for the field that carries reasoning back.
    pub interleaved: Option<Value>,
}

/// In tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelLimit {
    pub context: Option<u64>,
    pub input: Option<u64>,
    pub output: Option<u64>,
}

/// US dollars per million tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelCost {
    #[serde(deserialize_with = "dollars")]
    #[schemars(with = "Option<f64>")]
    pub input: Option<Decimal>,
    #[serde(deserialize_with = "dollars")]
    #[schemars(with = "Option<f64>")]
    pub output: Option<Decimal>,
    #[serde(deserialize_with = "dollars")]
    #[schemars(with = "Option<f64>")]
    pub cache_read: Option<Decimal>,
    #[serde(deserialize_with = "dollars")]
    #[schemars(with = "Option<f64>")]
    pub cache_write: Option<Decimal>,
    /// The rates of a request that reads more than 200,000 tokens.
    pub context_over_200k: Option<Box<ModelCost>>,
    /// More rates, each with the `tier` at which it starts.
    pub tiers: Vec<ModelCost>,
    pub tier: Option<CostTier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct CostTier {
    /// The rates hold for a request that reads more tokens than this.
    pub size: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Modalities {
    pub input: Vec<String>,
    pub output: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ModelRoute {
    /// `completions` or `responses`, for a package that speaks both.
    pub shape: Option<String>,
    pub npm: Option<String>,
    #[serde(deserialize_with = "filled")]
    pub api: Option<String>,
}
