//! What mining found, and why it found no more.

use std::collections::BTreeMap;

use counsel_api::Error;
use counsel_api::format::counted;
use serde::Serialize;

use super::skip::Skip;
use crate::confine::Ran;
use crate::installs;
use crate::origin::Origin;

/// Mining gives up on a command that has failed for this many commits and passed for none.
const HOPELESS: usize = 20;

#[derive(Default)]
pub struct Mined {
    /// Each commit that was looked at, newest first, with the reason if it is no task.
    pub(super) commits: Vec<(String, Option<Skip>)>,
    /// The newest commit whose tests or set-up failed.
    pub(super) first_failure: Option<(String, Ran)>,
    /// The history of a shallow clone ended before there were enough tasks.
    pub(super) is_cut_short: bool,
    /// What statements cost, in US dollars.
    pub cost: f64,
    /// Causes that the user can remove, each a paragraph.
    pub advice: Vec<String>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    commit: &'a str,
    status: &'static str,
    reason: &'static str,
}

impl Mined {
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for (commit, skip) in &self.commits {
            rows.push(match skip {
                Some(skip) => Row { commit, status: "skipped", reason: skip.reason() },
                None => {
                    Row { commit, status: "task", reason: "has tests that fail before it and pass after it" }
                }
            });
        }
        rows
    }

    pub fn tasks(&self) -> usize {
        self.commits.iter().filter(|(_, skip)| skip.is_none()).count()
    }

    pub fn commits(&self) -> usize {
        self.commits.len()
    }

    /// How many commits each reason skipped, the commonest first.
    pub fn skipped(&self) -> Vec<(usize, &'static str)> {
        let mut counts: BTreeMap<Skip, usize> = BTreeMap::new();
        for skip in self.commits.iter().filter_map(|(_, skip)| *skip) {
            *counts.entry(skip).or_default() += 1;
        }
        let mut skipped: Vec<_> = counts.into_iter().map(|(skip, count)| (count, skip.reason())).collect();
        skipped.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        skipped
    }

    fn count(&self, skips: &[Skip]) -> usize {
        self.commits.iter().filter(|(_, skip)| skip.is_some_and(|skip| skips.contains(&skip))).count()
    }

    fn failures(&self) -> usize {
        self.count(&[Skip::FailsAfter, Skip::SetupFails])
    }

    fn has_passed(&self) -> bool {
        self.tasks() + self.count(&[Skip::PassesBefore, Skip::Flaky]) > 0
    }

    pub(super) fn is_hopeless(&self) -> bool {
        !self.has_passed() && self.failures() >= HOPELESS
    }

    /// Why the result cannot be used as it is, if it cannot.
    pub fn error(&self) -> Option<Error> {
        let looked_at = counted(self.commits(), "commit");
        if !self.has_passed() && self.failures() > 0 {
            let which = if self.count(&[Skip::FailsAfter]) > 0 { "test" } else { "set-up" };
            let tried = counted(self.failures(), "commit");
            let hint = "it runs in a fresh copy of the project, from its root; tests have no network, so \
                        install what they need with --setup";
            return Some(
                Error::invalid(format!("the {which} command never passed, in {tried}")).with_hint(hint),
            );
        }
        if self.is_cut_short {
            let found = counted(self.tasks(), "task");
            let error =
                Error::invalid(format!("this is a shallow clone: it ends after {looked_at} and {found}"));
            return Some(
                error.with_hint("get the whole history with `git fetch --unshallow`, and mine again"),
            );
        }
        if self.tasks() == 0 {
            let hint = "a task is a commit that changes both code and tests, whose tests fail before it and \
                        pass after it; name tests that have unusual names with --test-files";
            return Some(
                Error::invalid(format!("no commit qualifies as a task, of {looked_at}")).with_hint(hint),
            );
        }
        None
    }

    pub(super) fn explain(&mut self, origin: &Origin) {
        let tasks = self.tasks();
        if let Some((commit, ran)) = &self.first_failure
            && self.failures() > tasks
        {
            self.advice.push(format!("At {commit:.12}, {}", ran.account()));
            if origin.root.join(".gitmodules").exists() {
                self.advice
                    .push("A copy has no submodules. If the tests need them, fetch them in --setup.".into());
            }
        }
        if self.failures() + self.count(&[Skip::PassesBefore]) > tasks
            && let Some(install) = installs::editable(origin)
        {
            self.advice.push(format!(
                "{} is an editable install, so the tests import your checkout and not the copy. Put the copy \
                 first, as in --test \"PYTHONPATH=src pytest {{tests}}\", or give it an environment of its \
                 own, as in --setup \"python3 -m venv .venv && .venv/bin/pip install -e . pytest\".",
                install.display()
            ));
        }
        if tasks == 0 && self.failures() == 0 && self.count(&[Skip::PassesBefore]) > 1 {
            self.advice.push(
                "The test command passed on every parent. Check that it runs the commit's tests, and that it \
                 exits with an error when one fails."
                    .into(),
            );
        }
        let inline = self.count(&[Skip::InlineTests]);
        if inline > 0 {
            self.advice.push(format!(
                "Tests inside source files ({}) cannot be copied without the fix, so only tests in files of \
                 their own make tasks.",
                counted(inline, "commit")
            ));
        }
    }
}
