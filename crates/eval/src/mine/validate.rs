//! Runs a candidate's tests as they will be graded.

use std::time::Duration;

use counsel_api::Result;

use super::skip::Skip;
use crate::confine::Ran;
use crate::copy::{Copier, Site, WorkCopy};
use crate::files;
use crate::task::Task;
use crate::test_command::{PLACEHOLDER, fill};
use crate::test_files::Kind;

const RUNS: usize = 3;
/// The longest that tests may take before their usual time is known.
const LONGEST: Duration = Duration::from_secs(10 * 60);
/// The most bytes of file names in a check, which must fit in one argument of a shell.
const CHECK_BYTES: usize = 60_000;

pub enum Validation {
    Task {
        time_limit: Duration,
        tests_to_break: Vec<String>,
    },
    /// With the run that failed, if one did.
    Skipped(Skip, Option<Ran>),
}

/// Each side has a copy of its own, since tools keep what they built from the other.
pub struct Sides {
    pub before: Copier,
    pub after: Copier,
}

/// Without a `limit`, the task gets ten times what its tests took at first, and five seconds more.
pub fn validate(
    site: Site<'_>,
    sides: &mut Sides,
    task: &Task,
    limit: Option<Duration>,
) -> Result<Validation> {
    let command = task.grading_command();
    let after = match sides.after.prepare(site, task)? {
        Ok(copy) => copy,
        Err(ran) => return Ok(Validation::Skipped(Skip::SetupFails, Some(ran))),
    };
    after.add_solution()?;
    after.add_tests()?;
    let first = after.run(&command, limit.unwrap_or(LONGEST))?;
    if !first.passed() {
        return Ok(Validation::Skipped(Skip::FailsAfter, Some(first)));
    }
    let time_limit = limit.unwrap_or(first.elapsed * 10 + Duration::from_secs(5));

    let before = match sides.before.prepare(site, task)? {
        Ok(copy) => copy,
        Err(ran) => return Ok(Validation::Skipped(Skip::SetupFails, Some(ran))),
    };
    before.add_tests()?;
    for run in 0..RUNS {
        if before.run(&command, time_limit)?.passed() {
            return Ok(Validation::Skipped(if run == 0 { Skip::PassesBefore } else { Skip::Flaky }, None));
        }
        if run > 0 && !after.run(&command, time_limit)?.passed() {
            return Ok(Validation::Skipped(Skip::Flaky, None));
        }
    }
    Ok(Validation::Task { time_limit, tests_to_break: tests_to_break(&after, task, time_limit)? })
}

/// The commit's tests, or else those with its fixtures and helpers, if breaking them fails the `solved` copy.
fn tests_to_break(solved: &WorkCopy<'_>, task: &Task, limit: Duration) -> Result<Vec<String>> {
    let all = files::list(&task.tests())?.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    for tests in [task.recipe.tests.clone(), all] {
        if !tests.is_empty() && !solved.passes_with_broken(&tests, limit)? {
            return Ok(tests);
        }
    }
    Ok(Vec::new())
}

/// The parent's own test files that pass, or `None` if none does.
pub fn passing_before(site: Site<'_>, copier: &mut Copier, task: &Task) -> Result<Option<Vec<String>>> {
    let Ok(parent) = copier.prepare(site, task)? else { return Ok(None) };
    let command = &task.recipe.test_command;
    if !command.contains(PLACEHOLDER) {
        return Ok(parent.run(command, task.time_limit())?.passed().then(Vec::new));
    }
    let test_files = task.test_files()?;
    let (mut tests, mut bytes) = (Vec::new(), 0);
    for path in files::list(&task.earlier_tests())? {
        let path = path.to_string_lossy().into_owned();
        if test_files.kind(&path) == Kind::Test && bytes < CHECK_BYTES {
            bytes += path.len() + 1;
            tests.push(path);
        }
    }
    let passing = passing_among(&parent, task, &tests)?;
    // Files that pass apart can still fail together, and no trial could pass such a check.
    let was_split = passing.len() < tests.len();
    if passing.is_empty() || (was_split && !pass_together(&parent, task, &passing)?) {
        return Ok(None);
    }
    Ok(Some(passing))
}

/// Halves a group that fails, so that a suite that passes is run once.
fn passing_among(parent: &WorkCopy<'_>, task: &Task, tests: &[String]) -> Result<Vec<String>> {
    if tests.is_empty() || pass_together(parent, task, tests)? {
        return Ok(tests.to_vec());
    }
    if tests.len() == 1 {
        return Ok(Vec::new());
    }
    let (first, second) = tests.split_at(tests.len() / 2);
    Ok([passing_among(parent, task, first)?, passing_among(parent, task, second)?].concat())
}

fn pass_together(parent: &WorkCopy<'_>, task: &Task, tests: &[String]) -> Result<bool> {
    let limit = task.time_limit().saturating_mul(tests.len() as u32).min(LONGEST.max(task.time_limit()));
    Ok(parent.run(&fill(&task.recipe.test_command, tests), limit)?.passed())
}
