//! What a directory offers: its config, models, agents and commands.

use std::borrow::Cow;
use std::path::Path;

use axum::Json;
use counsel_api::{Agent, Command, McpStatus, Millis, Object, Place, Provider, Skill, ids};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::http::error::Reply;
use crate::http::extract::{Body, Here, Id};
use crate::http::openapi::Routes;

pub fn add(routes: &mut Routes) {
    routes.add("GET /config", "config.get", "Get the merged config, without secrets", config);
    routes.add("GET /config/providers", "config.providers", "List the providers that can be used", usable);
    routes.add("GET /provider", "provider.list", "List every known provider", providers);
    routes.add("PUT /auth/{providerID}", "auth.set", "Store a provider's API key", connect);
    routes.add("GET /agent", "app.agents", "List agents, the default first", agents);
    routes.add("GET /command", "command.list", "List slash commands", commands);
    routes.add("GET /skill", "app.skills", "List skills", skills);
    routes.add("GET /mcp", "mcp.status", "Start the MCP servers, and say how each is", mcp);
    routes.add("POST /mcp/{name}/connect", "mcp.connect", "Start an MCP server anew", start_mcp);
    routes.add("POST /mcp/{name}/disconnect", "mcp.disconnect", "Stop an MCP server", stop_mcp);
    routes.add(
        "GET /lsp",
        "lsp.status",
        "List language servers, of which counsel runs none",
        language_servers,
    );
    routes.add("GET /path", "path.get", "Get the folders in use", path);
    routes.add("GET /project/current", "project.current", "Get the directory's project", project);
}

#[derive(Serialize)]
struct Config(Value);

/// A placeholder under the name that the document then gives to the config's own schema.
impl JsonSchema for Config {
    fn schema_name() -> Cow<'static, str> {
        "Config".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        Schema::default()
    }
}

async fn config(Here(site): Here) -> Json<Config> {
    Json(Config(site.workspace.config()))
}

#[derive(Serialize, JsonSchema)]
struct UsableProviders {
    providers: Vec<Provider>,
    /// The model to offer first for each provider.
    default: IndexMap<String, String>,
}

async fn usable(Here(site): Here) -> Reply<UsableProviders> {
    let mut providers = site.workspace.providers();
    providers.retain(|provider| provider.connected && !provider.models.is_empty());
    Ok(Json(UsableProviders { default: first_models(&providers), providers }))
}

#[derive(Serialize, JsonSchema)]
struct KnownProviders {
    all: Vec<Provider>,
    /// The model to offer first for each provider.
    default: IndexMap<String, String>,
    /// The ids of those that can be used.
    connected: Vec<String>,
}

async fn providers(Here(site): Here) -> Reply<KnownProviders> {
    let all = site.workspace.providers();
    let connected = all.iter().filter(|provider| provider.connected).map(|provider| provider.id.clone());
    Ok(Json(KnownProviders { default: first_models(&all), connected: connected.collect(), all }))
}

fn first_models(providers: &[Provider]) -> IndexMap<String, String> {
    let mut first = IndexMap::new();
    for provider in providers {
        if let Some(model) = provider.preferred.as_ref().or(provider.models.keys().next()) {
            first.insert(provider.id.clone(), model.clone());
        }
    }
    first
}

/// Subscription logins are not used, so a key is the only kind.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Credential {
    Api { key: String },
}

async fn connect(Here(site): Here, Id(provider): Id, Body(credential): Body<Credential>) -> Reply<bool> {
    let Credential::Api { key } = credential;
    site.workspace.connect(&provider, &key)?;
    Ok(Json(true))
}

/// An agent's options go to its provider and can hold secrets, so only its advisor is shown.
async fn agents(Here(site): Here) -> Json<Vec<Agent>> {
    let mut agents = site.workspace.agents();
    for agent in &mut agents {
        agent.options.retain(|name, _| name == "advisor");
    }
    Json(agents)
}

async fn commands(Here(site): Here) -> Json<Vec<Command>> {
    Json(site.workspace.commands())
}

async fn skills(Here(site): Here) -> Json<Vec<Skill>> {
    Json(site.workspace.skills())
}

async fn mcp(Here(site): Here) -> Json<IndexMap<String, McpStatus>> {
    Json(site.workspace.mcp().await)
}

async fn start_mcp(Here(site): Here, Id(name): Id) -> Reply<bool> {
    Ok(Json(site.workspace.switch_mcp(&name, true).await? == McpStatus::Connected))
}

async fn stop_mcp(Here(site): Here, Id(name): Id) -> Reply<bool> {
    site.workspace.switch_mcp(&name, false).await?;
    Ok(Json(true))
}

async fn language_servers() -> Json<Vec<Object>> {
    Json(Vec::new())
}

async fn path(Here(site): Here) -> Json<Place> {
    Json(site.place.clone())
}

#[derive(Serialize, JsonSchema)]
struct Project {
    id: String,
    worktree: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    vcs: Option<&'static str>,
    /// When its folder was made and last changed.
    time: ProjectTime,
    /// Always empty.
    sandboxes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct ProjectTime {
    created: Millis,
    updated: Millis,
}

async fn project(Here(site): Here) -> Json<Project> {
    let root = Path::new(&site.place.worktree);
    let millis = |time: std::io::Result<std::time::SystemTime>| {
        Some(jiff::Timestamp::try_from(time.ok()?).ok()?.as_millisecond())
    };
    let updated = millis(root.metadata().and_then(|folder| folder.modified())).unwrap_or_default();
    let created = millis(root.metadata().and_then(|folder| folder.created())).unwrap_or(updated);
    Json(Project {
        id: ids::project(&site.place.worktree),
        worktree: site.place.worktree.clone(),
        vcs: if root.join(".git").exists() { Some("git") } else { None },
        time: ProjectTime { created, updated },
        sandboxes: Vec::new(),
    })
}
