//! Sessions as stored things: made, listed, forked, exported and deleted.

use std::sync::Arc;

use counsel_api::{
    Consultation, Error, Event, Export, NewSession, QuestionRequest, Result, Session, SessionFilter,
    SessionPatch, ids, project as view,
};
use counsel_session::{Header, Log, ModelRef, Summary, undo};
use counsel_store::{Filter, Session as Stored};
use serde_json::{Value, json};

use crate::journal::Journal;
use crate::project::Project;
use crate::{now, store_error};

/// Bounds a walk up the parents, which an import could have made circular.
pub const MOST_ANCESTORS: usize = 32;
const LONGEST_TITLE: usize = 80;

fn shown(stored: &Stored) -> Session {
    view::session(&stored.header, &stored.summary, stored.family_spend)
}

pub fn stored(project: &Project, id: &str) -> Result<Stored> {
    project.store()?.session(id).map_err(store_error)
}

pub fn get(project: &Project, id: &str) -> Result<Session> {
    stored(project, id).map(|stored| shown(&stored))
}

pub fn log(project: &Project, id: &str) -> Result<Log> {
    project.store()?.load(id).map_err(store_error)
}

/// Looks at a log. That of a running session is in memory, and is not read again.
pub fn read<T>(project: &Project, id: &str, look: impl FnOnce(&Header, &Log) -> T) -> Result<T> {
    let header = stored(project, id)?.header;
    let running = project.running.lock();
    if let Some(active) = running.get(id) {
        return Ok(active.journal.read(|log| look(&header, log)));
    }
    drop(running);
    Ok(look(&header, &log(project, id)?))
}

pub fn root_of(project: &Project, id: &str) -> Result<Stored> {
    let mut session = stored(project, id)?;
    for _ in 0..MOST_ANCESTORS {
        let Some(Ok(parent)) = session.header.parent.as_ref().map(|parent| stored(project, parent)) else {
            break;
        };
        session = parent;
    }
    Ok(session)
}

pub fn no_message(id: &str) -> Error {
    Error::not_found(format!("The session has no message {id}."))
}

pub fn busy(id: &str) -> Error {
    Error::busy(format!("Session {id} is busy. Wait for its turn to end, or interrupt it."))
}

/// Holds a session that has no turn under way.
pub fn take_idle(project: &Arc<Project>, id: &str) -> Result<Journal> {
    if project.running.lock().contains_key(id) { Err(busy(id)) } else { Journal::take(project, id) }
}

/// The first line of `text`, if it has one.
pub fn title_from(text: &str) -> Option<String> {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty())?;
    let mut title: String = line.chars().filter(|c| !c.is_control()).take(LONGEST_TITLE + 1).collect();
    if let Some((end, _)) = title.char_indices().nth(LONGEST_TITLE) {
        title.replace_range(end.., "…");
    }
    Some(title)
}

/// A child keeps its parent's rules, unless it is given its own.
pub fn create(project: &Project, new: NewSession) -> Result<Session> {
    let parent = new.parent_id.as_ref().map(|parent| stored(project, parent)).transpose()?;
    let inherited = parent.map_or(Value::Null, |parent| parent.header.permission);
    let header = Header {
        id: ids::session(),
        parent: new.parent_id,
        project: project.root(),
        directory: project.directory(),
        title: new.title.unwrap_or_default(),
        created: now(),
        permission: new.permission.map_or(inherited, |rules| json!(rules)),
        metadata: json!(new.metadata),
        ..Header::default()
    };
    let summary = Summary {
        updated: header.created,
        agent: new.agent,
        variant: new.model.as_ref().and_then(|model| model.variant.clone()),
        model: new.model.map(|model| ModelRef::new(model.provider_id, model.id)),
        ..Summary::default()
    };
    add(project, &header, &summary, &Log::default())
}

fn add(project: &Project, header: &Header, summary: &Summary, log: &Log) -> Result<Session> {
    project.store()?.create(header, summary, log.entries()).map_err(store_error)?;
    let session = view::session(header, summary, summary.spend);
    project.send(Event::session_created(session.clone()));
    Ok(session)
}

pub fn list(project: &Project, filter: &SessionFilter) -> Result<Vec<Session>> {
    let (roots, search, since, limit) = (filter.roots, filter.search.as_deref(), filter.start, filter.limit);
    Ok(find(project, Filter { roots, search, since, limit, ..Filter::default() })?
        .iter()
        .map(shown)
        .collect())
}

fn find(project: &Project, filter: Filter<'_>) -> Result<Vec<Stored>> {
    project.store()?.list(&Filter { project: Some(&project.root()), ..filter }).map_err(store_error)
}

