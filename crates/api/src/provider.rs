//! Providers and their models.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Object;

/// A provider and its models. It has no field for a key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provider {
    pub id: String,
    pub name: String,
    pub source: ProviderSource,
    /// The environment variables that can hold its key.
    pub env: Vec<String>,
    /// Always empty, since options can hold secrets.
    pub options: Object,
    pub models: IndexMap<String, Model>,
    /// It has a key, or needs none.
    #[serde(skip)]
    pub connected: bool,
    /// Only a key can connect it.
    #[serde(skip)]
    pub needs_key: bool,
    /// Its other ways in, and the settings that it needs.
    #[serde(skip)]
    pub guide: Option<String>,
    /// The id of the model to offer first.
    #[serde(skip)]
    pub preferred: Option<String>,
}

/// Where a provider's key or definition comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProviderSource {
    Env,
    Config,
    /// The catalogue alone.
    #[default]
    Custom,
    /// A stored key.
    Api,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    pub id: String,
    #[serde(rename = "providerID")]
    pub provider_id: String,
    pub name: String,
    pub api: ModelApi,
    pub capabilities: Capabilities,
    pub cost: ModelCost,
    pub limit: ModelLimit,
    /// `active`, `alpha`, `beta` or `deprecated`.
    pub status: String,
    /// Always empty, like `headers`, since both can hold secrets.
    pub options: Object,
    pub headers: IndexMap<String, String>,
    pub release_date: String,
    /// The names of its variants, each with an empty object.
    pub variants: IndexMap<String, Object>,
    /// Whether `cost` is known. An unknown price is served as zero.
    #[serde(skip)]
    pub priced: bool,
}

impl Model {
    /// The variant that stands for none.
    pub const USUAL_EFFORT: &str = "default";

    /// The one that `name`, a `provider/model`, stands for.
    pub fn find<'a>(providers: &'a [Provider], name: &str) -> Option<&'a Self> {
        let (provider, id) = name.split_once('/')?;
        providers.iter().find(|known| known.id == provider)?.models.get(id)
    }

    /// The levels of effort that can be chosen for it, the usual one first.
    pub fn efforts(&self) -> Vec<String> {
        let mut efforts = vec![Self::USUAL_EFFORT.to_owned()];
        efforts.extend(self.variants.keys().filter(|name| *name != Self::USUAL_EFFORT).cloned());
        efforts
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelApi {
    /// The model's id on the wire.
    pub id: String,
    pub url: String,
    /// The package name that stands for the protocol.
    pub npm: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capabilities {
    pub temperature: bool,
    pub reasoning: bool,
    pub attachment: bool,
    pub toolcall: bool,
    pub interleaved: bool,
    pub input: Modalities,
    pub output: Modalities,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Modalities {
    pub text: bool,
    pub audio: bool,
    pub image: bool,
    pub video: bool,
    pub pdf: bool,
}

/// US dollars per million tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelCost {
    pub input: f64,
    pub output: f64,
    pub cache: CacheCost,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CacheCost {
    pub read: f64,
    pub write: f64,
}

/// Tokens; zero when unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelLimit {
    pub context: u64,
    pub output: u64,
}
