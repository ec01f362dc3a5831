//! What a call asks for, and who makes it.

use std::path::PathBuf;

use counsel_tools::Need;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Executor,
    /// It only reads, and only what needs no question.
    Advisor,
    /// The user needs nobody's permission.
    User,
    /// An insertion in a command's template, which needs what the executor would.
    Template,
    /// The check of a turn's work, which the user has chosen, and which runs without asking.
    Verification,
}

/// What running a call can change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// No file.
    Read,
    /// These files and no others.
    Edit(Vec<PathBuf>),
    /// Anything, as most shell lines and MCP tools can.
    Write,
}

#[derive(Clone, Debug)]
pub struct Needs {
    /// All must be granted.
    pub permissions: Vec<Need>,
    pub effect: Effect,
}

impl Needs {
    /// The same needs, with a review among the details that a question shows.
    pub fn with_review(&self, review: &str) -> Self {
        let mut needs = self.clone();
        for need in &mut needs.permissions {
            need.metadata["review"] = review.into();
        }
        needs
    }

    /// For a call that changes no file.
    pub fn reading(need: Need) -> Self {
        Self { permissions: vec![need], effect: Effect::Read }
    }

    /// For a call that changes no file, and that being offered is leave enough for.
    pub fn nothing() -> Self {
        Self { permissions: Vec::new(), effect: Effect::Read }
    }
}

/// Whether the user is asked about a call. What the rules deny is refused in each case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Asking {
    #[default]
    ByRules,
    /// A hook allows it.
    Spared,
    /// A hook wants the user asked, for this reason.
    Always(String),
}
