//! Tells from a failed command's output whether the sandbox may be the cause.

use super::layout::{Access, Layout};
use super::policy::Policy;

/// In lower case.
const REFUSALS: [&str; 8] = [
    "read-only file system",
    "permission denied",
    "operation not permitted",
    "resource busy",
    "could not write config file",
    "erofs",
    "eacces",
    "eperm",
];
const NO_NETWORK: [&str; 13] = [
    "network is unreachable",
    "could not resolve",
    "couldn't resolve",
    "failed to resolve",
    "name resolution",
    "name or service not known",
    "connection refused",
    "failed to connect",
    "dial tcp",
    "enetunreach",
    "enotfound",
    "eai_again",
    "econnrefused",
];

/// What git prints when it cannot save a setting, and still exits 0.
const QUIET_REFUSAL: &str = "error: could not write config file";

/// One line for the model.
pub fn explain(
    policy: &Policy,
    layout: impl FnOnce() -> Layout,
    output: &str,
    failed: bool,
) -> Option<String> {
    if !failed && !output.contains(QUIET_REFUSAL) {
        return None;
    }
    let layout = &layout();
    let lower = output.to_lowercase();
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| has_words(&lower, phrase));
    let mut hidden = layout.paths(Access::Hidden);
    let limit = if let Some(path) = hidden.find(|path| names(output, path, layout) && path.exists()) {
        format!("it hides {}", path.display())
    } else if has_any(&REFUSALS) {
        let writable = if policy.read_only {
            "while planning, only $TMPDIR and package caches can be written"
        } else {
            "only the project (but not git's or counsel's settings), $TMPDIR and package caches can be written"
        };
        let closed = if policy.network { "daemons are" } else { "daemons and the network are" };
        format!("{writable}, and {closed} out of reach")
    } else if !policy.network && has_any(&NO_NETWORK) {
        "the network and the user's local services are out of reach".to_owned()
    } else {
        return None;
    };
    Some(format!(
        "The sandbox may be the cause: {limit}. If there is no way within it, call bash again with `outside`"
    ))
}

/// Not as part of a longer word, as `enotfound` is of `ModuleNotFoundError`.
fn has_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric))
}

/// Whether the output names a hidden path, other than on the way to a visible one.
fn names(output: &str, hidden: &std::path::Path, layout: &Layout) -> bool {
    output.match_indices(&*hidden.to_string_lossy()).any(|(at, _)| {
        let end = |letter: char| letter.is_whitespace() || "'\"`:’".contains(letter);
        let named = output[at..].split(end).next().unwrap_or_default();
        layout.access(named.as_ref()) == Access::Hidden
    })
}
