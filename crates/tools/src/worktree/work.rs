//! What a worktree holds that the project does not.

use std::path::Path;

use super::error::Error;
use super::git;

/// How many names a description gives.
const NAMED: usize = 3;
/// The caches that merely running code leaves behind.
const LITTER: [&str; 2] = ["__pycache__", ".pytest_cache"];

#[derive(Debug, Default)]
pub struct Work {
    /// Files that are changed or untracked.
    pub changed: Vec<String>,
    /// Files and folders that git ignores, other than litter.
    pub ignored: Vec<String>,
    /// Commits that no other local branch has.
    pub commits: usize,
    /// What to merge to get them: the branch that is checked out, or else the commit.
    pub tip: String,
}

impl Work {
    /// `folder` may have been deleted by hand.
    pub(super) fn of(project: &Path, folder: &Path, branch: &str) -> Result<Self, Error> {
        let mut work = Self { tip: branch.to_owned(), ..Self::default() };
        let mut tips = Vec::new();
        if git::exists(project, &format!("refs/heads/{branch}")) {
            tips.push(format!("refs/heads/{branch}"));
        }
        if folder.is_dir() {
            work.read_status(folder)?;
            let head = git::ask(folder, ["rev-parse", "HEAD"])?;
            work.tip = git::ask(folder, ["symbolic-ref", "--short", "HEAD"]).unwrap_or_else(|_| head.clone());
            tips.push(head);
        }
        let mut count = vec!["rev-list".to_owned(), "--count".to_owned()];
        count.extend(tips);
        count.extend(["--not".to_owned(), "HEAD".to_owned()]);
        count.extend([branch, &work.tip].map(|own| format!("--exclude={own}")));
        count.extend(["--branches".to_owned(), "--".to_owned()]);
        let count = git::ask(project, count)?;
        work.commits =
            count.parse().map_err(|_| Error::new(format!("git counted {count:?}"), "try again"))?;
        Ok(work)
    }

    fn read_status(&mut self, folder: &Path) -> Result<(), Error> {
        // A look into a nested repository could run what its config names.
        let shape = ["--porcelain", "--ignored", "--untracked-files=normal", "--ignore-submodules=dirty"];
        for line in git::ask(folder, ["--no-optional-locks", "status"].into_iter().chain(shape))?.lines() {
            match line.split_at_checked(3) {
                Some(("!! ", path)) if path.split('/').any(|part| LITTER.contains(&part)) => {}
                Some(("!! ", path)) => self.ignored.push(path.to_owned()),
                Some((_, path)) => self.changed.push(path.to_owned()),
                None => {}
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.ignored.is_empty() && self.commits == 0
    }

    /// Such as `2 unmerged commits, uncommitted changes (a.rs)`.
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        match self.commits {
            0 => {}
            1 => parts.push("1 unmerged commit".to_owned()),
            count => parts.push(format!("{count} unmerged commits")),
        }
        for (kind, paths) in [("uncommitted changes", &self.changed), ("ignored files", &self.ignored)] {
            if paths.len() > NAMED {
                parts.push(format!(
                    "{kind} ({} and {} more)",
                    paths[..NAMED].join(", "),
                    paths.len() - NAMED
                ));
            } else if !paths.is_empty() {
                parts.push(format!("{kind} ({})", paths.join(", ")));
            }
        }
        if parts.is_empty() { "no work of its own".to_owned() } else { parts.join(", ") }
    }
}
