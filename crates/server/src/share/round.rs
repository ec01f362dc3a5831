//! A check, a round, and how the verification ended.

use counsel_api::{Round, ToolPart, Verification};

use super::html::Html;
use super::tool;

pub fn write(html: &mut Html, round: &Round, call: &ToolPart) {
    match round {
        Round::Check(run) => {
            let summary = |html: &mut Html| {
                let status = run.status.map(|status| status.text()).unwrap_or("running".into());
                html.leaf("b", "", "Check").leaf("span", "title", &run.command);
                html.leaf("span", if round.went_badly() { "badge bad" } else { "badge good" }, &status);
            };
            html.fold("tool whole", round.went_badly(), summary, |html| tool::last_lines(html, call));
        }
        Round::SentBack(_) => _ = html.leaf("p", "divider", &round.title()),
        Round::Result(verification) => {
            html.element("section", "result", |html| {
                html.leaf("p", if verification.verified { "good" } else { "bad" }, &verification.headline());
                for detail in verification.details() {
                    html.leaf("p", "", &detail);
                }
            });
        }
    }
}

/// Its class and its text.
pub fn badge(verification: &Verification) -> (&'static str, &'static str) {
    if verification.verified { ("badge good", "Verified") } else { ("badge bad", "Not verified") }
}
