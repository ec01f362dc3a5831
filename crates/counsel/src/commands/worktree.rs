//! `counsel worktree`, and the `--worktree` flag's way in and out.

use std::path::{Path, PathBuf};

use counsel_api::Notice;
use counsel_config::{Project, worktree};
use counsel_tools::worktree::{Visit, Work, Worktree, Worktrees};
use serde::Serialize;

use crate::context::{Context, project};
use crate::error::{Error, Result};
use crate::output::{self, Format};
use crate::table::Column::{Prose, Text};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the project's worktrees, and the work in each
    #[command(visible_alias = "ls")]
    List {
        #[command(flatten)]
        format: Format,
    },
    /// Remove worktrees with their branches
    #[command(visible_alias = "rm")]
    Remove {
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// Also discard uncommitted changes, ignored files and unmerged commits
        #[arg(short, long)]
        force: bool,
    },
}

#[derive(Serialize)]
struct Listed {
    name: String,
    branch: String,
    folder: String,
    work: String,
}

pub fn run(command: Command, context: &Context) -> Result {
    let worktrees = of_project(context, &project(None)?)?;
    match command {
        Command::List { format } => {
            let listed: Vec<Listed> = worktrees.list().into_iter().map(Listed::of).collect();
            format.print(&listed, |listed| table(listed))
        }
        Command::Remove { names, force } => {
            for name in names {
                let worktree = worktrees.named(&name)?;
                if !worktree.exists() {
                    let hint = "`counsel worktree list` shows this project's";
                    return Err(Error::new(format!("there is no worktree {name}"), hint));
                }
                worktree.remove(force)?;
                output::print(&format!("Removed the worktree {name}."))?;
            }
            Ok(())
        }
    }
}

impl Listed {
    fn of(worktree: Worktree) -> Self {
        let work = worktree.work().map_or_else(|error| error.message, |work| work.describe());
        Self {
            folder: worktree.folder.display().to_string(),
            name: worktree.name,
            branch: worktree.branch,
            work,
        }
    }
}

fn table(listed: &[Listed]) -> String {
    let rows = listed.iter().map(|it| [it.name.clone(), it.folder.clone(), it.work.clone()]);
    Table::new([Text("Name"), Text("Folder"), Prose("Work")], rows).or("No worktrees.")
}

fn of_project(context: &Context, project: &Project) -> Result<Worktrees> {
    if !project.is_git {
        let message =
            format!("worktrees need git, and {} is not in a repository", project.directory.display());
        return Err(Error::new(message, "run `git init` there, and commit"));
    }
    let root = worktree::origin_root(&context.environment, &project.root);
    Ok(Worktrees { home: worktree::home(&context.environment, &root), project: root })
}

/// Where a run or the interface works.
pub struct Workplace {
    pub directory: PathBuf,
    visit: Option<Visit>,
}

impl Workplace {
    /// `directory` itself, or with a `name` the same folder in that worktree.
    pub fn enter(context: &Context, directory: &Path, name: Option<&str>) -> Result<Self> {
        let Some(name) = name else { return Ok(Self { directory: directory.to_owned(), visit: None }) };
        let project = project(Some(directory))?;
        let worktrees = of_project(context, &project)?;
        let wanted = worktrees.named(name)?;
        worktree::make_home(&context.environment, &worktrees.project)?;
        let visit = wanted.enter(&project.root)?;
        let root = &visit.worktree.folder;
        let same_folder = worktree::moved(directory, &project.root, root);
        Ok(Self {
            directory: if same_folder.is_dir() { same_folder } else { root.clone() },
            visit: Some(visit),
        })
    }

    /// Ends all that still runs in the worktree, and says what became of it.
    pub async fn leave(self, context: &Context) {
        let Some(visit) = self.visit else { return };
        context.engine.shutdown().await;
        let Worktree { name, folder, .. } = &visit.worktree;
        let notice = match visit.leave() {
            Ok(None) => Notice::info(format!("The worktree {name} held no work, and is removed.")),
            Ok(Some(work)) => Notice::info(farewell(name, folder, &work)),
            Err(error) => {
                Notice::warning(format!("The worktree {name} stays in {}: {error}", folder.display()))
            }
        };
        output::report_notices(&[notice]);
    }
}

fn farewell(name: &str, folder: &Path, work: &Work) -> String {
    let merge = format!("run `git merge {}` in the project.", work.tip);
    let keep = if !work.changed.is_empty() {
        format!("To merge it, commit there, then {merge}")
    } else if work.commits > 0 {
        format!("To merge it, {merge}")
    } else {
        "There is nothing to merge.".to_owned()
    };
    let remove = if work.ignored.is_empty() {
        format!("Afterwards, `counsel worktree remove {name}` clears it away.")
    } else {
        format!("`counsel worktree remove --force {name}` discards it with its ignored files.")
    };
    format!("The worktree {name} holds {}. It is in {}\n{keep} {remove}", work.describe(), folder.display())
}
