//! What compactions and repairs have taken out of a conversation.

use super::message::Route;
use crate::{Body, Log, Pos, Repair};

/// The positions before which something no longer replays.
#[derive(Default)]
pub(super) struct Floors<'a> {
    pub summary: Option<&'a str>,
    pub keep_from: Pos,
    /// The latest change to system text, tools or earlier messages, to which Anthropic binds its thinking.
    pub prefix: Pos,
    pub reasoning: Pos,
    pub advice: Pos,
    pub media: Pos,
}

impl<'a> Floors<'a> {
    pub fn of(log: &'a Log, route: Route<'_>) -> Self {
        let mut floors = Self::default();
        for (pos, body) in log.landmarks() {
            match body {
                Body::Compaction(compaction) => {
                    floors.summary = Some(&compaction.summary);
                    floors.keep_from = compaction.keep_from;
                }
                // The start of the conversation has changed on some route, whichever this is.
                Body::Repair(repair) if !holds_for(log, pos, *repair, route) => {}
                Body::Repair(Repair::Advice) => floors.advice = pos,
                Body::Repair(Repair::Reasoning) => floors.reasoning = pos,
                Body::Repair(Repair::Media) => floors.media = pos,
                Body::Context(_) | Body::Abandon { .. } => {}
                _ => continue,
            }
            floors.prefix = pos;
        }
        floors
    }
}

/// A repair holds where it was needed: one for media on that model, and any other on that provider.
fn holds_for(log: &Log, pos: Pos, repair: Repair, route: Route<'_>) -> bool {
    let Some(refused) = (0..pos).rev().find_map(|earlier| log.step_start(earlier)) else { return true };
    refused.model.provider == route.provider && (repair != Repair::Media || refused.model.id == route.model)
}
