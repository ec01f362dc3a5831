//! The models that a server says it has, with the windows that it really gives them.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::http::Page;
use crate::{Client, Host};

/// A local server answers these pages at once, or is not running.
const LOCAL_PATIENCE: Duration = Duration::from_secs(2);
const REMOTE_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    Ollama,
    LlamaCpp,
    LmStudio,
    Vllm,
    /// The models of a ChatGPT plan.
    ChatGpt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    pub id: String,
    /// In tokens, as the model is loaded: often far less than it was trained for.
    pub context: Option<u64>,
    pub is_loaded: bool,
}

impl Server {
    /// The local server that a provider's id stands for.
    pub fn local(provider: &str) -> Option<Self> {
        match provider {
            "ollama" => Some(Self::Ollama),
            "llama.cpp" | "llamacpp" | "llama-cpp" => Some(Self::LlamaCpp),
            "lmstudio" => Some(Self::LmStudio),
            "vllm" => Some(Self::Vllm),
            _ => None,
        }
    }

    /// Its models for conversation, the loaded ones first, or why it gave none.
    pub async fn models(self, client: &Client, host: &Host) -> Result<Vec<Served>, String> {
        let proof = client.keyring.prove(host.credential.as_ref(), &client.pools, None).await;
        let headers = proof.and_then(|proof| host.page_headers(&proof)).map_err(|error| error.message)?;
        let patience = if self == Self::ChatGpt { REMOTE_PATIENCE } else { LOCAL_PATIENCE };
        let pages = Pages { client, host, headers, patience };
        let mut models = match self {
            Self::Ollama => ollama(&pages).await?,
            Self::LlamaCpp => llama_cpp(&pages).await?,
            Self::LmStudio => lm_studio(&pages).await?,
            Self::Vllm => compatible(&pages.get("/v1/models").await?),
            Self::ChatGpt => plan(&pages.get("/v1/models").await?),
        };
        models.sort_by_key(|model| !model.is_loaded);
        Ok(models)
    }
}

struct Pages<'a> {
    client: &'a Client,
    host: &'a Host,
    headers: HeaderMap,
    patience: Duration,
}

impl Pages<'_> {
    /// `path` starts where the base URL has its `/v1`. A page that the server lacks is null.
    async fn get(&self, path: &str) -> Result<Value, String> {
        let mut url = self.host.base_url.clone();
        let root = self.host.base_url.path().trim_end_matches('/').trim_end_matches("/v1");
        url.set_path(&format!("{root}{path}"));
        let request = self.client.pools.client(&url)?.get(url).headers(self.headers.clone());
        let page = Page::fetch(request, self.patience).await?;
        match page.status.as_u16() {
            200 => Ok(page.body),
            404 => Ok(Value::Null),
            _ => Err(format!("HTTP {}", page.status)),
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn window(value: &Value) -> Option<u64> {
    value.as_u64().filter(|tokens| *tokens > 0)
}

fn is_embedder(name: &str) -> bool {
    name.to_lowercase().contains("embed")
}

async fn ollama(pages: &Pages<'_>) -> Result<Vec<Served>, String> {
    let tags = pages.get("/api/tags").await?;
    let running = pages.get("/api/ps").await.unwrap_or_default();
    let mut models = Vec::new();
    for model in list(&tags["models"]) {
        let Some(id) = model["name"].as_str() else { continue };
        let capabilities = list(&model["capabilities"]);
        let is_bert = model["details"]["family"].as_str().is_some_and(|family| family.contains("bert"));
        if is_embedder(id) || is_bert || capabilities.contains(&"embedding".into()) {
            continue;
        }
        let loaded = list(&running["models"]).iter().find(|loaded| loaded["name"] == id);
        let context = loaded.and_then(|loaded| window(&loaded["context_length"]));
        models.push(Served { id: id.to_owned(), context, is_loaded: loaded.is_some() });
    }
    Ok(models)
}

async fn llama_cpp(pages: &Pages<'_>) -> Result<Vec<Served>, String> {
    let mut models = compatible(&pages.get("/v1/models").await?);
    if let [only] = models.as_mut_slice()
        && only.context.is_none()
    {
        let settings = pages.get("/props").await.unwrap_or_default();
        only.context = window(&settings["default_generation_settings"]["n_ctx"]);
    }
    Ok(models)
}

async fn lm_studio(pages: &Pages<'_>) -> Result<Vec<Served>, String> {
    let page = pages.get("/api/v1/models").await?;
    if !page["models"].is_array() {
        return Ok(compatible(&pages.get("/v1/models").await?));
    }
    let mut models = Vec::new();
    for model in list(&page["models"]).iter().filter(|model| model["type"] != "embedding") {
        let Some(id) = model["key"].as_str() else { continue };
        let instances = list(&model["loaded_instances"]);
        let context =
            instances.iter().filter_map(|instance| window(&instance["config"]["context_length"])).min();
        models.push(Served { id: id.to_owned(), context, is_loaded: !instances.is_empty() });
    }
    Ok(models)
}

/// OpenAI's form of the list, to which llama.cpp and vLLM each add the window.
fn compatible(page: &Value) -> Vec<Served> {
    let served = |model: &Value| {
        let id = model["id"].as_str().filter(|id| !is_embedder(id))?;
        let context = window(&model["meta"]["n_ctx"]).or(window(&model["max_model_len"]));
        Some(Served { id: id.to_owned(), context, is_loaded: true })
    };
    list(&page["data"]).iter().filter_map(served).collect()
}

fn plan(page: &Value) -> Vec<Served> {
    let offered = list(&page["models"]).iter().filter(|model| model["visibility"] == "list");
    let served = |model: &Value| {
        Some(Served {
            id: model["slug"].as_str()?.to_owned(),
            context: window(&model["context_window"]),
            is_loaded: true,
        })
    };
    offered.filter_map(served).collect()
}
