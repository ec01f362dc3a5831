//! Answers to decisions and reviews that outlived the turn that asked.

use std::sync::Arc;

use counsel_advisor::red_team::Response;
use counsel_api::{Result, Selection};
use counsel_session::{Answer, Body, Log, Matter, PromptContent, Reminder};

use super::{Submission, submit};
use crate::journal::Journal;
use crate::project::Project;
use crate::sessions;
use crate::turn::Job;
use crate::waiting::{Answers, only_answer};

/// Answers a decision or a review whose turn has ended. The answer is the session's next prompt.
pub fn later(project: &Arc<Project>, request: &str, answers: Answers) -> Result<()> {
    let waiting = sessions::open_questions(project)?.into_iter().find(|question| question.id == request);
    let waiting = waiting.ok_or_else(|| {
        counsel_api::Error::not_found(format!("No question {request} waits for an answer."))
    })?;
    let Some(text) = only_answer(answers) else {
        let journal = sessions::take_idle(project, &waiting.session_id)?;
        return journal.record(journal.read(|log| entries(&journal, log, None, None))).map(drop);
    };
    let submission = Submission::new(
        &waiting.session_id,
        None,
        Selection::default(),
        PromptContent::Text(text),
        Job::Work,
    );
    submit(project, Submission { answers: Some(waiting.id), ..submission }).map(drop)
}

/// Closes the questions that wait, and tells the clients. `text` answers the one named by `request`, else the
/// latest; any others are dismissed, so that one "proceed" never lets two commands through.
pub fn entries(journal: &Journal, log: &Log, text: Option<&str>, request: Option<&str>) -> Vec<Body> {
    let open = log.open_asks();
    let answered = request.or(open.last().map(|(_, ask)| ask.id.as_str()));
    let mut entries = Vec::new();
    for (pos, ask) in &open {
        let text = text.filter(|_| answered == Some(&ask.id));
        entries.push(Body::Answer(Answer { ask: *pos, text: text.map(str::to_owned) }));
        journal.project.announce_answers(journal.id(), &ask.id, text.map(|text| vec![vec![text.to_owned()]]));
        let told = match (&ask.matter, Response::of(text)) {
            (Matter::RedTeam { .. }, Response::Words(_)) => None,
            (Matter::RedTeam { action, .. }, response) => Some(response.told(action.as_deref())),
            (Matter::Decision { .. }, _) => {
                text.is_none().then(|| counsel_advisor::decision::told_answer(None))
            }
        };
        entries.extend(told.map(|text| Body::Reminder(Reminder { text, inside: None })));
    }
    entries
}
