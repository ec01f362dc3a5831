//! The changes to the project's files, as an advisor may see them.

use std::path::Path;

use counsel_advisor::diff::Patch;
use counsel_advisor::test_files::{is_test, touches_inline_tests};
use counsel_advisor::verify::{self, Work};
use counsel_session::{Body, CallView, Log, Pos, ToolEnd, ToolStatus};
use counsel_tools::snapshot::{FileChange, FileStatus};

use super::consultations::Consultations;
use crate::lineup::ReadFilter;

const UNRECORDED: &str =
    "[There is no snapshot of the project, so what commands changed is missing from this diff.]\n";

/// What the calls since `from` have changed. Without snapshots, and in a subagent, that is what its edits did.
pub async fn work_since(consultations: &Consultations, from: Pos) -> Work {
    let Consultations { lineup, journal, family, .. } = consultations;
    let filter = lineup.rules.advisors_view();
    let is_root = journal.id() == family.root.id();
    if is_root
        && let Some(files) =
            family.recorder.net_changes(&journal.read(|log| verify::changes(log, from))).await
    {
        return work_of(files, &filter);
    }
    let mut work = journal.read(|log| work_of_edits(log, from, &lineup.config.root, &filter));
    if is_root {
        work.patches.push(Patch { path: "other files".to_owned(), text: Some(UNRECORDED.to_owned()) });
    }
    work
}

pub fn work_of(files: Vec<FileChange>, filter: &ReadFilter) -> Work {
    let mut work = Work::default();
    for FileChange { path, status, before, patch, .. } in files {
        if status != FileStatus::Added && (is_test(&path) || touches_inline_tests(&path, &before, &patch)) {
            work.changed_tests.push(path.clone());
        }
        let text = if filter.allows(&path) { Some(patch) } else { None };
        work.patches.push(Patch { path, text });
    }
    work
}

fn work_of_edits(log: &Log, from: Pos, root: &Path, filter: &ReadFilter) -> Work {
    let mut work = Work::default();
    for (_, body) in log.visible_from(from) {
        let Body::ToolEnd(end @ ToolEnd { status: ToolStatus::Completed, .. }) = body else { continue };
        let Some(call) = log.call(end.call) else { continue };
        for (file, diff) in CallView::of(&call.name, &end.output, &end.metadata).file_diffs() {
            let path = relative(file, root);
            let removes_lines = diff.lines().any(|line| line.starts_with('-') && !line.starts_with("---"));
            if removes_lines && is_test(&path) && !work.changed_tests.contains(&path) {
                work.changed_tests.push(path.clone());
            }
            let text = if filter.allows(&path) { Some(diff.to_owned()) } else { None };
            work.patches.push(Patch { path, text });
        }
    }
    work
}

fn relative(path: &str, root: &Path) -> String {
    Path::new(path).strip_prefix(root).map_or(path.to_owned(), |path| path.to_string_lossy().into_owned())
}
