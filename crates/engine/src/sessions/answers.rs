//! Closes the decisions and reviews that outlived the turn that asked.

use counsel_advisor::decision;
use counsel_advisor::red_team::Response;
use counsel_session::{Answer, Ask, Body, Log, PendingChoice, Pos, Reminder};

use super::journal::Journal;

/// The entries that close the questions that wait. The clients are told at once. `text` answers the one named by
/// `request`, else the latest; any others are dismissed, so that one "proceed" never lets two commands through.
pub fn close_questions(journal: &Journal, text: Option<&str>, request: Option<&str>) -> Vec<Body> {
    let open: Vec<(Pos, Ask)> =
        journal.read(|log| log.open_asks().into_iter().map(|(pos, ask)| (pos, ask.clone())).collect());
    let answered = request.or(open.last().map(|(_, ask)| ask.id.as_str()));
    let mut entries = Vec::new();
    for (pos, ask) in &open {
        let text = if answered == Some(&ask.id) { text } else { None };
        entries.push(Body::Answer(Answer { ask: *pos, text: text.map(str::to_owned) }));
        journal.clients.announce_answers(journal.id(), &ask.id, text.map(|text| vec![vec![text.to_owned()]]));
        if let Some(text) = journal.read(|log| for_model(log, &ask.matter, text)) {
            entries.push(Body::Reminder(Reminder { text, inside: None }));
        }
    }
    entries
}

/// What the model must be told besides the user's own words, which it reads as the prompt.
fn for_model(log: &Log, choice: &PendingChoice, answer: Option<&str>) -> Option<String> {
    match (choice, Response::of(answer)) {
        (PendingChoice::RedTeam { .. }, Response::Words(_)) => None,
        (PendingChoice::RedTeam { action, .. }, response) => Some(response.for_model(action.as_deref())),
        (PendingChoice::Decision { consultation, .. }, _) if answer.is_some() => {
            decision::opinion_for_model(log, *consultation)
        }
        (PendingChoice::Decision { .. }, _) => Some(decision::answer_for_model(log, None, None)),
    }
}
