//! Words the findings: one line for the user, and for the reviewer each thing at stake and what is in it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::finding::{Commit, Finding, Stake};
use super::inquiry::Inquiry;
use super::repository::Repository;
use crate::limits::clip;
use crate::paths::distinct;

/// How many things the first line names.
const MAX_NAMED: usize = 3;
const MAX_LISTED: usize = 300;
/// How many files or commits have their content shown, and the bytes that they share.
const MAX_SHOWN: usize = 30;
const ROOM: usize = 12_000;

pub fn write(findings: &[Finding], inquiry: &Inquiry<'_>, may_read: &dyn Fn(&str) -> bool) -> Option<String> {
    if findings.is_empty() {
        return None;
    }
    let stakes = distinct(findings.iter().flat_map(|finding| &finding.stakes).flat_map(file_by_file));
    let report = Report { inquiry, may_read, share: ROOM / stakes.len().clamp(3, MAX_SHOWN) };
    let reasons = distinct(findings.iter().take(MAX_NAMED).map(|finding| report.reason(finding)));
    let mut text = reasons.join("; ").replace(char::is_control, " ");
    if let [Stake::Unknown(_)] = stakes[..] {
        return Some(text);
    }
    text += "\nAt stake:";
    for (index, stake) in stakes.iter().take(MAX_LISTED).enumerate() {
        text += &format!("\n- {}", report.heading(stake).replace(char::is_control, " "));
        if index < MAX_SHOWN {
            for line in report.content(stake).lines() {
                text += &format!("\n    {line}");
            }
        }
    }
    if stakes.len() > MAX_LISTED {
        text += "\n- and more, too many to list";
    }
    Some(text)
}

/// For a folder, the files in it.
fn file_by_file(stake: &Stake) -> Vec<Stake> {
    let (folder, like): (_, fn(PathBuf) -> Stake) = match stake {
        Stake::Untracked(path) if path.is_dir() && !path.is_symlink() => (path, Stake::Untracked),
        Stake::Unversioned(path) if path.is_dir() => (path, Stake::Unversioned),
        _ => return vec![stake.clone()],
    };
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
    let mut stakes = vec![stake.clone()];
    for entry in walk.build().flatten().take(MAX_LISTED) {
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            stakes.push(like(entry.into_path()));
        }
    }
    stakes
}

struct Report<'a> {
    inquiry: &'a Inquiry<'a>,
    may_read: &'a dyn Fn(&str) -> bool,
    /// The bytes of content for each stake.
    share: usize,
}

