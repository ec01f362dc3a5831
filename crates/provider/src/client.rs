//! One HTTP attempt.

use crate::{Encoded, Endpoint, Error, ErrorKind, Event};

/// Costs nothing until it is used. Clones share their connections.
#[derive(Clone, Debug, Default)]
pub struct Client {}

impl Client {
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends the request once, and returns when its response has started.
    pub async fn open(&self, endpoint: &Endpoint, _request: &Encoded) -> Result<Stream, Error> {
        Err(Error::new(ErrorKind::Other, endpoint.mask("HTTP is not built yet")))
    }
}

/// A response that has started. Dropping it cancels the request.
pub struct Stream {}

impl Stream {
    /// The events of the next network chunk that has any, or `None` after [`Event::End`]. A stream that breaks
    /// gives all that came before, and then the error. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Vec<Event>>, Error> {
        Ok(None)
    }
}
