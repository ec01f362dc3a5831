//! Shares blocking work out among the processor's cores.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

const MOST_THREADS: usize = 8;
/// Fewer are not worth starting a thread for.
const ITEMS_FOR_A_THREAD: usize = 4;

/// What `work` makes of each item, in the order of the items. After an error, no further item is begun.
pub fn try_map<T: Sync, U: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    let next = AtomicUsize::new(0);
    let take_items = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { return done };
            done.push((index, work(item).inspect_err(|_| next.store(items.len(), Relaxed))));
        }
    };
    let threads = (items.len() / ITEMS_FOR_A_THREAD).min(*CORES).min(MOST_THREADS);
    let mut done = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let others: Vec<_> =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, take_items)).collect();
        let mut done = take_items();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items_and_an_error_is_not_lost() {
        let items: Vec<u32> = (0..5000).collect();
        assert_eq!(try_map(&items, |&item| Ok::<_, u32>(item)), Ok(items.clone()));
        assert_eq!(try_map(&items, |&item| if item == 4000 { Err(item) } else { Ok(item) }), Err(4000));
    }
}
