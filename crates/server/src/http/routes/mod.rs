//! Every route, by subject. A handler may block, since each request runs where that delays no other.

mod catalog;
mod events;
mod files;
mod find;
mod git;
mod requests;
mod sessions;
mod share;
mod turns;
mod unattended;

use axum::extract::State;
use axum::http::{Method, Uri};
use axum::{Json, Router};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Shared;
use super::error::Refusal;
use super::openapi::Routes;

pub fn router() -> Router<Shared> {
    all().into_router().fallback(unknown).method_not_allowed_fallback(wrong_method)
}

fn all() -> Routes {
    let mut routes = Routes::default();
    routes.add("GET /global/health", "global.health", "Say that the server is up", health);
    routes.add("GET /doc", "doc", "Describe this API", document);
    events::add(&mut routes);
    sessions::add(&mut routes);
    turns::add(&mut routes);
    requests::add(&mut routes);
    catalog::add(&mut routes);
    files::add(&mut routes);
    find::add(&mut routes);
    git::add(&mut routes);
    share::add(&mut routes);
    unattended::add(&mut routes);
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

async fn unknown(method: Method, uri: Uri) -> Refusal {
    let path = uri.path();
    if path == "/api/session" || path.starts_with("/api/session/") {
        return Refusal::unsupported(
            "counsel does not run sessions under /api, where the advisor's settings would not apply. \
             Use POST /session and POST /session/{sessionID}/message.",
        );
    }
    Refusal::not_found(format!("counsel has no route {method} {path}. GET /doc lists those that it has."))
}

async fn wrong_method(method: Method, uri: Uri) -> Refusal {
    Refusal::wrong_method(format!("{} does not take {method}. GET /doc lists the routes.", uri.path()))
}
