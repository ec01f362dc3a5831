//! How a task is prepared and graded.

use serde::{Deserialize, Serialize};

/// The table `metadata.counsel` of `task.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub commit: String,
    /// The checkout that it was mined from.
    pub project: String,
    pub test_command: String,
    /// What `{tests}` stands for in grading.
    pub tests: Vec<String>,
    /// Those of the commit's test files that fail the command when they are broken. Empty if it passes anyway.
    pub tests_to_break: Vec<String>,
    /// What `{tests}` stands for in a trial's check. Absent when nothing passed at the parent.
    pub passing_before: Option<Vec<String>>,
    pub setup_command: Option<String>,
    pub test_globs: Vec<String>,
    pub deleted_tests: Vec<String>,
    pub deleted_code: Vec<String>,
    pub time_limit_sec: u32,
    /// How many files the parent had, and how many of the tests' and of the others the commit wrote.
    pub project_files: usize,
    pub test_files: usize,
    pub solution_files: usize,
}
