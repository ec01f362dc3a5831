//! Calls that the provider runs itself, which can go back only together with their results.

use std::collections::HashMap;

use super::floors::Floors;
use super::message::Route;
use crate::{Body, Log, Meaning, Pos, Step, Stop};

/// For each provider-run call or result that has its other half, or is about to get it: whether it can go
/// back as a block. A result counts only if no user text came between it and its call.
pub(super) fn intact_pairs(
    log: &Log,
    steps: &[Step<'_>],
    route: Route<'_>,
    floors: &Floors<'_>,
) -> HashMap<Pos, bool> {
    let user_spoke = |from: Pos, to: Pos| {
        log.landmarks_from(from).take_while(|(pos, _)| *pos < to).any(|(pos, body)| match body {
            Body::Reminder(reminder) => reminder.inside.is_none(),
            Body::Abandon { call } => *call == from,
            _ => log.entering(pos, body).is_some(),
        })
    };
    let mut intact = HashMap::new();
    let mut open: Vec<(Pos, &str, bool)> = Vec::new();
    for step in steps {
        for &(pos, block) in &step.blocks {
            let carried = route.owns(step) && block.native.is_some();
            match &block.meaning {
                Meaning::AdvisorCall { id } => {
                    open.push((pos, id, carried && route.advice_blocks && pos > floors.advice));
                }
                Meaning::ServerCall { id } => open.push((pos, id, carried)),
                Meaning::Advice { id, .. } | Meaning::ServerResult { id } => {
                    if let Some(index) = open.iter().rposition(|(_, call, _)| call == id) {
                        let (call, _, call_carried) = open.remove(index);
                        let as_blocks = carried && call_carried && !user_spoke(call, pos);
                        intact.extend([(call, as_blocks), (pos, as_blocks)]);
                    }
                }
                _ => {}
            }
        }
    }
    if route.resumes && matches!(steps.last().and_then(Step::stop), Some(Stop::Pause | Stop::ToolCalls)) {
        let resumable =
            open.into_iter().filter(|&(call, _, carried)| carried && !user_spoke(call, log.len()));
        intact.extend(resumable.map(|(call, ..)| (call, true)));
    }
    intact
}
