//! The parts that show verification, as the entries that they came from. No model reads those.

use counsel_session::{Body, CheckEnd, CheckStatus, Objection, RoundEvent};

use super::history::History;
use crate::{AssistantMessage, CheckRun, Round, ToolPart, Verification};

impl History<'_> {
    pub fn round(&mut self, message: &AssistantMessage, id: &str, part: &ToolPart) {
        let Some(round) = part.round() else { return };
        let (began, ended) = self.span(part.state.time());
        let event = match &round {
            Round::Check(run) => RoundEvent::Check { command: run.command.clone() },
            Round::SentBack(sent_back) => RoundEvent::SentBack(sent_back.clone()),
            Round::Result(verification) => RoundEvent::Result(logged(verification)),
        };
        let entry = counsel_session::Round { id: id.to_owned(), message_id: message.id.clone(), event };
        let start = self.push(began, Body::Round(entry));
        if let Round::Check(CheckRun { status, .. }) = round {
            let status = status.unwrap_or(CheckStatus::Interrupted);
            let output = part.view().printed().to_owned();
            self.push(
                ended,
                Body::CheckEnd(CheckEnd { start, status, output, disturbed: false, tree: None }),
            );
        }
    }
}

fn logged(shown: &Verification) -> counsel_session::Verification {
    let objection =
        |id, claim: &str| Objection { id, claim: claim.to_owned(), evidence: Vec::new(), demoted: false };
    let mut objections = Vec::new();
    for open in &shown.objections {
        objections.push(objection(Some(open.id.clone()), &open.claim));
    }
    for minor in &shown.minor {
        objections.push(objection(None, minor.trim_start_matches("Minor: ")));
    }
    let status = |exit: Option<i32>| exit.map(CheckStatus::Exited).unwrap_or(CheckStatus::Interrupted);
    counsel_session::Verification {
        failure: if shown.verified { None } else { Some(shown.reason.clone().unwrap_or_default()) },
        rounds: shown.rounds,
        takeover: shown.takeover,
        check: shown.check.as_ref().map(|check| (check.command.clone(), status(check.exit))),
        reviewed: shown.reviewed,
        objections,
        changed_tests: shown.changed_tests.clone(),
    }
}
