//! What `HEAD` stands for once a line has switched branches.

use super::git_arguments::Git;
use super::history;
use super::repository::Repository;

/// What may be checked out when a command of `chain` runs after `earlier`: each a branch's full name or a commit.
/// The last is that of a line in which nothing fails. `None` if there is no telling.
pub fn after(repository: &Repository<'_>, earlier: &[Git], chain: usize) -> Option<Vec<String>> {
    let mut heads = vec![history::current_branch(repository)];
    let mut previous = "@{-1}".to_owned();
    for git in earlier {
        let is_switch = git.verb == "switch" || (git.verb == "checkout" && git.operands.len() < 2);
        if !is_switch || !git.paths.is_empty() {
            continue;
        }
        if git.operands.iter().any(|word| word.dynamic) {
            return None;
        }
        let current = heads.last()?.clone();
        let name = match git.operand(0) {
            Some("-") => previous.clone(),
            name => seen_from(&current, name.unwrap_or("HEAD")),
        };
        let leaves_branches =
            git.has("bBcCd", "--detach") || git.has("", "--create") || git.has("", "--orphan");
        let head = match repository.commit(&name) {
            // A new branch has no commits of its own yet.
            Some(commit) if leaves_branches => commit,
            Some(commit) => local_branch(repository, &name).unwrap_or(commit),
            None if git.verb == "checkout" && !repository.ask(&["ls-files", "--", &name])?.is_empty() => {
                continue;
            }
            // git makes it from a remote's branch, or the line has made it.
            None => format!("refs/heads/{name}"),
        };
        if git.chain == chain {
            heads.clear();
        }
        heads.push(head);
        previous = current;
    }
    Some(heads)
}

fn local_branch(repository: &Repository<'_>, name: &str) -> Option<String> {
    let full = repository.ask(&["rev-parse", "--verify", "--quiet", "--symbolic-full-name", name])?;
    if full.starts_with("refs/heads/") { Some(full) } else { None }
}

/// Whether a revision, such as `HEAD~3` or `@{upstream}`, starts from what is checked out.
pub fn is_relative(revision: &str) -> bool {
    steps(revision).is_some()
}

/// A name for `revision` as it is meant while `head` is checked out.
pub fn seen_from(head: &str, revision: &str) -> String {
    match steps(revision) {
        // git knows a branch's upstream only by its short name.
        Some(steps) if steps.starts_with('@') => format!("{}{steps}", head.trim_start_matches("refs/heads/")),
        Some(steps) => format!("{head}{steps}"),
        None => revision.to_owned(),
    }
}

/// What follows `HEAD`, which may be written as `@` or be left out.
fn steps(revision: &str) -> Option<&str> {
    let steps = match revision.strip_prefix("HEAD") {
        Some(steps) => steps,
        None if revision.starts_with("@{") => revision,
        None => revision.strip_prefix('@')?,
    };
    let is_step = steps.is_empty() || steps.starts_with(['~', '^']) || steps.starts_with("@{u");
    if is_step { Some(steps) } else { None }
}
