//! Takes queued prompts back: to edit them, or to send them at once.

use super::jobs::Purpose;
use super::{App, Report};

impl App {
    /// Sends the draft, and before it the queue, without waiting for the turn under way.
    pub(super) fn send_now(&mut self) {
        if self.conversation.is_busy() {
            self.withdraw(Purpose::SendNow);
        } else {
            let draft = self.composer.take();
            self.withdrawn(vec![draft], Purpose::SendNow);
        }
    }

    pub(super) fn withdraw(&mut self, purpose: Purpose) {
        let Some(id) = self.conversation.id().map(str::to_owned) else { return };
        if !self.conversation.is_busy() {
            return;
        }
        let draft = if purpose == Purpose::SendNow { self.composer.take() } else { String::new() };
        self.jobs.in_order(|workspace| async move {
            // A store that takes nothing more must not keep the turn from stopping.
            let mut prompts = workspace.withdraw(&id).await.unwrap_or_default();
            prompts.push(draft);
            if purpose != Purpose::Edit {
                workspace.abort(&id).await?;
            }
            Ok(Report::Withdrawn(prompts, purpose))
        });
    }

    pub(super) fn withdrawn(&mut self, mut prompts: Vec<String>, purpose: Purpose) {
        prompts.retain(|prompt| !prompt.is_empty());
        if prompts.is_empty() {
            return;
        }
        if purpose == Purpose::SendNow {
            let text = prompts.join("\n");
            self.composer.history.add(&text);
            return self.submit(text);
        }
        if !self.composer.is_empty() {
            prompts.push(self.composer.text());
        }
        self.composer.set(&prompts.join("\n"));
    }
}
