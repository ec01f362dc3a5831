//! What each model is told about its part in a consultation.

use counsel_session::Subject;

use crate::transcript::{blind, clip, quote};

/// For an executor that has `decide` and `red_team`.
pub const WHEN_TO_DECIDE: &str = include_str!("prompts/executor_decisions.md");
/// Goes with the advisor's last step.
pub const LAST_STEP: &str = "This is your last step. Give your answer now, in the required form.";

const EVERY_KIND: &str = include_str!("prompts/advisor.md");

/// For an executor that has the `advisor` tool.
pub fn when_to_consult(max_uses: u32) -> String {
    let uses = if max_uses == 1 { "once".to_owned() } else { format!("{max_uses} times") };
    include_str!("prompts/executor_guidance.md").replace("{max_uses}", &uses)
}

/// The advisor's system text. `own` is what the user's `advisor` agent adds.
pub fn system(subject: &Subject, own: Option<&str>) -> String {
    let kind = match subject {
        Subject::Guidance { .. } => include_str!("prompts/guidance.md"),
        Subject::Decision(_) => include_str!("prompts/decision.md"),
        Subject::Manual { .. } => include_str!("prompts/manual.md"),
        Subject::RedTeam { .. } => include_str!("prompts/red_team.md"),
        Subject::Review { .. } => include_str!("prompts/review.md"),
        Subject::Takeover { .. } => include_str!("prompts/takeover.md"),
    };
    [EVERY_KIND, kind].into_iter().chain(own).collect::<Vec<_>>().join("\n")
}

/// The last block of the advisor's first message, in about `room` tokens.
pub fn request(subject: &Subject, room: u64) -> String {
    let (from, text, ask) = match subject {
        Subject::Guidance { question: None } => return "Advise the executor on what to do next.".to_owned(),
        Subject::Guidance { question: Some(text) } => {
            ("executor's question", text.clone(), "Answer the executor.")
        }
        Subject::Decision(decision) => ("decision", blind(decision), "Look into it, then call `opinion`."),
        Subject::Manual { question } => ("user's question", question.clone(), "Answer the user."),
        Subject::RedTeam { proposal } => ("proposal", proposal.clone(), "Attack it, then call `verdict`."),
        Subject::Review { .. } => return "Review the work, then call `review`.".to_owned(),
        Subject::Takeover { .. } => return String::new(),
    };
    format!("{}{ask}", quote(from, &clip(&text, room)))
}
