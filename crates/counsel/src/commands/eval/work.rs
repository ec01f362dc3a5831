//! Work that blocks, done on another thread while this one listens for signals.

use std::pin::Pin;

use counsel_eval::Host;
use tokio::task::spawn_blocking;

use crate::error::{Error, Result};
use crate::{ask, signals};

pub struct Work {
    pub host: Host,
    signal: Pin<Box<dyn Future<Output = u8>>>,
}

impl Work {
    pub fn new(host: Host) -> Result<Self> {
        Ok(Self { host, signal: Box::pin(signals::first()?) })
    }

    /// A signal cancels the job and waits for it to tidy up. The error then says what is `kept`.
    pub async fn run<T: Send + 'static>(
        &mut self,
        kept: &str,
        job: impl FnOnce(&Host) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let host = self.host.clone();
        let mut job = spawn_blocking(move || job(&host));
        tokio::select! {
            done = &mut job => done.map_err(counsel_api::Error::internal)?,
            status = &mut self.signal => {
                self.host.cancel.cancel();
                _ = job.await;
                Err(Error::interrupted(status, kept))
            }
        }
    }

    /// The answer, or `usual` if the user only presses Enter.
    pub async fn ask(&mut self, question: &str, usual: &str) -> Result<String> {
        let question =
            if usual.is_empty() { format!("{question}: ") } else { format!("{question} [{usual}]: ") };
        let typed = tokio::select! {
            typed = spawn_blocking(move || ask::line(&question)) => typed.map_err(counsel_api::Error::internal)??,
            status = &mut self.signal => return Err(Error::interrupted(status, "nothing was spent")),
        };
        if typed.is_empty() {
            return Err(Error::new("the input ended, and nothing was spent", "run `counsel eval` again"));
        }
        Ok(if typed.trim().is_empty() { usual } else { typed.trim() }.to_owned())
    }
}
