//! The check. It is a shell line like any other, but for needing no permission.

use std::path::PathBuf;

use counsel_advisor::verify;
use counsel_config::VerifySettings;
use counsel_session::{Body, CallView, CheckEnd, CheckStatus, RoundEvent, ToolStatus};
use serde_json::json;

use super::rounds;
use crate::advice::Consultations;
use crate::calls::{CallEnd, Pipeline};
use crate::error::{Abort, Then};
use crate::guard::Caller;

const SHELL: &str = "bash";

pub async fn run(
    consultations: &Consultations,
    pipeline: &Pipeline,
    settings: &VerifySettings,
    command: String,
) -> Result<Then, Abort> {
    let Consultations { lineup, journal, family, .. } = consultations;
    let timeout = u64::try_from(settings.timeout.as_millis()).unwrap_or(u64::MAX);
    let input =
        json!({"command": command, "workdir": lineup.config.root.to_string_lossy(), "timeout": timeout});
    let work = files_of_the_work(consultations).await;
    let before = snapshot_of(consultations, &work).await;
    let start = rounds::show(journal, RoundEvent::Check { command })?;
    let CallEnd { status, output, then, .. } =
        pipeline.run(&pipeline.call(Caller::Verification, SHELL, input)).await?;
    let view = CallView::of(SHELL, &output.text, &output.metadata);
    let status = match (status, view.exit()) {
        (ToolStatus::Completed, Some(exit)) => CheckStatus::Exited(i32::try_from(exit).unwrap_or(i32::MAX)),
        (ToolStatus::Completed, None) => CheckStatus::TimedOut(timeout),
        (ToolStatus::Interrupted, _) => CheckStatus::Interrupted,
        (ToolStatus::Failed | ToolStatus::NotRun, _) => CheckStatus::NotStarted,
    };
    let disturbed = status.passed() && snapshot_of(consultations, &work).await != before;
    let tree = if status.passed() && settings.review { family.recorder.take(None).await } else { None };
    let output = view.printed().to_owned();
    journal.append(Body::CheckEnd(CheckEnd { start, status, output, disturbed, tree }))?;
    Ok(then)
}

async fn files_of_the_work(consultations: &Consultations) -> Vec<PathBuf> {
    let Consultations { lineup, journal, family, .. } = consultations;
    let changes = journal.read(|log| verify::changes(log, verify::work_from(log)));
    let files = family.recorder.net_changes(&changes).await.unwrap_or_default();
    files.iter().map(|file| lineup.config.root.join(&file.path)).collect()
}

async fn snapshot_of(consultations: &Consultations, files: &[PathBuf]) -> Option<String> {
    if files.is_empty() {
        return None;
    }
    consultations.family.recorder.take(Some(files)).await
}
