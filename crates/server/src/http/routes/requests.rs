//! Permissions and questions that wait for the user.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use counsel_api::{PermissionReply, PermissionRequest, QuestionRequest, Workspace};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::http::Shared;
use crate::http::error::{Refusal, Reply};
use crate::http::extract::{Body, Here, Id, InSession};
use crate::http::openapi::Routes;

pub fn add(routes: &mut Routes) {
    routes.add("GET /permission", "permission.list", "List the permission requests that wait", permissions);
    routes.add(
        "POST /permission/{requestID}/reply",
        "permission.reply",
        "Answer a permission request",
        permit,
    );
    routes.add(
        "POST /session/{sessionID}/permissions/{permissionID}",
        "permission.respond",
        "Answer a permission request, as the first SDK does",
        permit_in_session,
    );
    routes.add("GET /question", "question.list", "List the questions and decisions that wait", questions);
    routes.add("POST /question/{requestID}/reply", "question.reply", "Answer a question", answer);
    routes.add("POST /question/{requestID}/reject", "question.reject", "Dismiss a question", dismiss);
}

async fn permissions(Here(site): Here) -> Json<Vec<PermissionRequest>> {
    Json(site.workspace.permissions())
}

async fn questions(Here(site): Here) -> Json<Vec<QuestionRequest>> {
    Json(site.workspace.questions())
}

#[derive(Deserialize, JsonSchema)]
struct PermissionBody {
    #[serde(alias = "response")]
    reply: PermissionReply,
    /// With `reject`: what to tell the model, which then goes on.
    message: Option<String>,
}

async fn permit(
    State(server): State<Shared>,
    here: Here,
    Id(id): Id,
    body: Body<PermissionBody>,
) -> Reply<bool> {
    let holds = |workspace: &dyn Workspace| workspace.permissions().iter().any(|request| request.id == id);
    reply_permission(&*holder(&server, here, holds), &id, body)
}

async fn permit_in_session(at: InSession, Id(id): Id, body: Body<PermissionBody>) -> Reply<bool> {
    reply_permission(&*at.workspace, &id, body)
}

fn reply_permission(workspace: &dyn Workspace, id: &str, Body(body): Body<PermissionBody>) -> Reply<bool> {
    let replied = workspace.reply_permission(id, body.reply, body.message);
    replied.map_err(|error| Refusal::of_request(error, "PermissionNotFoundError", id))?;
    Ok(Json(true))
}

#[derive(Deserialize, JsonSchema)]
struct AnswerBody {
    /// For each question, the labels chosen or the words typed.
    answers: Vec<Vec<String>>,
}

async fn answer(
    State(server): State<Shared>,
    here: Here,
    Id(id): Id,
    Body(body): Body<AnswerBody>,
) -> Reply<bool> {
    reply_question(&server, here, &id, Some(body.answers)).await
}

async fn dismiss(State(server): State<Shared>, here: Here, Id(id): Id) -> Reply<bool> {
    reply_question(&server, here, &id, None).await
}

async fn reply_question(
    server: &Shared,
    here: Here,
    id: &str,
    answers: Option<Vec<Vec<String>>>,
) -> Reply<bool> {
    let holds = |workspace: &dyn Workspace| workspace.questions().iter().any(|request| request.id == id);
    let replied = holder(server, here, holds).reply_question(id, answers).await;
    replied.map_err(|error| Refusal::of_request(error, "QuestionNotFoundError", id))?;
    Ok(Json(true))
}

/// The workspace in which a request waits. A client of `/global/event` may reply without naming it.
fn holder(server: &Shared, Here(named): Here, holds: impl Fn(&dyn Workspace) -> bool) -> Arc<dyn Workspace> {
    if holds(&*named.workspace) {
        return named.workspace.clone();
    }
    let other = server.sites.all().into_iter().find(|site| holds(&*site.workspace));
    other.unwrap_or(named).workspace.clone()
}
