//! The hooks that can send the executor back when it wants to end its turn.

use counsel_api::{Notice, printable};
use counsel_config::HookEvent;
use counsel_session::Log;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::runner::Hooks;
use crate::error::Abort;
use crate::runtime::unless_cancelled;
use crate::sessions::Family;

const EVENT: HookEvent = HookEvent::Stop;
const MOST_BLOCKS: usize = 8;

/// One turn's.
#[derive(Default)]
pub struct StopHooks {
    blocks: usize,
    /// The step after which the hooks last let the turn end. They run once for each answer.
    passed_at: Option<usize>,
}

impl StopHooks {
    /// Whether the executor is sent back. It has then been told why.
    pub async fn send_back(
        &mut self,
        hooks: &Hooks,
        family: &Family,
        cancel: &CancellationToken,
    ) -> Result<bool, Abort> {
        if hooks.matching(EVENT, &[]).is_empty() {
            return Ok(false);
        }
        let (last_step, answer) = family.root.read(last_answer);
        if self.passed_at == Some(last_step) {
            return Ok(false);
        }
        let fields = json!({ "stop_hook_active": self.blocks > 0, "last_assistant_message": answer });
        let opened = family.recorder.open(None, cancel).await?;
        let answer = unless_cancelled(cancel, hooks.run(EVENT, &[], fields)).await;
        if let Some(opened) = opened {
            family.recorder.close(opened).await?;
        }
        let answer = answer?;
        match (answer.feedback(EVENT), &answer.stops) {
            (_, Some(why)) => hooks.notify(Notice::info(printable(&format!("A hook ended the turn: {why}")))),
            (Some(_), None) if self.blocks == MOST_BLOCKS => {
                hooks.notify(Notice::warning(format!(
                    "A Stop hook has blocked {MOST_BLOCKS} times, so the turn ends."
                )));
            }
            (Some(feedback), None) => {
                self.blocks += 1;
                hooks.notify(Notice::info(printable(&feedback)));
                family.root.remind(feedback)?;
                return Ok(true);
            }
            (None, None) => {}
        }
        self.passed_at = Some(last_step);
        Ok(false)
    }
}

/// The place of the turn's latest step, and its text.
fn last_answer(log: &Log) -> (usize, String) {
    log.last_step().map(|step| (step.pos, step.text())).unwrap_or_default()
}
