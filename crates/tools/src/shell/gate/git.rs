//! Asks a repository what a git command would take from it.

use std::path::Path;

use super::discards::{Discard, discards, references};
use super::finding::{Finding, Stake};
use super::git_arguments::Git;
use super::inquiry::{Inquiry, is_empty_folder};
use super::repository::{Repository, Work};
use super::{head, history};
use crate::paths::resolve;
use crate::shell::line::Command;
use crate::shell::options::listed;
use crate::shell::word::Word;

pub fn check(inquiry: &Inquiry<'_>, command: &Command, earlier: &[Command]) -> Option<Finding> {
    let git = Git::of(command)?;
    let discards = discards(&git);
    if discards.is_empty() {
        return None;
    }
    let action = match git.verb.as_str() {
        "push" => "git push overwrites or deletes".to_owned(),
        "stash" | "worktree" | "submodule" | "reflog" => {
            format!("git {} {} discards", git.verb, git.operand(0)?)
        }
        verb => format!("git {verb} discards"),
    };
    let Some(folders) = git.folders(command) else {
        return match discards[..] {
            [Discard::CommitOrPaths(_)] if git.operand(0) != Some(".") => None,
            _ => Finding::unknown(action, "work in a repository that cannot be checked beforehand"),
        };
    };
    let mut stakes = Vec::new();
    if matches!(discards[..], [Discard::Remote]) {
        stakes.push(Stake::Unknown("history on the remote".to_owned()));
    }
    // A folder or a repository that is not there yet is made by the line itself.
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let Some(repository) = Repository::around(inquiry, &resolve(folder)) else { continue };
        let earlier = earlier_in(&repository, earlier);
        let judge = Judge { inquiry, repository, git: &git, earlier };
        for discard in &discards {
            match judge.stakes(discard) {
                Some(found) => stakes.extend(found),
                None => stakes.push(Stake::Unknown("work that git could not list".to_owned())),
            }
        }
    }
    Finding::of(action, stakes)
}

/// The line that a command stands for, if its verb is one of the user's aliases.
pub fn alias(inquiry: &Inquiry<'_>, command: &Command) -> Option<String> {
    const COMMON: &str = "add branch checkout clean commit diff fetch grep log ls-files merge pull push rebase \
        reset restore rev-parse rm show stash status switch";
    let git = Git::of(command)?;
    if listed(COMMON, &git.verb) {
        return None;
    }
    let repository = Repository::around(inquiry, git.folders(command)?.first()?)?;
    let meaning = repository.ask(&["config", "--get", &format!("alias.{}", git.verb)])?;
    let sources =
        |words: &[Word]| words.iter().map(|word| word.source.as_str()).collect::<Vec<_>>().join(" ");
    let rest = sources(&command.args()[git.global.len() + 1..]);
    Some(match meaning.strip_prefix('!') {
        Some(script) => format!("{script} {rest}"),
        None => format!("git {} {meaning} {rest}", sources(&git.global)),
    })
}

/// The earlier git commands of the line that work on the same repository.
fn earlier_in(repository: &Repository<'_>, earlier: &[Command]) -> Vec<Git> {
    let mut found = Vec::new();
    for command in earlier {
        if let Some(git) = Git::of(command)
            && let Some(folders) = git.folders(command)
            && folders.iter().any(|folder| resolve(folder).starts_with(&repository.top))
        {
            found.push(git);
        }
    }
    found
}

/// Asks one repository what a command would take from it, given what the line has done before.
struct Judge<'a> {
    inquiry: &'a Inquiry<'a>,
    repository: Repository<'a>,
    git: &'a Git,
    earlier: Vec<Git>,
}

