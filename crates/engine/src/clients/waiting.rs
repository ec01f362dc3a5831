//! The requests of one kind that wait for the user.

use std::sync::Mutex;

use indexmap::IndexMap;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::error::{Abort, Error, Result};
use crate::runtime::lock;

pub struct Waiting<Request, Reply>(Mutex<IndexMap<String, (Request, oneshot::Sender<Reply>)>>);

impl<Request, Reply> Default for Waiting<Request, Reply> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Request: Clone, Reply> Waiting<Request, Reply> {
    pub fn list(&self) -> Vec<Request> {
        lock(&self.0).values().map(|(request, _)| request.clone()).collect()
    }

    pub fn reply(&self, id: &str, reply: Reply) -> Result<()> {
        let waiting = lock(&self.0).shift_remove(id);
        if let Some((_, waiter)) = waiting
            && waiter.send(reply).is_ok()
        {
            return Ok(());
        }
        Err(Error::not_found(format!("Nothing with the id {id} waits for an answer.")))
    }

    /// Calls `announce` once the request can be answered.
    pub(super) async fn wait(
        &self,
        id: &str,
        request: Request,
        announce: impl FnOnce(Request),
        cancel: &CancellationToken,
    ) -> std::result::Result<Reply, Abort> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.0).insert(id.to_owned(), (request.clone(), sender));
        announce(request);
        let reply = cancel.run_until_cancelled(receiver).await;
        lock(&self.0).shift_remove(id);
        match reply {
            Some(Ok(reply)) => Ok(reply),
            _ => Err(Abort::Cancelled),
        }
    }
}
