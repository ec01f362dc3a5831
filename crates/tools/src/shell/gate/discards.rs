//! What a git command gives up, read from its arguments alone.

use super::git_arguments::Git;
use super::repository::Work;
use crate::shell::word::Word;

pub enum Discard {
    /// Uncommitted work in these paths; in the whole checkout if there are none.
    Work(Work, Vec<Word>),
    /// `git checkout` of words that may be a commit, paths, or a commit and paths.
    CommitOrPaths(Vec<Word>),
    /// Untracked files in these paths that the files of a commit replace.
    InTheWay(Word, Vec<Word>),
    /// What `git clean` lists.
    Cleaned,
    /// References, which are deleted or else moved to a commit. `HEAD` stands for the current branch.
    References(Vec<String>, Option<String>),
    /// One stash, or all.
    Stash(Option<String>),
    /// Another checkout, such as a worktree or a submodule, with all its work.
    Checkout(Word),
    Reflogs,
    Remote,
    Unknown(&'static str),
}

pub fn discards(git: &Git) -> Vec<Discard> {
    let forced = git.has("f", "--force");
    let named = || [git.operands.as_slice(), &git.paths].concat();
    let everything = || Discard::Work(Work::TRACKED, Vec::new());
    let owned = |index: usize| git.operand(index).map(str::to_owned);
    let mut discards = Vec::new();
    match (git.verb.as_str(), git.operand(0)) {
        ("push" | "clean" | "rm" | "read-tree", _) if git.has("n", "--dry-run") => {}
        ("push", _) if overwrites_remote(git) => discards.push(Discard::Remote),
        ("clean", _) => discards.push(Discard::Cleaned),
        ("reset", target) => {
            let is_hard = git.has("", "--hard");
            if is_hard {
                discards.push(everything());
                let commit = git.operands.first().cloned().unwrap_or_else(|| Word::literal("HEAD"));
                discards.push(Discard::InTheWay(commit, Vec::new()));
            }
            // Any other reset leaves the commits' content in the files.
            if target.is_some() && (is_hard || git.has("", "--keep") || git.has("", "--merge")) {
                discards.push(Discard::References(vec!["HEAD".to_owned()], owned(0)));
            }
        }
        ("checkout" | "switch", _) => discards = checkout(git),
        ("restore", _) if git.has("S", "--staged") && !git.has("W", "--worktree") => {}
        ("restore", _) => {
            let work = if git.has("S", "--staged") { Work::TRACKED } else { Work::UNSTAGED };
            discards.push(Discard::Work(work, named()));
            let source = git.values("-s --source").pop().map(Word::literal);
            discards.extend(source.map(|commit| Discard::InTheWay(commit, named())));
        }
        ("rm", _) if forced && !git.has("", "--cached") => {
            discards.push(Discard::Work(Work::TRACKED, named()))
        }
        ("checkout-index", _) if forced => discards.push(Discard::Work(Work::UNSTAGED, named())),
        ("read-tree", _) if git.has("u", "") && git.has("", "--reset") => discards.push(everything()),
        ("stash", Some("drop")) => discards.push(Discard::Stash(Some(owned(1).unwrap_or("0".to_owned())))),
        ("stash", Some("clear")) => discards.push(Discard::Stash(None)),
        ("branch" | "tag" | "update-ref", Some(_)) => discards.extend(references(git)),
        ("worktree", Some("remove")) if forced => discards.extend(named().pop().map(Discard::Checkout)),
        ("submodule", Some("deinit" | "update")) if forced => {
            discards.push(Discard::Unknown("any uncommitted work in the submodules"));
        }
        ("reflog", Some("expire" | "delete")) if !git.has("n", "--dry-run") => {
            discards.push(Discard::Reflogs)
        }
        ("filter-repo", _) if !git.has("", "--analyze") && !git.has("", "--dry-run") => {
            discards.push(Discard::Unknown("the history as it is now"));
        }
        _ => {}
    }
    discards
}

fn overwrites_remote(git: &Git) -> bool {
    git.has("f", "--force-with-lease")
        || git.has("d", "--delete")
        || git.has("", "--mirror")
        || git.has("", "--prune")
        || git.operands.iter().any(|refspec| refspec.text.starts_with(['+', ':']) && refspec.text != ":")
}

fn checkout(git: &Git) -> Vec<Discard> {
    let mut discards = Vec::new();
    if let Some(branch) = git.values("-B -C --force-create").first() {
        let start = git.operand(0).unwrap_or("HEAD").to_owned();
        discards.push(Discard::References(vec![format!("refs/heads/{branch}")], Some(start)));
    }
    let is_switch = git.verb == "switch" || git.has("bB", "--orphan");
    let in_the_way = git.operands.first().map(|commit| Discard::InTheWay(commit.clone(), git.paths.clone()));
    if !git.paths.is_empty() {
        // Without a commit, the files are taken from the index, which stays.
        let work = if git.operands.is_empty() { Work::UNSTAGED } else { Work::TRACKED };
        discards.push(Discard::Work(work, git.paths.clone()));
        discards.extend(in_the_way);
    } else if !is_switch && !git.operands.is_empty() {
        discards.push(Discard::CommitOrPaths(git.operands.clone()));
    } else if git.has("f", "--force") || git.has("", "--discard-changes") {
        discards.push(Discard::Work(Work::TRACKED, Vec::new()));
        discards.extend(in_the_way);
    }
    discards
}

pub fn references(git: &Git) -> Option<Discard> {
    let prefix = match git.verb.as_str() {
        "branch" if git.has("r", "--remotes") => return None,
        "branch" => "refs/heads/",
        "tag" => "refs/tags/",
        _ => "",
    };
    let full = |name: &str| format!("{prefix}{name}");
    let names = git.operand_texts();
    let forced = git.has("fDMC", "--force") || git.verb == "update-ref";
    let deletes = git.has("dD", "--delete");
    // Unforced, git itself refuses to lose a branch's commits.
    if !(forced || (deletes && git.verb == "tag")) {
        return None;
    }
    if git.operands.iter().any(|name| name.dynamic) {
        return Some(Discard::Unknown("the commits of references that are only known when the line runs"));
    }
    let is_renamed = git.verb == "branch" && (git.has("mM", "--move") || git.has("cC", "--copy"));
    let (target, commit) = match names[..] {
        _ if deletes => return Some(Discard::References(names.iter().copied().map(full).collect(), None)),
        [old, new] if is_renamed => (new, old),
        [name, commit, ..] => (name, commit),
        _ => (*names.first()?, "HEAD"),
    };
    Some(Discard::References(vec![full(target)], Some(commit.to_owned())))
}
