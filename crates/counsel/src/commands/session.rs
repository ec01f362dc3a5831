//! `counsel session`

use std::ops::ControlFlow;
use std::path::Path;

use counsel_api::{Session, SessionFilter, Workspace};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, Format};
use crate::table::Column::{Number, Prose, Text};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the project's sessions, the latest first
    #[command(visible_alias = "ls")]
    List {
        /// List at most this many
        #[arg(short = 'n', long, value_name = "COUNT")]
        max_count: Option<usize>,
        /// List only those with this text in their title
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Delete sessions, with those of their subagents
    Delete {
        /// Ids from `counsel session list`
        #[arg(required = true, value_name = "ID")]
        sessions: Vec<String>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result {
    let workspace = context.history()?;
    match command {
        Command::List { max_count, search, format } => {
            let filter = SessionFilter { roots: true, limit: max_count, search, ..SessionFilter::default() };
            if format.is_json() {
                output::print_json_list(|each| Ok(workspace.each_session(&filter, each)?))
            } else {
                print_table(&*workspace, &filter)
            }
        }
        Command::Delete { sessions } => {
            // One wrong id deletes nothing.
            let found = sessions.iter().map(|id| workspace.session(id.trim()));
            for session in found.collect::<counsel_api::Result<Vec<_>>>()? {
                workspace.delete_session(&session.id).await?;
                output::print(&format!("Deleted {}: {}", session.id, session.title))?;
            }
            Ok(())
        }
    }
}

fn print_table(workspace: &dyn Workspace, filter: &SessionFilter) -> Result {
    let mut table = Table::new([Text("Session"), Text("Updated"), Number("Cost"), Prose("Title")], []);
    workspace.each_session_line(filter, &mut |line| {
        table.push([
            line.id,
            &output::moment(line.updated),
            &output::cost(line.cost, line.partial),
            line.title,
        ]);
    })?;
    table.print_or("No sessions.")
}

/// Passes over the sessions of the project's other checkouts, which `--worktree` makes.
pub fn latest_here(workspace: &dyn Workspace) -> Result<Option<Session>> {
    let root = workspace.place().worktree;
    let mut found = None;
    workspace.each_session(&SessionFilter { roots: true, ..SessionFilter::default() }, &mut |session| {
        let directory = Path::new(&session.directory);
        if !directory.starts_with(&root) && directory.is_dir() {
            return ControlFlow::Continue(());
        }
        found = Some(session);
        ControlFlow::Break(())
    })?;
    Ok(found)
}

fn latest(workspace: &dyn Workspace) -> Result<Option<Session>> {
    Ok(workspace.sessions(&SessionFilter { roots: true, limit: Some(1), ..SessionFilter::default() })?.pop())
}

/// `id`, or else that of the project's latest session.
pub fn named_or_latest(workspace: &dyn Workspace, id: Option<&str>) -> Result<String> {
    match id {
        Some(id) => Ok(id.trim().to_owned()),
        None => latest(workspace)?.map(|session| session.id).ok_or_else(|| {
            Error::new(
                "this project has no session",
                "start one with `counsel run \"PROMPT\"`, or give an id",
            )
        }),
    }
}
