//! The permissions and questions that wait for the user, oldest first.

use std::collections::VecDeque;

use counsel_api::Millis;

use crate::dialogs::Dialog;

/// A request stays hidden until the user has stopped typing for this long, so that a key meant for the
/// composer cannot answer it.
const PAUSE: Millis = 800;

#[derive(Default)]
pub struct Requests {
    /// By request id.
    waiting: VecDeque<(String, Box<dyn Dialog>)>,
    /// The first has been drawn, and so takes the keys.
    shown: bool,
    hidden_until: Millis,
}

impl Requests {
    pub fn add(&mut self, id: &str, dialog: impl Dialog + 'static) {
        if self.waiting.iter().all(|(waiting, _)| waiting != id) {
            self.waiting.push_back((id.to_owned(), Box::new(dialog)));
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.shown &= self.waiting.front().is_some_and(|(first, _)| first != id);
        self.waiting.retain(|(waiting, _)| waiting != id);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The user has pressed a key in the composer, and may or may not have more to type.
    pub fn typed(&mut self, now: Millis, more: bool) {
        self.hidden_until = if more { now + PAUSE } else { 0 };
    }

    /// Whether one waits only for a pause in the typing.
    pub fn is_held_back(&self) -> bool {
        !self.is_empty() && !self.shown
    }

    /// Called before drawing.
    pub fn reveal(&mut self, now: Millis) {
        self.shown = !self.is_empty() && (self.shown || now >= self.hidden_until);
    }

    pub fn current(&mut self) -> Option<&mut Box<dyn Dialog>> {
        match self.waiting.front_mut() {
            Some((_, dialog)) if self.shown => Some(dialog),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialogs::Permission;

    #[test]
    fn a_request_takes_no_keys_while_the_user_types_or_before_it_is_drawn() {
        let mut requests = Requests::default();
        requests.typed(1000, true);
        for id in ["a", "b"] {
            requests.add(id, Permission::new(Default::default(), false, None));
        }
        requests.reveal(1500);
        assert!(requests.current().is_none());
        requests.reveal(1800);
        assert!(requests.current().is_some());
        requests.remove("a");
        assert!(requests.current().is_none() && requests.is_held_back());
    }
}
