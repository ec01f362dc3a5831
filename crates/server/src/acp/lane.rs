//! Work that keeps its order, and holds up nothing outside its own lane.

use tokio::task::JoinHandle;

use crate::blocking::may_block;

#[derive(Default)]
pub struct Lane {
    latest: Option<JoinHandle<()>>,
}

impl Lane {
    /// Runs `work` once all that was pushed before has ended.
    pub fn push(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        let earlier = self.latest.take();
        self.latest = Some(tokio::spawn(async move {
            if let Some(earlier) = earlier {
                _ = earlier.await;
            }
            may_block(work).await;
        }));
    }

    pub fn is_idle(&self) -> bool {
        self.latest.as_ref().is_none_or(JoinHandle::is_finished)
    }
}
