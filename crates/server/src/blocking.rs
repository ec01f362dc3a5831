//! Keeps requests that wait for the disk from holding up the others.

use std::future::poll_fn;
use std::pin::pin;

/// Runs the work of one request, which may block: a workspace waits up to 15 seconds for another program's
/// lock on the store. While the work runs, the runtime moves its other tasks to another thread. While it only
/// awaits, as for the end of a turn, it holds no thread.
pub async fn may_block<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| tokio::task::block_in_place(|| work.as_mut().poll(context))).await
}
