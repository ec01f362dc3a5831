//! Why a commit is no task.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Merge,
    NoParent,
    NoTests,
    InlineTests,
    NoCode,
    NothingToRun,
    NoMessage,
    SetupFails,
    FailsAfter,
    PassesBefore,
    Flaky,
}

impl Skip {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Merge => "is a merge",
            Self::NoParent => "has no parent",
            Self::NoTests => "changes no test file",
            Self::InlineTests => "has its tests inside source files",
            Self::NoCode => "changes no code besides tests",
            Self::NothingToRun => "changes no test file that the command can run",
            Self::NoMessage => "has no message to make a statement from",
            Self::SetupFails => "fails the set-up command",
            Self::FailsAfter => "fails its own tests",
            Self::PassesBefore => "has tests that already pass on its parent",
            Self::Flaky => "has tests that pass only sometimes",
        }
    }
}
