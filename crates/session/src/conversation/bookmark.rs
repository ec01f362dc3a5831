//! Reading on from where the last request's conversation stopped changing.

use std::collections::HashSet;

use super::message::{Message, Route};
use super::writer::{Written, write};
use crate::{Log, Pos};

/// The last two messages of the user carry the marks for the provider's cache, so they are not yet final.
const UNSETTLED_USER_MESSAGES: usize = 2;

/// Serves one log on one route.
#[derive(Debug, Default)]
pub struct Bookmark {
    /// The step before which every message is settled.
    from: Option<Pos>,
    /// The length of the log at the last reading.
    seen: usize,
    /// The ids of the settled calls.
    call_ids: HashSet<String>,
}

pub struct Reading<'a> {
    /// `messages` follow those that earlier readings settled. Otherwise they are the whole conversation.
    pub continues: bool,
    pub messages: Vec<Message<'a>>,
    /// How many of them are now settled, and so are not in a reading that continues this one.
    pub settled: usize,
}

impl Bookmark {
    pub fn read_on<'a>(&mut self, log: &'a Log, route: Route<'_>) -> Reading<'a> {
        if !log.is_routine_since(self.seen) {
            *self = Self::default();
        }
        self.seen = log.len();
        let continues = self.from.is_some();
        let written = write(log, route, self.from, &self.call_ids);
        let Some((settled, from)) = first_unsettled(log, &written) else {
            return Reading { continues, messages: written.messages, settled: 0 };
        };
        self.from = Some(from);
        let settled_calls = written.call_ids.iter().filter(|&(_, &pos)| pos < from);
        self.call_ids.extend(settled_calls.map(|(&id, _)| id.to_owned()));
        Reading { continues, messages: written.messages, settled }
    }
}

/// The latest response before which no routine entry can change anything: its index, and its step.
fn first_unsettled(
    log: &Log,
    Written { messages, steps, responses, .. }: &Written<'_>,
) -> Option<(usize, Pos)> {
    if steps.iter().any(|step| step.end.is_none() || !step.open_calls().is_empty()) {
        return None;
    }
    let is_users = |index: usize| matches!(messages[index], Message::User(_));
    let first_marked =
        (0..messages.len()).filter(|&index| is_users(index)).nth_back(UNSETTLED_USER_MESSAGES - 1)?;
    let &(index, step) =
        responses.iter().rfind(|&&(index, _)| (1..first_marked).contains(&index) && is_users(index - 1))?;
    // A call that the provider runs stays together with its result.
    let parts_a_pair =
        !log.pending_calls(&steps[..step]).is_empty() || !log.pending_calls(&steps[..=step]).is_empty();
    if parts_a_pair { None } else { Some((index, steps[step].pos)) }
}
