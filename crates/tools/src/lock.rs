//! Locks that outlast a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A call that panics fails alone, so what it had locked stays usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