impl Report<'_> {
    fn label(&self, path: &Path) -> String {
        self.inquiry.toolbox.label(path)
    }

    /// Such as "git restore discards uncommitted changes to a.py, b.py".
    fn reason(&self, finding: &Finding) -> String {
        let stakes = distinct(&finding.stakes);
        let mut names = Vec::new();
        for stake in stakes.iter().take(MAX_NAMED) {
            names.push(match stake {
                Stake::Untracked(path) => format!("untracked {}", self.label(path)),
                Stake::Changed(path) => format!("uncommitted changes to {}", self.label(path)),
                Stake::Unversioned(path) => format!("{}, of which git has no copy", self.label(path)),
                Stake::History(path) => format!("git's own data in {}", self.label(path)),
                Stake::Commit(commit) => format!("commit {}", commit.id),
                Stake::Stash(stash) => format!("the stash \"{}\"", clip(&stash.subject, 80)),
                Stake::Unknown(what) => what.clone(),
            });
        }
        let mut reason = format!("{} {}", finding.action, names.join(", "));
        if stakes.len() > MAX_NAMED {
            reason += &format!(" and {} more", stakes.len() - MAX_NAMED);
        }
        reason
    }

    fn heading(&self, stake: &Stake) -> String {
        let size = |path: &Path| match path.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => "a folder".to_owned(),
            Ok(metadata) => format!("{} bytes", metadata.len()),
            Err(_) => "only in the index".to_owned(),
        };
        match stake {
            Stake::Untracked(path) => format!("{}: not tracked by git, {}", self.label(path), size(path)),
            Stake::Changed(path) => {
                format!("{}: changes that are not committed, {}", self.label(path), size(path))
            }
            Stake::Unversioned(path) => {
                format!("{}: not under the project's git, {}", self.label(path), size(path))
            }
            Stake::History(path) => {
                format!("{}: git's own data, with whatever was never pushed", self.label(path))
            }
            Stake::Commit(commit) => format!("commit {}: {}", commit.id, clip(&commit.subject, 200)),
            Stake::Stash(stash) => format!("stash {}: {}", stash.id, clip(&stash.subject, 200)),
            Stake::Unknown(what) => what.clone(),
        }
    }

    /// Nobody has allowed reading outside the project.
    fn may_show(&self, path: &Path) -> bool {
        path.starts_with(&self.inquiry.toolbox.root) && (self.may_read)(&self.label(path))
    }

    fn content(&self, stake: &Stake) -> String {
        let content = match stake {
            Stake::Untracked(path) | Stake::Unversioned(path) | Stake::Changed(path) if path.is_dir() => None,
            Stake::Untracked(path) | Stake::Unversioned(path) | Stake::Changed(path)
                if !self.may_show(path) =>
            {
                Some("(its content may not be read)".to_owned())
            }
            Stake::Untracked(path) | Stake::Unversioned(path) => self.start_of(path),
            Stake::Changed(path) => self.changes_to(path).or_else(|| self.start_of(path)),
            Stake::Commit(commit) | Stake::Stash(commit) => self.changes_in(commit, stake),
            Stake::History(_) | Stake::Unknown(_) => None,
        };
        let content = content.unwrap_or_default();
        if content.len() > self.share { format!("{}\n(cut)", clip(&content, self.share)) } else { content }
    }

    fn start_of(&self, path: &Path) -> Option<String> {
        if !path.symlink_metadata().ok()?.is_file() {
            return None;
        }
        let mut start = Vec::new();
        File::open(path).ok()?.take(self.share as u64 + 1).read_to_end(&mut start).ok()?;
        Some(if start.contains(&0) {
            "(binary)".to_owned()
        } else {
            String::from_utf8_lossy(&start).into_owned()
        })
    }

    fn changes_to(&self, path: &Path) -> Option<String> {
        let repository = Repository::around(self.inquiry, path.ancestors().find(|folder| folder.is_dir())?)?;
        hunks(&repository, &["HEAD"], path)
    }

    /// The files of a commit or a stash, and then their changes.
    fn changes_in(&self, commit: &Commit, stake: &Stake) -> Option<String> {
        let repository = Repository::around(self.inquiry, &commit.repository)?;
        let id = commit.id.as_str();
        let listing = match stake {
            Stake::Stash(_) => ["stash", "show", "--include-untracked"],
            _ => ["show", "--first-parent", "--format="],
        };
        let files =
            repository.ask(&[listing.as_slice(), &["--name-only", "--no-renames", "-z", id]].concat())?;
        let files: Vec<&str> = files.split('\0').filter(|file| !file.is_empty()).collect();
        let mut text = format!("Files: {}", files.join(", "));
        for file in files.iter().take(MAX_SHOWN) {
            let path = commit.repository.join(file);
            if text.len() < self.share
                && self.may_show(&path)
                && let Some(changes) = hunks(&repository, &[&format!("{id}^"), id], &path)
            {
                text += &format!("\n{file}:\n{changes}");
            }
        }
        Some(text)
    }
}

/// The diff of one file, without its header.
fn hunks(repository: &Repository<'_>, commits: &[&str], path: &Path) -> Option<String> {
    let options = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=1"];
    let pathspec = format!(":(literal){}", path.to_str()?);
    let diff = repository.ask(&[&options, commits, &["--", &pathspec]].concat())?;
    Some(diff[diff.find("\n@@")? + 1..].to_owned())
}
