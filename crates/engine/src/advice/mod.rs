//! The consultations that counsel runs itself. Their rules are in `counsel_advisor`.

mod consult;
mod decide;
mod guidance;
mod inquiry;
mod red_team;

use counsel_api::{Event, ids, project};
use counsel_session::{Answer, Ask, Body, Matter, Note, Outcome, Pos};

use crate::turn::Turn;
use crate::waiting::only_answer;
use crate::{Attendance, Flow};

impl Turn {
    /// Leaves a choice to the user. With nobody to ask, the turn stops, and the next prompt is the answer.
    async fn ask_user(&self, call: Option<(Pos, String)>, matter: Matter) -> Flow<Option<String>> {
        let root = &self.family.root;
        let ask = Ask { id: ids::question(), call, matter };
        let pos = root.append(Body::Ask(ask.clone()))?;
        let request = root.read(|log| project::question(&root.header, log, &ask));
        if self.project().options.attendance != Attendance::Attended {
            self.project().send(Event::QuestionAsked(request));
            return Err(Outcome::Stopped("The session waits for your answer.".to_owned()));
        }
        let text =
            only_answer(self.project().ask_question(request, &self.cancel).await.ok_or(Outcome::Cancelled)?);
        root.append(Body::Answer(Answer { ask: pos, text: text.clone() }))?;
        Ok(text)
    }

    /// Shows `text` as the reply to the prompt.
    fn note(&self, message_id: String, text: String) -> Flow {
        self.journal
            .append(Body::Note(Note { id: ids::part(), message_id, prompt: self.prompt, text }))
            .map(drop)
    }
}
