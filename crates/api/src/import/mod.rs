//! From an export, OpenCode's or ours, to sessions that can be stored and continued.
//!
//! The inverse of [`crate::project`]. No step has a protocol or provider JSON, and no call is left without a
//! result, so an imported log replays on every route and nothing in it ever runs.

mod advice;
mod calls;
mod history;
mod left_out;
mod messages;
mod money;
mod opencode_2;
mod parts;
mod read;
mod rounds;
mod step;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use counsel_session::{Header, Log, ModelRef, Summary};
use serde_json::{Value, json};

use self::history::History;
pub use self::left_out::LeftOut;
pub use self::read::Invalid;
use self::read::Source;
use crate::{MessageWithParts, PermissionAction, Session, ToolPart, ids};

/// A session for the store. Its project and directory are those that the export names.
#[derive(Debug)]
pub struct Imported {
    pub header: Header,
    pub summary: Summary,
    pub log: Log,
    /// The project's id in the program that made the export.
    pub project_id: String,
    /// The sessions that its calls ran. OpenCode's export holds neither them nor their cost.
    pub subagents: BTreeSet<String>,
}

/// The export's session, and after it those of its subagents.
pub fn convert(export: Value) -> Result<(Vec<Imported>, LeftOut), Invalid> {
    let (mut sessions, mut seen, mut left_out) = (Vec::new(), HashSet::new(), LeftOut::default());
    let mut waiting = vec![read::source(export, None, &mut left_out)?];
    while let Some(mut source) = waiting.pop() {
        if !seen.insert(source.info.id.clone()) {
            return Err(Invalid(format!("it holds session {} twice", source.info.id)));
        }
        sessions.push(session(&source, &mut left_out));
        waiting.extend(source.children.drain(..).rev());
    }
    Ok((sessions, left_out))
}

fn session(source: &Source, left_out: &mut LeftOut) -> Imported {
    let info = &source.info;
    let log = History::write(source, left_out);
    let mut summary = Summary { updated: info.time.updated, ..log.summary().clone() };
    if summary.model.as_ref().is_none_or(|model| model.id.is_empty()) {
        summary.agent.clone_from(&info.agent);
        summary.model = info.model.as_ref().map(|model| ModelRef::new(&model.provider_id, &model.id));
    }
    let subagents = source.messages.iter().flat_map(MessageWithParts::calls).filter_map(ToolPart::subagent);
    let subagents = subagents.filter(|id| ids::validate("ses", id).is_ok()).map(str::to_owned).collect();
    Imported { header: header(info, left_out), summary, log, project_id: info.project_id.clone(), subagents }
}

fn header(info: &Session, left_out: &mut LeftOut) -> Header {
    // An export can come from anyone, so it may tighten the user's permissions and never loosen them.
    let (denials, others): (Vec<_>, Vec<_>) =
        info.permission.iter().flatten().partition(|rule| rule.action == PermissionAction::Deny);
    others.iter().for_each(|_| left_out.add("permission rules other than `deny`"));
    info.share.iter().for_each(|_| left_out.add("share links"));
    let depth = Path::new(&info.path).components().count();
    let directory = Path::new(&info.directory);
    let root = directory.ancestors().nth(depth).filter(|root| root.parent().is_some()).unwrap_or(directory);
    Header {
        id: info.id.clone(),
        parent: info.parent_id.clone(),
        project: root.to_string_lossy().into_owned(),
        directory: info.directory.clone(),
        title: info.title.clone(),
        created: info.time.created,
        archived: info.time.archived,
        permission: info.permission.as_ref().map_or(Value::Null, |_| json!(denials)),
        metadata: json!(info.metadata),
        ..Header::default()
    }
}
