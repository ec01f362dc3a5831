//! Sessions and their history.

use std::ops::ControlFlow;
use std::path::Path;

use axum::Json;
use axum::http::{HeaderMap, HeaderValue};
use counsel_api::{
    Consultation, FileDiff, MessageWithParts, Millis, NewSession, Session, SessionFilter, SessionPatch,
    SessionStatus, Todo,
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::http::error::{Refusal, Reply};
use crate::http::extract::{Body, Here, Id, InSession, Query};
use crate::http::long_list::LongList;
use crate::http::openapi::Routes;

const LISTED: usize = 100;

pub fn add(routes: &mut Routes) {
    routes.add("GET /session", "session.list", "List sessions, the latest first", list);
    routes.add("POST /session", "session.create", "Create a session", create);
    routes.add("GET /session/status", "session.status", "List the sessions that are not idle", statuses);
    routes.add("GET /session/{sessionID}", "session.get", "Get a session", get);
    routes.add("PATCH /session/{sessionID}", "session.update", "Change a session", update);
    routes.add("DELETE /session/{sessionID}", "session.delete", "Delete a session and its children", delete);
    routes.add(
        "GET /session/{sessionID}/children",
        "session.children",
        "List its subagents' sessions",
        children,
    );
    routes.add("GET /session/{sessionID}/todo", "session.todo", "Get its to-do list", todos);
    routes.add("GET /session/{sessionID}/diff", "session.diff", "Get what it changed", diff);
    routes.add("GET /session/{sessionID}/message", "session.messages", "List its messages", messages);
    routes.add("GET /session/{sessionID}/message/{messageID}", "session.message", "Get a message", message);
    routes.add("POST /session/{sessionID}/fork", "session.fork", "Copy what precedes a message", fork);
    routes.add("POST /session/{sessionID}/revert", "session.revert", "Undo back to a message", revert);
    routes.add("POST /session/{sessionID}/unrevert", "session.unrevert", "Redo all that is undone", unrevert);
    routes.add("GET /advisor/log", "advisor.log", "List consultations, oldest first", advisor_log);
}

#[derive(Deserialize, JsonSchema)]
struct ListQuery {
    /// Leaves out the sessions of subagents.
    #[serde(default)]
    roots: bool,
    /// Only those updated at this time or later.
    start: Option<Millis>,
    /// Only those with this text in their title.
    search: Option<String>,
    /// 100 if absent.
    limit: Option<usize>,
    /// Only those in this folder of the project, or below it.
    path: Option<String>,
    /// `project` lists the whole project's, though `directory` is given.
    scope: Option<String>,
    #[schemars(skip)]
    directory: Option<String>,
}

async fn list(Here(site): Here, Query(query): Query<ListQuery>) -> Result<LongList<Session>, Refusal> {
    let ListQuery { roots, start, search, limit, path, scope, directory } = query;
    let mut room = limit.unwrap_or(LISTED);
    let own_directory = path.is_none() && directory.is_some() && scope.as_deref() != Some("project");
    let under = path.unwrap_or_default();
    let directory = own_directory.then(|| site.place.directory.clone());
    let filter = SessionFilter { roots, start, search, directory, limit: None };
    LongList::of(|each| {
        site.workspace.each_session(&filter, &mut |session| {
            if room > 0 && Path::new(&session.path).starts_with(&under) {
                room -= 1;
                each(session)?;
            }
            if room > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    })
}

async fn create(Here(site): Here, Body(new): Body<NewSession>) -> Reply<Session> {
    Ok(Json(site.workspace.create_session(new)?))
}

async fn statuses(Here(site): Here) -> Json<IndexMap<String, SessionStatus>> {
    Json(site.workspace.statuses())
}

async fn get(at: InSession) -> Reply<Session> {
    Ok(Json(at.session))
}

async fn update(at: InSession, Body(patch): Body<SessionPatch>) -> Reply<Session> {
    Ok(Json(at.workspace.update_session(at.id(), patch)?))
}

async fn delete(at: InSession) -> Reply<bool> {
    at.workspace.delete_session(at.id()).await.map_err(|error| at.refusal(error))?;
    Ok(Json(true))
}

async fn children(at: InSession) -> Reply<Vec<Session>> {
    Ok(Json(at.workspace.children(at.id())?))
}

async fn todos(at: InSession) -> Reply<Vec<Todo>> {
    Ok(Json(at.workspace.todos(at.id())?))
}

#[derive(Deserialize, JsonSchema)]
struct MaybeMessage {
    #[serde(rename = "messageID")]
    message: Option<String>,
}

async fn diff(at: InSession, Query(query): Query<MaybeMessage>) -> Reply<Vec<FileDiff>> {
    Ok(Json(at.workspace.diff(at.id(), query.message.as_deref()).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Page {
    /// Takes the newest ones. If older ones remain, the header `X-Next-Cursor` holds the next `before`.
    limit: Option<usize>,
    before: Option<String>,
}

async fn messages(
    at: InSession,
    Query(page): Query<Page>,
) -> Result<(HeaderMap, Json<Vec<MessageWithParts>>), Refusal> {
    let mut older = at.messages()?;
    if let Some(before) = page.before {
        let end = older.iter().position(|message| message.info.id() == before);
        older.truncate(end.ok_or_else(|| Refusal::bad_request("`before` is not a cursor of this session."))?);
    }
    let limit = page.limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX);
    let newest = older.split_off(older.len().saturating_sub(limit));
    let mut headers = HeaderMap::new();
    if !older.is_empty()
        && let Some(first) = newest.first()
        && let Ok(cursor) = HeaderValue::from_str(first.info.id())
    {
        headers.insert("x-next-cursor", cursor);
    }
    Ok((headers, Json(newest)))
}

async fn message(at: InSession, Id(id): Id) -> Reply<MessageWithParts> {
    let found = at.messages()?.into_iter().find(|message| message.info.id() == id);
    found.map(Json).ok_or_else(|| Refusal::not_found(format!("The session has no message {id}.")))
}

async fn fork(at: InSession, Body(body): Body<MaybeMessage>) -> Reply<Session> {
    at.workspace.fork(at.id(), body.message.as_deref()).map(Json).map_err(|error| at.refusal(error))
}

#[derive(Deserialize, JsonSchema)]
struct RevertBody {
    /// The whole turn of this message is undone, with all after it.
    #[serde(rename = "messageID")]
    message: String,
}

async fn revert(at: InSession, Body(body): Body<RevertBody>) -> Reply<Session> {
    let messages = at.messages()?;
    let named = messages.iter().find(|message| message.info.id() == body.message);
    let prompt = match named.and_then(|message| message.info.assistant()) {
        Some(reply) => &reply.parent_id,
        None => &body.message,
    };
    at.workspace.revert(at.id(), Some(prompt)).await.map(Json).map_err(|error| at.refusal(error))
}

async fn unrevert(at: InSession) -> Reply<Session> {
    if at.session.revert.is_none() {
        return Ok(Json(at.session));
    }
    at.workspace.unrevert(at.id(), true).await.map(Json).map_err(|error| at.refusal(error))
}

#[derive(Deserialize, JsonSchema)]
struct LogQuery {
    /// Only those of this session and its subagents.
    #[serde(rename = "sessionID", alias = "session")]
    session: Option<String>,
}

async fn advisor_log(
    Here(site): Here,
    Query(query): Query<LogQuery>,
) -> Result<LongList<Consultation>, Refusal> {
    LongList::of(|each| site.workspace.each_consultation(query.session.as_deref(), each))
}