impl Judge<'_> {
    fn stakes(&self, discard: &Discard) -> Option<Vec<Stake>> {
        match discard {
            Discard::Work(work, paths) => self.work(*work, paths),
            Discard::CommitOrPaths(words) => self.commit_or_paths(words),
            Discard::InTheWay(commit, paths) => self.in_the_way(commit, paths),
            Discard::Cleaned => self.cleaned(),
            Discard::References(names, commit) => self.references(names, commit.as_deref()),
            Discard::Stash(name) => self.stash(name.as_deref()),
            Discard::Checkout(folder) => self.other_checkout(folder),
            Discard::Reflogs => history::only_in_reflogs(&self.repository),
            Discard::Remote => {
                let operands = self.git.operand_texts();
                let refspecs = operands.get(1..).unwrap_or_default();
                let deletes = self.git.has("d", "--delete");
                Some(history::on_remote(&self.repository, self.git.operand(0), refspecs, deletes))
            }
            Discard::Unknown(what) => Some(vec![Stake::Unknown((*what).to_owned())]),
        }
    }

    fn came_after(&self, verbs: &str) -> bool {
        self.earlier.iter().any(|git| listed(verbs, &git.verb))
    }

    /// The line's last `git stash` that moved any work.
    fn last_stash(&self) -> Option<&Git> {
        let only_looks = |git: &Git| listed("list show", git.operand(0).unwrap_or_default());
        self.earlier.iter().rfind(|git| git.verb == "stash" && !only_looks(git))
    }

    /// The `git stash` by which the line has put all its work away.
    fn stashed_all(&self) -> Option<&Git> {
        let git = self.last_stash()?;
        let is_push = matches!(git.operand_texts()[..], [] | ["push"] | ["save", ..]);
        if is_push && git.paths.is_empty() && !git.has("pS", "--staged") { Some(git) } else { None }
    }

    fn work(&self, mut work: Work, paths: &[Word]) -> Option<Vec<Stake>> {
        if self.stashed_all().is_some() {
            return Some(Vec::new());
        }
        work.staged |= self.came_after("reset restore");
        work.untracked |= work.staged && self.came_after("add");
        let mut stakes = self.repository.uncommitted(work, &self.pathspecs(paths))?;
        // A stash that the line has applied and let go is only in these files.
        for git in self.earlier.iter().filter(|git| git.verb == "stash") {
            if matches!(git.operand(0), Some("pop" | "drop")) {
                stakes.extend(history::stashes(&self.repository, Some(git.operand(1).unwrap_or("0")))?);
            }
        }
        // An earlier reset has left the commits that it undid in these files.
        for reset in self.earlier.iter().filter(|git| git.verb == "reset" && git.paths.is_empty()) {
            if let [commit] = reset.operand_texts()[..]
                && self.repository.commit(commit).is_some()
                && !self.came_after("commit")
            {
                stakes.extend(self.references(&["HEAD".to_owned()], Some(commit))?);
            }
        }
        Some(stakes)
    }

    fn in_the_way(&self, commit: &Word, paths: &[Word]) -> Option<Vec<Stake>> {
        if self.stashed_all().is_some_and(|stash| stash.has("ua", "--include-untracked")) {
            return Some(Vec::new());
        }
        let pathspecs = self.pathspecs(paths);
        let untracked = Work { untracked: true, ..Work::default() };
        if commit.dynamic {
            return self.repository.uncommitted(untracked, &pathspecs);
        }
        let name = if commit.text == "-" { "@{-1}" } else { &commit.text };
        let found =
            self.repository.commit(name).or_else(|| self.repository.commit(&format!("origin/{name}")));
        let Some(id) = found else { return Some(Vec::new()) };
        let incoming = self.repository.missing_from_index(&id)?;
        if incoming.is_empty() {
            return Some(Vec::new());
        }
        let mut stakes = self.repository.uncommitted(untracked, &pathspecs)?;
        // A file also replaces a folder of its name, and the other way round.
        stakes.retain(|stake| match stake {
            Stake::Untracked(path) => {
                incoming.iter().any(|new| new.starts_with(path) || path.starts_with(new))
            }
            _ => false,
        });
        Some(stakes)
    }

    /// The words as git gets them. A word that is not known yet may stand for any path.
    fn pathspecs(&self, words: &[Word]) -> Vec<String> {
        let mut pathspecs = Vec::new();
        for word in words {
            match word.alternatives() {
                Some(texts) if !word.dynamic => pathspecs.extend(texts),
                _ => return Vec::new(),
            }
        }
        pathspecs
    }

    fn commit_or_paths(&self, words: &[Word]) -> Option<Vec<Stake>> {
        let (first, rest) = words.split_first()?;
        let is_file = self.repository.folder.join(&first.text).exists();
        let is_commit = first.text == "-" || self.repository.commit(&first.text).is_some();
        if is_commit && !rest.is_empty() {
            Some([self.work(Work::TRACKED, rest)?, self.in_the_way(first, rest)?].concat())
        } else if self.git.has("f", "--force") && (is_commit || !is_file) {
            Some([self.work(Work::TRACKED, &[])?, self.in_the_way(first, &[])?].concat())
        } else if is_commit {
            Some(Vec::new())
        } else {
            self.work(Work::UNSTAGED, words)
        }
    }

    fn cleaned(&self) -> Option<Vec<Stake>> {
        let git = self.git;
        let takes_ignored = git.has("xX", "");
        if self.stashed_all().is_some_and(|stash| stash.has("ua", "--include-untracked")) && !takes_ignored {
            return Some(Vec::new());
        }
        // Forced twice, it takes nested repositories too.
        let mut args = vec!["clean", "--dry-run", "-ff"];
        for flag in ["-d", "-x", "-X"] {
            if git.has(&flag[1..], "") {
                args.push(flag);
            }
        }
        for pattern in git.values("-e --exclude") {
            args.extend(["-e", pattern]);
        }
        let pathspecs = self.pathspecs(&[git.operands.as_slice(), &git.paths].concat());
        args.push("--");
        args.extend(pathspecs.iter().map(String::as_str));
        let mut stakes = Vec::new();
        for line in self.repository.ask(&args)?.lines() {
            if let Some(name) = line.strip_prefix("Would remove ")
                && !is_empty_folder(&self.repository.folder.join(name))
            {
                stakes.push(Stake::Untracked(self.repository.folder.join(name)));
            }
        }
        if self.came_after("reset restore") {
            // What was staged as new is untracked by now.
            let staged = Work { staged: true, ..Work::default() };
            stakes.extend(self.repository.uncommitted(staged, &pathspecs)?);
        }
        Some(stakes)
    }

    fn references(&self, names: &[String], commit: Option<&str>) -> Option<Vec<Stake>> {
        if !names.iter().map(String::as_str).chain(commit).any(head::is_relative) {
            return self.orphaned(names.to_vec(), commit.map(str::to_owned));
        }
        let mut stakes = Vec::new();
        for head in head::after(&self.repository, &self.earlier, self.git.chain)? {
            let doomed = names.iter().map(|name| head::seen_from(&head, name)).collect();
            stakes.extend(self.orphaned(doomed, commit.map(|commit| head::seen_from(&head, commit)))?);
        }
        Some(stakes)
    }

    /// The commits lost with the `doomed` references, given what the line has merged, saved and deleted before.
    fn orphaned(&self, mut doomed: Vec<String>, commit: Option<String>) -> Option<Vec<Stake>> {
        let mut kept = Vec::from_iter(commit);
        for (index, git) in self.earlier.iter().enumerate() {
            match (git.verb.as_str(), git.operand_texts().as_slice()) {
                // A merge may fail, so it counts only where that would stop the line.
                ("merge", merged) if !git.has("", "--abort") && git.chain == self.git.chain => {
                    kept.extend(merged.iter().map(|name| (*name).to_owned()));
                }
                // A new branch or tag, as a backup.
                ("branch" | "tag", [_] | [_, _]) if !git.has("dDmMl", "--delete") => {
                    let heads = head::after(&self.repository, &self.earlier[..index], git.chain)?;
                    kept.push(head::seen_from(heads.last()?, git.operand(1).unwrap_or("HEAD")));
                }
                ("branch" | "tag", [_, ..]) => {
                    if let Some(Discard::References(gone, _)) = references(git) {
                        doomed.extend(gone);
                    }
                }
                _ => {}
            }
        }
        history::orphaned(&self.repository, &doomed, &kept)
    }

    fn stash(&self, name: Option<&str>) -> Option<Vec<Stake>> {
        let is_latest = matches!(name, Some("0" | "stash@{0}"));
        let mut stakes = Vec::new();
        if let Some(stash) = self.last_stash() {
            let verb = stash.operand(0).unwrap_or("push");
            if verb == "apply" && is_latest {
                return Some(stakes);
            }
            if listed("push save", verb) {
                let work = if stash.has("ua", "--include-untracked") { Work::ALL } else { Work::TRACKED };
                stakes = self.repository.uncommitted(work, &self.pathspecs(&stash.paths))?;
                if is_latest && !stakes.is_empty() {
                    return Some(stakes);
                }
            }
        }
        if self.git.operands.iter().any(|word| word.dynamic) {
            return history::stashes(&self.repository, None);
        }
        stakes.extend(history::stashes(&self.repository, name)?);
        Some(stakes)
    }

    fn other_checkout(&self, word: &Word) -> Option<Vec<Stake>> {
        if word.dynamic {
            return None;
        }
        // git also takes the last part of a worktree's path.
        let named = resolve(&self.repository.folder.join(&word.text));
        let mut stakes = Vec::new();
        for line in self.repository.ask(&["worktree", "list", "--porcelain"])?.lines() {
            if let Some(folder) = line.strip_prefix("worktree ").map(Path::new)
                && (folder == named || folder.ends_with(&word.text))
                && folder.is_dir()
            {
                stakes.extend(Repository::around(self.inquiry, folder)?.uncommitted(Work::ALL, &[":/"])?);
            }
        }
        Some(stakes)
    }
}
