//! `/undo`, `/rewind` and `/redo`. What was printed stays, and a notice says what no longer counts.

use counsel_api::format::{counted, gist};
use counsel_api::{Error, MessageWithParts, Notice, Result, Session, conversation};

use super::conversation::Conversation;
use super::requests::Requests;
use super::{App, Report};

const LONGEST_QUOTE: usize = 50;

impl App {
    /// Goes back to before the message, or else one turn.
    pub(super) fn undo(&mut self, message: Option<String>) -> Result<()> {
        let before = self.conversation.idle_session()?.clone();
        self.jobs.in_order(|workspace| async move {
            workspace.revert(&before.id, message.as_deref()).await?;
            Ok(Report::Reverted(Box::new(before)))
        });
        Ok(())
    }

    pub(super) fn redo(&mut self) -> Result<()> {
        let before = self.conversation.idle_session()?.clone();
        if before.revert.is_none() {
            return Err(Error::invalid("There is nothing to redo."));
        }
        self.jobs.in_order(|workspace| async move {
            workspace.unrevert(&before.id, false).await?;
            Ok(Report::Reverted(Box::new(before)))
        });
        Ok(())
    }

    /// Takes up the conversation as an undo or a redo has left it.
    pub(super) fn show_revert(&mut self, before: &Session) -> Result<()> {
        // These name the files that were restored, and those that were not.
        let notices = self.conversation.transcript.printer.unprinted_notices();
        let messages = self.workspace.messages(&before.id)?;
        self.conversation = Conversation::open(&*self.workspace, &before.id)?;
        self.requests = Requests::default();
        self.collect_questions();
        self.conversation.transcript.printer.skip_to_last(0);

        let stood = before.standing(&messages).len();
        let stands = self.conversation.started()?.standing(&messages).len();
        let moved = &messages[stood.min(stands)..stood.max(stands)];
        let requests = conversation::requests(moved);
        let prompts: Vec<String> = requests.iter().copied().filter_map(conversation::asked).collect();
        let is_undo = stands < stood;
        // The undone prompt is offered for another try, unless the user has written something else.
        let draft = self.composer.text();
        if draft.is_empty() || draft == first_turn(&messages[stood..]) {
            self.composer.set(&if is_undo { first_turn(moved) } else { String::new() });
        }
        let what = match &prompts[..] {
            [] => "the turn".to_owned(),
            [prompt] => format!("“{}”", gist(prompt, LONGEST_QUOTE)),
            [first, ..] => {
                format!("{} from “{}” on", counted(prompts.len(), "prompt"), gist(first, LONGEST_QUOTE))
            }
        };
        let told =
            if is_undo { format!("Undid {what}. /redo restores it.") } else { format!("Restored {what}.") };
        // They come first, as they do when a frame has shown them already.
        for notice in notices {
            self.notify(notice);
        }
        self.notify(Notice::info(told));
        self.refresh_lineup()
    }
}

/// What the user typed before the first response.
fn first_turn(messages: &[MessageWithParts]) -> String {
    let mut typed = Vec::new();
    for request in conversation::requests(messages) {
        typed.extend(conversation::asked(request));
        if request.len() > 1 {
            break;
        }
    }
    typed.join("\n")
}
