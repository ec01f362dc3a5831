//! Takes queued prompts back before the model has seen them.

use counsel_session::Body;

use crate::error::Result;
use crate::sessions::Sessions;

/// Returns what the user typed in each.
pub async fn withdraw(sessions: &Sessions, id: &str) -> Result<Vec<String>> {
    let handle = sessions.handle(id);
    let _door = handle.hold().await;
    let journal = sessions.journal(&handle)?;
    let queued = journal.read(|log| log.queued());
    let typed = journal.read(|log| queued.iter().filter_map(|&pos| Some(log.prompt(pos)?.typed())).collect());
    journal.append_all(queued.into_iter().map(|prompt| Body::Withdraw { prompt }).collect())?;
    Ok(typed)
}
