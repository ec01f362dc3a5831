//! Sessions as stored things: listed, changed, forked, exported and deleted.

use counsel_api::{
    Consultation, Each, Event, Export, QuestionRequest, Session, SessionFilter, SessionLine, SessionPatch,
    dollars, ids, project as view,
};
use counsel_session::{Header, Log, recovery, undo};
use counsel_store::{Filter, Line, Session as Stored};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::runtime::now;
use crate::sessions::{MOST_ANCESTORS, Sessions, shown, tidying};

pub fn no_message(id: &str) -> Error {
    Error::not_found(format!("The session has no message {id}."))
}

pub fn each_session(sessions: &Sessions, filter: &SessionFilter, each: Each<'_, Session>) -> Result<()> {
    let project = project(sessions)?;
    sessions
        .storage
        .with(|store| store.each_session(&within(&project, filter), |stored| each(shown(&stored))))
}

pub fn each_line(
    sessions: &Sessions,
    filter: &SessionFilter,
    each: &mut dyn FnMut(SessionLine<'_>),
) -> Result<()> {
    let project = project(sessions)?;
    let show = |Line { id, title, updated, cost, is_partial }: Line<'_>| {
        each(SessionLine {
            id,
            title: view::title(title),
            updated,
            cost: dollars(cost),
            partial: is_partial,
        });
    };
    sessions.storage.with(|store| store.each_line(&within(&project, filter), show))
}

fn within<'a>(project: &'a str, filter: &'a SessionFilter) -> Filter<'a> {
    Filter {
        project: Some(project),
        roots: filter.roots,
        directory: filter.directory.as_deref(),
        search: filter.search.as_deref(),
        since: filter.start,
        limit: filter.limit,
        without_hosts: true,
        ..Filter::default()
    }
}

/// The name under which the store has the project's sessions, once they have followed a renamed folder.
fn project(sessions: &Sessions) -> Result<String> {
    sessions.follow_folder()?;
    Ok(sessions.config.root())
}

fn find(sessions: &Sessions, filter: Filter<'_>) -> Result<Vec<Stored>> {
    let project = project(sessions)?;
    sessions.storage.with(|store| store.list(&Filter { project: Some(&project), ..filter }))
}

/// The latest sessions whose project's folder is gone.
pub fn stranded(sessions: &Sessions) -> Result<Vec<Session>> {
    let latest = Filter { roots: true, without_hosts: true, limit: Some(200), ..Filter::default() };
    let mut found = sessions.storage.with(|store| store.list(&latest))?;
    found.retain(|session| !std::path::Path::new(&session.header.project).exists());
    Ok(found.iter().map(shown).collect())
}

pub fn children(sessions: &Sessions, id: &str) -> Result<Vec<Session>> {
    sessions.storage.session(id)?;
    Ok(sessions.storage.with(|store| store.children(id))?.iter().map(shown).collect())
}

pub fn update(sessions: &Sessions, id: &str, patch: SessionPatch) -> Result<Session> {
    sessions.storage.with(|store| store.update_header(id, |header| apply(patch, header)))?;
    let session = shown(&sessions.storage.session(id)?);
    sessions.clients.send(Event::session_updated(session.clone()));
    Ok(session)
}

fn apply(patch: SessionPatch, header: &mut Header) {
    if let Some(title) = patch.title {
        header.title = title;
    }
    if let Some(rules) = patch.permission {
        header.permission = json!(rules);
    }
    if let Some(metadata) = patch.metadata {
        header.metadata = Value::Object(metadata);
    }
    if let Some(archived) = patch.time.archived {
        header.archived = Some(archived);
    }
    if let Some(url) = patch.share {
        header.share_url = url;
    }
}

pub async fn delete(sessions: &Sessions, id: &str) -> Result<()> {
    let mut family = sessions.storage.with(|store| store.descendants(id))?;
    family.push(sessions.storage.session(id)?);
    for session in family.iter().rev() {
        sessions.handle(&session.header.id).abort().await;
    }
    sessions.jobs.stop_all(Some(id)).await;
    let had_snapshots =
        sessions.storage.with(|store| store.snapshot_trees(Some(id))).is_ok_and(|trees| !trees.is_empty());
    sessions.storage.with(|store| store.delete(id))?;
    for session in &family {
        sessions.clients.send(Event::session_deleted(shown(session)));
    }
    if had_snapshots && let Some(session) = family.last() {
        tidying::tidy(&sessions.config.loaded().environment, session.header.project.as_ref()).await;
    }
    Ok(())
}

