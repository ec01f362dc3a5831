//! `counsel import`

mod progress;
mod tally;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use counsel_api::Notice;
use counsel_api::format::counted;
use counsel_api::import::{Imported, convert};
use counsel_config::Project;
use counsel_session::without_lone_surrogates;
use counsel_store::opencode::{self, Database};
use serde_json::Value;

use self::progress::Progress;
use self::tally::Tally;
use crate::context::{Context, project};
use crate::error::{Error, Result};
use crate::output;

const MOST_MEGABYTES: u64 = 256;
const HOW_TO_EXPORT: &str =
    "give the output of `opencode export` or `counsel export`, saved whole and as UTF-8";

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// An export of counsel's or OpenCode's
    file: Option<PathBuf>,
    /// Read every session from OpenCode's database, which is not changed
    #[arg(long)]
    opencode: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    let here = project(None)?;
    match args.file {
        Some(file) => from_file(&file, &here, context),
        None => from_opencode(&here, context),
    }
}

/// The session joins the current project, wherever it was recorded.
fn from_file(file: &Path, here: &Project, context: &Context) -> Result {
    let invalid = |why: String| Error::new(format!("cannot import {}: {why}", file.display()), HOW_TO_EXPORT);
    let (mut sessions, left_out) =
        convert(read(file).map_err(invalid)?).map_err(|why| invalid(why.to_string()))?;
    let store = context.engine.store()?;
    for session in &mut sessions {
        let recorded = Project::find(Path::new(&session.header.directory)).ok();
        move_to(session, recorded.as_ref().filter(|recorded| recorded.root == here.root).unwrap_or(here));
    }
    let mut tally = Tally::default();
    tally.add(store, &sessions, left_out)?;
    let Some(Imported { header, .. }) = sessions.first() else { return Ok(()) };
    let mut notices = tally.notices();
    if let Some(parent) = header.parent.as_ref().filter(|parent| store.session(parent).is_err()) {
        notices
            .push(Notice::info(format!("This is a subagent's session. Import its parent, {parent}, too.")));
    }
    let subagents = sessions.iter().flat_map(|session| &session.subagents);
    notices.extend(subagents.filter(|id| store.session(id).is_err()).map(|id| {
        Notice::info(format!("The subagent's session {id} and its cost are not in the file. Import it too."))
    }));
    output::report_notices(&notices);
    let subagents = match sessions.len() - 1 {
        0 => String::new(),
        count => format!(", with {}", counted(count, "subagent session")),
    };
    output::print(&match tally.added {
        0 => format!("Already imported: {}", header.id),
        _ => format!("Imported session: {}{subagents}", header.id),
    })
}

fn read(file: &Path) -> std::result::Result<Value, String> {
    const LIMIT: u64 = MOST_MEGABYTES << 20;
    let too_large = || format!("it is larger than {MOST_MEGABYTES} MB, the limit for one file");
    let file = File::open(file).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|file| file.len() > LIMIT) {
        return Err(too_large());
    }
    let mut text = String::new();
    if file.take(LIMIT + 1).read_to_string(&mut text).map_err(|error| error.to_string())? as u64 > LIMIT {
        return Err(too_large());
    }
    text = without_lone_surrogates(text.trim_start_matches('\u{feff}'));
    serde_json::from_str(&text).map_err(|error| format!("it is not valid JSON: {error}"))
}

/// Each session joins the project that it was recorded in. One that cannot be read does not stop the others.
fn from_opencode(here: &Project, context: &Context) -> Result {
    let database =
        Database::open(&context.environment.opencode_data_dir().join("opencode.db")).map_err(Error::plain)?;
    let ids = database.session_ids().map_err(Error::plain)?;
    let store = context.engine.store()?;
    // OpenCode's id for this project, which still finds its sessions after the folder has moved.
    let known_as = std::fs::read_to_string(here.root.join(".git/opencode")).ok();
    let mut tally = Tally::default();
    let mut failures = Vec::new();
    let mut progress = Progress::new(ids.len());
    for (done, id) in ids.iter().enumerate() {
        progress.show(done);
        let converted = match database.export(id) {
            Err(changed @ opencode::Error::Changed(_)) => return Err(Error::plain(changed)),
            Err(error) => Err(error.to_string()),
            Ok(export) => convert(export).map_err(|why| why.to_string()),
        };
        let added = converted.and_then(|(mut sessions, left_out)| {
            for session in &mut sessions {
                let is_of_here = known_as.as_ref().is_some_and(|id| id.trim() == session.project_id);
                match Project::find(Path::new(&session.header.directory)) {
                    Ok(project) => move_to(session, &project),
                    Err(_) if is_of_here => move_to(session, here),
                    Err(_) => {}
                }
            }
            tally.add(store, &sessions, left_out).map_err(|error| error.for_programs)
        });
        if let Err(why) = added {
            failures.push(Notice::warning(format!("Session {id} was skipped: {why}")));
        }
    }
    drop(progress);
    output::report_notices(&[tally.notices(), failures.clone()].concat());
    let (added, projects) = (counted(tally.added, "session"), counted(tally.projects.len(), "project"));
    output::print(&match (tally.added, tally.present) {
        (0, present) => format!("Nothing new to import; {present} already here."),
        (_, 0) => format!("Imported {added} into {projects}."),
        (_, present) => format!("Imported {added} into {projects}; {present} already here."),
    })?;
    match failures.len() {
        0 => Ok(()),
        count => Err(Error::new(
            format!("{} could not be imported", counted(count, "session")),
            "see the warnings above; importing again adds only what is missing",
        )),
    }
}

fn move_to(session: &mut Imported, project: &Project) {
    session.header.project = project.root.to_string_lossy().into_owned();
    session.header.directory = project.directory.to_string_lossy().into_owned();
}
