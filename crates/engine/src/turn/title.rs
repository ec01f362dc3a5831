//! A title from `small_model`, in place of the prompt's first line.

use std::time::Duration;

use counsel_advisor::transcript::{clip, quote};
use counsel_provider::{Cache, Request};
use counsel_session::conversation::{Input, Message};
use counsel_session::{Header, Meaning, Role};

use super::Turn;
use crate::exchange::Exchange;
use crate::lineup::{model_ref, target_of};
use crate::sessions::title_from;

const INSTRUCTION: &str = "Give a title of at most eight words for the coding task that is quoted, in its \
                           language. Do not do the task. Reply with the title alone.";
/// A title must not keep a finished turn open for long.
const PATIENCE: Duration = Duration::from_secs(15);

impl Turn {
    /// Runs beside the session's first turn. If it fails, the title stays as it is.
    pub(super) async fn name_session(mut self) {
        if self.prompt != 0 || !self.journal.header.title.is_empty() || !self.first_time("title") {
            return;
        }
        self.cancel = self.cancel.child_token();
        let deadline = async {
            tokio::time::sleep(PATIENCE).await;
            self.cancel.cancel();
            std::future::pending().await
        };
        let title = tokio::select! { title = self.ask_for_title() => title, never = deadline => never };
        let first_line = self.journal.read(|log| title_from(&log.prompt(self.prompt)?.typed()));
        // The user may have renamed the session meanwhile.
        let is_unnamed = |header: &Header| Some(&header.title) == first_line.as_ref();
        if let (Some(title), Ok(store)) = (title, self.project().store())
            && store
                .update_header(self.journal.id(), |header| {
                    if is_unnamed(header) {
                        header.title = title
                    }
                })
                .is_ok()
        {
            self.journal.announce_session();
        }
    }

    async fn ask_for_title(&self) -> Option<String> {
        let config = &self.lineup.config;
        let name = config.agent("title")?.model.as_ref().or(config.small_model.as_ref())?;
        let target = model_ref(name).and_then(|model| target_of(config, &model));
        let warn = |error: &_| {
            self.notify_once(counsel_api::Notice::warning(format!("No title from `small_model`: {error}")))
        };
        let target = target.inspect_err(warn).ok()?;
        let task = self
            .journal
            .read(|log| Some(log.prompt(self.prompt)?.typed()))
            .filter(|task| !task.is_empty())?;
        let messages = [Message::User(vec![Input::Text(quote("user", &clip(&task, 1000)).into())])];
        let request = Request::new(&target.model, INSTRUCTION, &messages);
        let request = Request { max_output: Some(1024), cache: Cache::Off, thinking_off: true, ..request };
        let request = request.encode(&target.endpoint);
        let (blocks, _) = Exchange::new(self, &target, Role::Title).complete(&request, drop).await.ok()?;
        blocks.iter().find_map(|block| match &block.meaning {
            Meaning::Text(text) => title_from(text.trim().trim_matches('"')),
            _ => None,
        })
    }
}