pub fn fork(sessions: &Sessions, id: &str, before: Option<&str>) -> Result<Session> {
    let origin = sessions.storage.session(id)?.header;
    let log = sessions.storage.load(id)?;
    let end = match before {
        Some(message) => undo::start_of(&log, message).ok_or_else(|| no_message(message))?,
        None => log.len(),
    };
    let copy: Log = counsel_session::fork::fork(&log, end, id, now(), ids::of_kind).into_iter().collect();
    let header =
        Header { title: fork_title(&origin.title), permission: origin.permission, ..sessions.new_header() };
    sessions.add(&header, copy.summary(), &copy)
}

fn fork_title(title: &str) -> String {
    if let Some((stem, number)) = title.strip_suffix(')').and_then(|title| title.rsplit_once(" (fork #"))
        && let Ok(number) = number.parse::<u16>()
    {
        return format!("{stem} (fork #{})", u32::from(number) + 1);
    }
    format!("{title} (fork #1)").trim_start().to_owned()
}

pub fn export(sessions: &Sessions, id: &str, sanitize: bool) -> Result<Export> {
    export_tree(sessions, id, sanitize, 0)
}

fn export_tree(sessions: &Sessions, id: &str, sanitize: bool, depth: usize) -> Result<Export> {
    let mut children = Vec::new();
    if depth < MOST_ANCESTORS {
        for child in sessions.storage.with(|store| store.children(id))? {
            children.push(export_tree(sessions, &child.header.id, sanitize, depth + 1)?);
        }
    }
    let messages = read_settled(sessions, id, view::exported_messages)?;
    Ok(view::export(shown(&sessions.storage.session(id)?), messages, children, sanitize))
}

/// The project's consultations, after closing the turns of processes that died.
pub fn each_consultation(sessions: &Sessions, each: Each<'_, Consultation>) -> Result<()> {
    for session in find(sessions, Filter { unfinished: true, ..Filter::default() })? {
        read_settled(sessions, &session.header.id, |_, _| ())?;
    }
    let project = project(sessions)?;
    sessions
        .storage
        .with(|store| store.consultations(&project, |id, recorded| each(view::consultation(id, recorded))))
}

/// The consultations of one session and its subagents.
pub fn each_consultation_below(sessions: &Sessions, id: &str, each: Each<'_, Consultation>) -> Result<()> {
    let mut family = vec![sessions.storage.session(id)?];
    family.extend(sessions.storage.with(|store| store.descendants(id))?);
    let mut all = Vec::new();
    for session in family.iter().rev() {
        all.extend(read_settled(sessions, &session.header.id, view::consultations)?);
    }
    all.sort_by_key(|consultation| consultation.time);
    _ = all.into_iter().try_for_each(each);
    Ok(())
}

/// Looks at a log, after closing the turn of a process that died, so that nothing looks as if it still ran.
pub fn read_settled<T>(sessions: &Sessions, id: &str, look: impl Fn(&Header, &Log) -> T) -> Result<T> {
    let header = sessions.storage.session(id)?.header;
    let (seen, is_open) = sessions.read(id, |log| (look(&header, log), recovery::is_open(log)))?;
    let handle = sessions.handle(id);
    if is_open
        && let Some(_door) = handle.try_hold()
        && let Ok(journal) = sessions.take_idle(&handle)
    {
        return Ok(journal.read(|log| look(&header, log)));
    }
    Ok(seen)
}

/// The decisions and reviews in the project's logs that wait for the user.
pub fn open_questions(sessions: &Sessions) -> Result<Vec<QuestionRequest>> {
    let mut all = Vec::new();
    for Stored { header, .. } in
        find(sessions, Filter { waiting: true, without_hosts: true, ..Filter::default() })?
    {
        sessions.read(&header.id, |log| {
            all.extend(log.open_asks().into_iter().map(|(_, ask)| view::question(&header, log, ask)));
        })?;
    }
    Ok(all)
}
