//! What the decoders of all protocols share.

use serde::Deserialize;

use crate::blocks::Blocks;
use crate::{Error, ErrorKind};

/// One protocol's reading of a response.
pub(crate) trait Dialogue: Send + Sync {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error>;
    /// Reads a response that came as one document.
    fn whole(&mut self, body: &str, blocks: &mut Blocks) -> Result<(), Error>;
    /// The connection has closed before the protocol's last event.
    fn closed(&mut self, _blocks: &mut Blocks) -> Result<(), Error> {
        Ok(())
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(garbage)
}

/// Like [`parse`], but gives `None` for an event that does not fit because its type is not among `known`.
pub(crate) fn parse_event<'a, T: Deserialize<'a>>(json: &'a str, known: &[&str]) -> Result<Option<T>, Error> {
    #[derive(Deserialize)]
    struct Tagged {
        r#type: String,
    }
    parse(json).map(Some).or_else(|error| match parse::<Tagged>(json) {
        Ok(event) if !known.contains(&event.r#type.as_str()) => Ok(None),
        _ => Err(error),
    })
}

pub(crate) fn garbage(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Other, format!("sent a response that counsel cannot read: {cause}"))
}

pub(crate) fn ended_early() -> Error {
    Error::new(ErrorKind::TRANSIENT, "ended its response before it was complete")
}

pub(crate) fn rejected_call(cause: &str) -> Error {
    Error::new(ErrorKind::RejectedCall, format!("rejected a call that the model made: {cause}"))
}
