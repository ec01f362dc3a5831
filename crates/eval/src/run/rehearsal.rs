//! Runs each task's tests before anything is spent. They must still pass with the commit's change and fail without,
//! or every trial would be paid for and tell nothing.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use counsel_api::format::counted;
use counsel_api::{Error, Result};

use super::plan::Plan;
use crate::copy::{Copier, Site};
use crate::task::Task;

/// One failure may be a busy machine's.
const TRIES: usize = 2;
/// The most tasks that an error names.
const NAMED: usize = 10;

/// Each of the `graders` works on a thread of its own. `progress` gets the number of a task, and of all.
pub fn rehearse(plan: &Plan, graders: &mut [Copier], progress: &(dyn Fn(usize, usize) + Sync)) -> Result<()> {
    let waiting: BTreeSet<usize> = plan.jobs.iter().map(|job| job.task).collect();
    let tasks: Vec<&Task> = waiting.into_iter().map(|index| &plan.tasks[index]).collect();
    let next = AtomicUsize::new(0);
    let work = |copier: &mut Copier| -> Result<Vec<(String, String)>> {
        let mut broken = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let next_task = tasks.get(index).filter(|_| !plan.host.cancel.is_cancelled());
            let Some(task) = next_task else { return Ok(broken) };
            progress(index + 1, tasks.len());
            broken.extend(lasting_defect(plan.site(task), copier, task)?.map(|why| (task.name(), why)));
        }
    };
    let mut broken = Vec::new();
    std::thread::scope(|scope| -> Result<()> {
        let workers: Vec<_> = graders.iter_mut().map(|copier| scope.spawn(|| work(copier))).collect();
        for worker in workers {
            broken.extend(worker.join().map_err(|_| Error::internal("a task could not be checked"))??);
        }
        Ok(())
    })?;
    broken.sort();
    let Some((first, why)) = broken.first() else { return Ok(()) };
    plan.workshop.require_room()?;

    let names: Vec<&str> = broken.iter().take(NAMED).map(|(name, _)| name.as_str()).collect();
    let message = format!(
        "nothing was spent, since {} of {} can no longer be graded: {}{}\nIn {first}, {why}",
        broken.len(),
        counted(tasks.len(), "task"),
        names.join(", "),
        if broken.len() > NAMED { " and more" } else { "" }
    );
    Err(Error::invalid(message).with_hint(format!(
        "restore what the tests had when they were mined, such as the project's installed packages; to go on \
         without a task, delete its folder in {}",
        plan.host.data.tasks().display()
    )))
}

fn lasting_defect(site: Site<'_>, copier: &mut Copier, task: &Task) -> Result<Option<String>> {
    for _ in 1..TRIES {
        if defect(site, copier, task)?.is_none() {
            return Ok(None);
        }
    }
    defect(site, copier, task)
}

/// What is wrong with the task, as a clause.
fn defect(site: Site<'_>, copier: &mut Copier, task: &Task) -> Result<Option<String>> {
    for is_solved in [true, false] {
        let copy = match copier.prepare(site, task)? {
            Ok(copy) => copy,
            Err(ran) => return Ok(Some(format!("the set-up command fails: {}", ran.account()))),
        };
        if is_solved {
            copy.add_solution()?;
        }
        let ran = copy.grade()?;
        if ran.passed() != is_solved {
            let what = if is_solved { "fail with the commit's own change" } else { "pass with no change" };
            return Ok(Some(format!("the tests {what}: {}", ran.account())));
        }
    }
    Ok(None)
}
