//! When the tools were at work, which tells the files that they wrote from the user's.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::lock::lock;

/// A file's times come from a clock that lags by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The times during which calls that can write were running. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Activity(Arc<Mutex<Vec<Range<SystemTime>>>>);

impl Activity {
    pub(crate) async fn during<T>(&self, call: impl Future<Output = T>) -> T {
        let start = SystemTime::now() - CLOCK_TICK;
        let result = call.await;
        lock(&self.0).push(start..SystemTime::now());
        result
    }

    /// Whether the file was last written while such a call ran.
    pub(crate) fn wrote(&self, file: &Path) -> bool {
        let Ok(modified) = file.symlink_metadata().and_then(|metadata| metadata.modified()) else {
            return false;
        };
        lock(&self.0).iter().any(|call| call.contains(&modified))
    }
}
