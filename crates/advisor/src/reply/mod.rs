//! Reads the advisor's answer. It takes what is plain, and keeps what is not as malformed.

mod lenient;
mod opinion;
mod review;
mod verdict;

use counsel_session::{Reply, Subject, ToolCall};
use serde_json::Value;

pub use self::opinion::opinion;
pub use self::review::review;
pub use self::verdict::verdict;
use crate::tools;

/// The reply in a call, if it is one of a tool for answers. `is_in_file` takes a path and a quote.
pub fn of_call(subject: &Subject, call: &ToolCall, is_in_file: impl Fn(&str, &str) -> bool) -> Option<Reply> {
    Some(match (subject, call.name.as_str()) {
        (Subject::Decision(decision), tools::OPINION) => opinion(call, decision, is_in_file),
        (Subject::RedTeam { .. }, tools::VERDICT) => verdict(call),
        (Subject::Review { open, first_number }, tools::REVIEW) => {
            review(call, open, *first_number, is_in_file)
        }
        (_, tools::OPINION | tools::VERDICT | tools::REVIEW) => Reply::Malformed {
            text: call.input.to_string(),
            why: format!("`{}` is not the answer asked for", call.name),
        },
        _ => return None,
    })
}

/// The call that a reply in prose plainly stands for: it is the tool's arguments and nothing else, perhaps fenced.
pub fn call_in_prose(subject: &Subject, text: &str) -> Option<ToolCall> {
    let text = text.trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let input: Value =
        serde_json::from_str(fenced.map_or(text, |code| code.trim_start_matches("json"))).ok()?;
    let name = tools::answer(subject)?.name;
    input.is_object().then(|| ToolCall { id: String::new(), name, input, malformed: None })
}

/// A response with no call in it. `is_cut` means that it ran into its output limit.
pub fn prose(subject: &Subject, text: String, is_cut: bool) -> Reply {
    let why = match (tools::answer(subject), text.is_empty(), is_cut) {
        (None, false, false) => return Reply::Prose(text),
        (None, false, true) => {
            return Reply::Prose(format!("{text}\n[The output limit cut the advice off here.]"));
        }
        (_, _, true) if matches!(subject, Subject::Guidance { .. }) => {
            "it ran into its output limit before it answered. Raise the advisor's `maxTokens`".to_owned()
        }
        (_, _, true) => {
            "it ran into its output limit before it answered. Lower the effort with `agent.advisor.variant`"
                .to_owned()
        }
        (_, true, false) => "its reply was empty".to_owned(),
        (Some(tool), false, false) => format!("it answered in prose, without calling `{}`", tool.name),
    };
    Reply::Malformed { text, why }
}

/// What the advisor is told of a malformed reply, when it is asked once more.
pub fn ask_again(subject: &Subject, why: &str) -> Option<String> {
    let tool = tools::answer(subject)?.name;
    Some(format!("That reply could not be used: {why}. Call `{tool}` now, with the fields of its schema."))
}
