//! Secrets that are kept until shortly before they expire.

use std::collections::HashMap;

use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::Error;

/// A secret is renewed this many seconds early, so that it outlasts the request's way to the server.
const MARGIN: i64 = 120;

/// `expires` counts seconds since 1970.
pub(super) fn is_fresh(expires: i64) -> bool {
    expires.saturating_sub(MARGIN) > Timestamp::now().as_second()
}

/// Each secret with its expiry, by the name of its source.
#[derive(Debug)]
pub(super) struct Leases<T>(Mutex<HashMap<String, (T, i64)>>);

impl<T> Default for Leases<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Leases<T> {
    /// Awaits `fetch` only if no fresh secret is held, or to `renew` it. Requests at one time share one fetch.
    pub async fn get(
        &self,
        source: String,
        renew: bool,
        fetch: impl Future<Output = Result<(T, i64), Error>>,
    ) -> Result<T, Error> {
        let mut held = self.0.lock().await;
        if let Some((secret, expires)) = held.get(&source)
            && is_fresh(*expires)
            && !renew
        {
            return Ok(secret.clone());
        }
        let (secret, expires) = fetch.await?;
        held.insert(source, (secret.clone(), expires));
        Ok(secret)
    }
}
