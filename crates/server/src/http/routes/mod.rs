//! Every route, by subject.

mod catalog;
mod events;
mod files;
mod find;
mod git;
mod requests;
mod sessions;
mod share;
mod turns;

use axum::Json;
use axum::extract::State;
use axum::http::{Method, Uri};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Shared;
use super::error::Refusal;
use super::openapi::Routes;

pub fn all() -> Routes {
    let mut routes = Routes::default();
    routes.add("GET /global/health", "global.health", "Say that the server is up", health);
    routes.add("GET /doc", "doc", "Describe this API", document);
    let subjects = [
        events::add,
        sessions::add,
        turns::add,
        requests::add,
        catalog::add,
        files::add,
        find::add,
        git::add,
        share::add,
    ];
    subjects.into_iter().for_each(|add| add(&mut routes));
    routes
}

#[derive(Serialize, JsonSchema)]
struct Health {
    healthy: bool,
    version: &'static str,
}

async fn health() -> Json<Health> {
    Json(Health { healthy: true, version: env!("CARGO_PKG_VERSION") })
}

async fn document(State(server): State<Shared>) -> Json<Value> {
    Json(all().document(&(server.config_schema)()))
}

pub async fn unknown(method: Method, uri: Uri) -> Refusal {
    let path = uri.path();
    if path == "/api/session" || path.starts_with("/api/session/") {
        return Refusal::unsupported(
            "counsel does not run sessions under /api, where the advisor's settings would not apply. \
             Use POST /session and POST /session/{sessionID}/message.",
        );
    }
    Refusal::not_found(format!("counsel has no route {method} {path}. GET /doc lists those that it has."))
}

pub async fn wrong_method(method: Method, uri: Uri) -> Refusal {
    Refusal::wrong_method(format!("{} does not take {method}. GET /doc lists the routes.", uri.path()))
}

/// Runs work that waits for the disk where it delays no other request.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<Json<T>, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)?.map(Json)
}
