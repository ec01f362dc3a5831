//! The HTTP API, the Agent Client Protocol and the share page.

pub mod acp;
mod blocking;
pub mod http;
pub mod share;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use counsel_api::{Result, Workspace};

/// Gives the workspace of a folder that a client names.
pub type Open = Box<dyn Fn(&Path) -> Result<Arc<dyn Workspace>> + Send + Sync>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
