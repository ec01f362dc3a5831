//! A commit's changes, parted into the grader's and the solution's.

use super::skip::Skip;
use crate::git::Change;
use crate::test_command::PLACEHOLDER;
use crate::test_files::{Kind, TestFiles};

#[derive(Default)]
pub struct Parted {
    /// With their fixtures and the test runner's settings.
    pub tests: Vec<Change>,
    pub code: Vec<Change>,
    /// What `{tests}` stands for.
    pub runnable: Vec<String>,
    has_tests: bool,
}

impl Parted {
    pub fn new(changes: Vec<Change>, test_files: &TestFiles) -> Self {
        let mut parted = Self::default();
        for change in changes {
            let kind = test_files.kind(&change.name());
            parted.has_tests |= matches!(kind, Kind::Test | Kind::Support);
            if kind == Kind::Test && !change.is_deleted {
                parted.runnable.push(change.name());
            }
            if kind == Kind::Code { parted.code.push(change) } else { parted.tests.push(change) }
        }
        parted
    }

    /// What rules the commit out with nothing run.
    pub fn obstacle(&self, test_command: &str) -> Option<Skip> {
        if !self.has_tests {
            Some(Skip::NoTests)
        } else if self.code.is_empty() {
            Some(Skip::NoCode)
        } else if self.runnable.is_empty() && test_command.contains(PLACEHOLDER) {
            Some(Skip::NothingToRun)
        } else {
            None
        }
    }
}
