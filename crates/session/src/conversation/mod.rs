//! The log as one route's model should read it.
//!
//! Whatever the log holds, the result keeps the rules that all providers share: it starts with the user, no
//! message or text is empty, every call has its result straight after it, call ids are unique and portable,
//! and no assistant message ends in reasoning.

mod bookmark;
mod floors;
mod message;
mod pairs;
mod writer;

pub use self::bookmark::{Bookmark, Reading};
use self::floors::Floors;
pub use self::message::{Input, Message, Output, Route};
pub use self::writer::advice_as_text;
use crate::{Body, Log, PromptContent};

/// The messages of the next request on `route`.
pub fn conversation<'a>(log: &'a Log, route: Route<'_>) -> Vec<Message<'a>> {
    writer::write(log, route, None, &Default::default()).messages
}

/// Whether the next request on `route` holds an image or a PDF.
pub fn has_media(log: &Log, route: Route<'_>) -> bool {
    let floors = Floors::of(log, route);
    log.visible_from(floors.keep_from.max(floors.media)).any(|(pos, body)| match body {
        Body::ToolEnd(end) => !end.attachments.is_empty(),
        _ => log.entering(pos, body).is_some_and(|(_, prompt)| {
            prompt.parts.iter().any(|part| matches!(part.content, PromptContent::Media(_)))
        }),
    })
}
