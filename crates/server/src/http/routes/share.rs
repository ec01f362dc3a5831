//! A session as one page, served from here and behind the same password. Nothing is uploaded.

use axum::Json;
use axum::http::{HeaderMap, header};
use axum::response::Html;
use counsel_api::{Session, SessionPatch};

use crate::http::error::{Refusal, Reply};
use crate::http::extract::InSession;
use crate::http::guard;
use crate::http::openapi::Routes;

pub fn add(routes: &mut Routes) {
    routes.add("POST /session/{sessionID}/share", "session.share", "Give a session a page", share);
    routes.add("DELETE /session/{sessionID}/share", "session.unshare", "Take its page away", unshare);
    routes.add("GET /share/{sessionID}", "share.page", "Get the page of a shared session", page);
}

async fn share(at: InSession, headers: HeaderMap) -> Reply<Session> {
    if at.workspace.config()["share"] == "disabled" {
        return Err(Refusal::bad_request("The config sets `share` to \"disabled\"."));
    }
    set_url(&at, Some(format!("http://{}/share/{}", guard::text(&headers, header::HOST), at.id())))
}

async fn unshare(at: InSession) -> Reply<Session> {
    set_url(&at, None)
}

fn set_url(at: &InSession, url: Option<String>) -> Reply<Session> {
    let patch = SessionPatch { share: Some(url), ..SessionPatch::default() };
    Ok(Json(at.workspace.update_session(at.id(), patch)?))
}

async fn page(at: InSession) -> Result<Html<String>, Refusal> {
    if at.session.share.is_none() {
        return Err(Refusal::not_found("This session is not shared."));
    }
    Ok(Html(crate::share::page(&at.workspace.export(at.id(), false)?)))
}
