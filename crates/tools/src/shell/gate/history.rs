//! What git commands would take from branches, tags, stashes and remotes.

use super::finding::{Commit, Stake};
use super::repository::Repository;

/// The commits that nothing would lead to if the `doomed` references were gone, or pointed at `kept`.
pub fn orphaned(repository: &Repository<'_>, doomed: &[String], kept: &[String]) -> Option<Vec<Stake>> {
    let mut selection: Vec<String> = doomed.iter().filter_map(|name| repository.commit(name)).collect();
    if selection.is_empty() {
        return Some(Vec::new());
    }
    selection.push("--not".to_owned());
    selection.extend(kept.iter().filter_map(|name| repository.commit(name)));
    // A stash leads to the commit that it was made on, but is not kept for long.
    selection.push("--exclude=refs/stash".to_owned());
    selection.extend(doomed.iter().map(|name| format!("--exclude={name}")));
    selection.push("--glob=refs/*".to_owned());
    let commits = repository.log(&selection.iter().map(String::as_str).collect::<Vec<_>>())?;
    Some(commits.into_iter().map(Stake::Commit).collect())
}

/// The full name of the branch that is checked out, or else `HEAD`.
pub fn current_branch(repository: &Repository<'_>) -> String {
    repository.ask(&["symbolic-ref", "--quiet", "HEAD"]).unwrap_or_else(|| "HEAD".to_owned())
}

/// The commits that only the reflogs still lead to.
pub fn only_in_reflogs(repository: &Repository<'_>) -> Option<Vec<Stake>> {
    Some(repository.log(&["--reflog", "--not", "--all"])?.into_iter().map(Stake::Commit).collect())
}

/// The stash that `name` stands for, such as `stash@{1}` or `1`; without a name, all of them.
pub fn stashes(repository: &Repository<'_>, name: Option<&str>) -> Option<Vec<Stake>> {
    let name = match name {
        Some(number) if number.parse::<u32>().is_ok() => Some(format!("stash@{{{number}}}")),
        name => name.map(str::to_owned),
    };
    let Some(id) = repository.commit(name.as_deref().unwrap_or("refs/stash")) else {
        return Some(Vec::new());
    };
    let selection = if name.is_some() { ["-1", &id] } else { ["--walk-reflogs", "refs/stash"] };
    let mut stashes = repository.log(&selection)?;
    stashes.retain(|stash| !is_applied(repository, stash));
    Some(stashes.into_iter().map(Stake::Stash).collect())
}

/// Whether the checkout already has each file as the stash has it.
fn is_applied(repository: &Repository<'_>, stash: &Commit) -> bool {
    let id = &stash.id;
    if repository.commit(&format!("{id}^3")).is_some() {
        // It holds untracked files too, which git does not compare.
        return false;
    }
    let differing = |from: &[&str]| {
        repository.ask(&[&["diff", "--name-only", "--no-relative", "--no-renames"], from, &["--"]].concat())
    };
    match (differing(&[&format!("{id}^"), id]), differing(&[id])) {
        (Some(stashed), Some(unlike)) => {
            !stashed.lines().any(|file| unlike.lines().any(|other| other == file))
        }
        _ => false,
    }
}

/// The commits that a push would take from a remote, as far as its branches were last seen from here.
/// `refspecs` are as given to `git push`; `deletes` is its `--delete`.
pub fn on_remote(
    repository: &Repository<'_>,
    remote: Option<&str>,
    refspecs: &[&str],
    deletes: bool,
) -> Vec<Stake> {
    let mut commits = Vec::new();
    if refspecs.is_empty() {
        commits.extend(repository.log(&["@{upstream}", "--not", "HEAD"]).unwrap_or_default());
    }
    for refspec in refspecs {
        let refspec = refspec.trim_start_matches('+');
        let (source, branch) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let branch = branch.trim_start_matches("refs/heads/");
        let theirs = format!("refs/remotes/{}/{branch}", remote.unwrap_or("origin"));
        let ours = repository.commit(if deletes || source.is_empty() { "HEAD" } else { source });
        if let Some(ours) = ours {
            commits.extend(repository.log(&[&theirs, "--not", &ours]).unwrap_or_default());
        }
    }
    commits.into_iter().map(Stake::Commit).collect()
}
