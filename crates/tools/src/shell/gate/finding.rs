//! What the gate finds out about one command.

use std::path::PathBuf;

pub struct Finding {
    /// Such as "git restore discards".
    pub action: String,
    pub stakes: Vec<Stake>,
}

/// Something of which there may be no other copy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stake {
    /// A file or a repository that git does not track.
    Untracked(PathBuf),
    /// A tracked file with changes that are not committed.
    Changed(PathBuf),
    /// A file or folder of which git knows nothing.
    Unversioned(PathBuf),
    /// A git folder, or a part of one.
    History(PathBuf),
    Commit(Commit),
    Stash(Commit),
    /// What cannot be looked at beforehand, in words.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Commit {
    /// The top folder of its repository.
    pub repository: PathBuf,
    pub id: String,
    pub subject: String,
}

impl Finding {
    /// `None` if nothing is at stake.
    pub fn of(action: impl Into<String>, stakes: Vec<Stake>) -> Option<Self> {
        if stakes.is_empty() { None } else { Some(Self { action: action.into(), stakes }) }
    }

    pub fn unknown(action: impl Into<String>, what: impl Into<String>) -> Option<Self> {
        Self::of(action, vec![Stake::Unknown(what.into())])
    }
}