pub fn children(project: &Project, id: &str) -> Result<Vec<Session>> {
    stored(project, id)?;
    Ok(project.store()?.children(id).map_err(store_error)?.iter().map(shown).collect())
}

pub fn update(project: &Project, id: &str, patch: SessionPatch) -> Result<Session> {
    let change = |header: &mut Header| {
        let SessionPatch { title, permission, metadata, time, share } = patch;
        header.title = title.unwrap_or(std::mem::take(&mut header.title));
        header.permission = permission.map_or(header.permission.take(), |rules| json!(rules));
        header.metadata = metadata.map_or(header.metadata.take(), Value::Object);
        header.archived = time.archived.or(header.archived);
        header.share_url = share.unwrap_or(header.share_url.take());
    };
    project.store()?.update_header(id, change).map_err(store_error)?;
    let session = get(project, id)?;
    project.send(Event::session_updated(session.clone()));
    Ok(session)
}

pub async fn delete(project: &Project, id: &str) -> Result<()> {
    let mut family = project.store()?.descendants(id).map_err(store_error)?;
    family.push(stored(project, id)?);
    for session in family.iter().rev() {
        project.running.abort(&session.header.id).await;
    }
    project.store()?.delete(id).map_err(store_error)?;
    family.iter().for_each(|session| project.send(Event::session_deleted(shown(session))));
    Ok(())
}

pub fn fork(project: &Project, id: &str, before: Option<&str>) -> Result<Session> {
    let (origin, log) = (stored(project, id)?.header, log(project, id)?);
    let end = match before {
        Some(message) => undo::start_of(&log, message).ok_or_else(|| no_message(message))?,
        None => log.len(),
    };
    let copy: Log = counsel_session::fork::fork(&log, end, id, now(), ids::of_kind).into_iter().collect();
    let header = Header {
        id: ids::session(),
        project: project.root(),
        directory: project.directory(),
        title: fork_title(&origin.title),
        created: now(),
        permission: origin.permission,
        ..Header::default()
    };
    add(project, &header, copy.summary(), &copy)
}

fn fork_title(title: &str) -> String {
    let numbered = title.strip_suffix(')').and_then(|title| title.rsplit_once(" (fork #"));
    let (stem, number) =
        numbered.and_then(|(stem, number)| Some((stem, number.parse().ok()?))).unwrap_or((title, 0u16));
    format!("{stem} (fork #{})", u32::from(number) + 1).trim_start().to_owned()
}

pub fn export(project: &Arc<Project>, id: &str, sanitize: bool) -> Result<Export> {
    fn tree(project: &Arc<Project>, id: &str, sanitize: bool, depth: usize) -> Result<Export> {
        let children = project.store()?.children(id).map_err(store_error)?;
        let children = children
            .iter()
            .filter(|_| depth < MOST_ANCESTORS)
            .map(|child| tree(project, &child.header.id, sanitize, depth + 1));
        let children = children.collect::<Result<_>>()?;
        let messages = read_settled(project, id, view::exported_messages)?;
        Ok(view::export(get(project, id)?, messages, children, sanitize))
    }
    tree(project, id, sanitize, 0)
}

pub fn consultations(project: &Arc<Project>, session: Option<&str>) -> Result<Vec<Consultation>> {
    let sessions = match session {
        Some(id) => std::iter::once(stored(project, id)?)
            .chain(project.store()?.descendants(id).map_err(store_error)?)
            .collect(),
        None => find(project, Filter { consulted: true, ..Filter::default() })?,
    };
    let mut all = Vec::new();
    for session in sessions.iter().rev() {
        all.extend(read_settled(project, &session.header.id, view::consultations)?);
    }
    all.sort_by_key(|consultation| consultation.time);
    Ok(all)
}

/// As [`read`], after closing the turn of a process that died, so that nothing looks as if it still ran.
pub fn read_settled<T>(project: &Arc<Project>, id: &str, look: impl Fn(&Header, &Log) -> T) -> Result<T> {
    let (seen, is_open) =
        read(project, id, |header, log| (look(header, log), counsel_session::recovery::is_open(log)))?;
    match is_open.then(|| take_idle(project, id)) {
        Some(Ok(journal)) => Ok(journal.read(|log| look(&journal.header, log))),
        _ => Ok(seen),
    }
}

/// The decisions and reviews in the project's logs that wait for the user.
pub fn open_questions(project: &Project) -> Result<Vec<QuestionRequest>> {
    let mut all = Vec::new();
    for session in find(project, Filter { waiting: true, ..Filter::default() })? {
        let open = |header: &Header, log: &Log| -> Vec<_> {
            log.open_asks().into_iter().map(|(_, ask)| view::question(header, log, ask)).collect()
        };
        all.extend(read(project, &session.header.id, open)?);
    }
    Ok(all)
}
