//! When the tools were at work, which tells the files that they wrote from the user's.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// A file's times come from a clock that lags by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The times during which calls that can write were running. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Activity(Arc<Mutex<Vec<Range<SystemTime>>>>);

impl Activity {
    pub(crate) async fn during<T>(&self, call: impl Future<Output = T>) -> T {
        let start = SystemTime::now() - CLOCK_TICK;
        let result = call.await;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(start..SystemTime::now());
        result
    }

    /// Whether the file was last written while such a call ran.
    pub(crate) fn wrote(&self, file: &Path) -> bool {
        let Ok(modified) = file.symlink_metadata().and_then(|metadata| metadata.modified()) else {
            return false;
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|call| call.contains(&modified))
    }
}
