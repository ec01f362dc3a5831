use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio_util::sync::CancellationToken;

use crate::wait_until;

/// Holds responses at a point until the test lets them go. See [`holds`](crate::holds) and
/// [`Reply::after`](crate::Reply::after).
#[derive(Clone, Debug, Default)]
pub struct Latch {
    arrivals: Arc<AtomicUsize>,
    released: CancellationToken,
}

impl Latch {
    pub fn new() -> Self {
        Self::default()
    }

    /// How many responses have got as far as the latch.
    pub fn arrivals(&self) -> usize {
        self.arrivals.load(Ordering::SeqCst)
    }

    /// Waits until a response has got as far as the latch.
    #[track_caller]
    pub fn reached(&self) {
        wait_until("a response reaches the latch", || self.arrivals() > 0);
    }

    pub fn release(&self) {
        self.released.cancel();
    }

    pub(crate) fn arrive(&self) -> impl Future<Output = ()> + use<> {
        self.arrivals.fetch_add(1, Ordering::SeqCst);
        self.released.clone().cancelled_owned()
    }
}
