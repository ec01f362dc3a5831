//! Prompts that counsel acts on in code, with no request to the executor.

use counsel_session::{Prompt, PromptContent};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent<'a> {
    /// `@advisor QUESTION`.
    Manual(&'a str),
    /// `/red-team PROPOSAL`, or a whole prompt that asks for a review in words.
    RedTeam(&'a str),
    /// `/auto-advisor [MODE]`.
    Mode(&'a str),
    /// `/advisor [MODEL|off]`.
    Advisor(&'a str),
    /// `/verify [SETTINGS]`.
    Verify(&'a str),
    /// `/goal TEXT`.
    Goal(&'a str),
    /// `/review`, with nothing named.
    Review,
    /// `/compact [FOCUS]`.
    Compact(&'a str),
    Retry,
}

const PHRASES: [&str; 4] = ["red team this", "red-team this", "压测这个方案", "唱反调"];

pub fn intent(prompt: &str) -> Option<Intent<'_>> {
    let prompt = prompt.trim_start_matches('\u{feff}').trim();
    let argument = |name: &str| {
        let rest = strip(prompt, name)?;
        let ends_name = |next: char| next.is_whitespace() || ":,：，".contains(next) || !next.is_ascii();
        let rest = (rest.is_empty() || rest.starts_with(ends_name)).then_some(rest)?;
        Some(rest.trim_start_matches([':', ',', '：', '，']).trim())
    };
    (argument("@advisor").map(Intent::Manual))
        .or_else(|| argument("/auto-advisor").map(Intent::Mode))
        .or_else(|| argument("/advisor").map(Intent::Advisor))
        .or_else(|| argument("/red-team").map(Intent::RedTeam))
        .or_else(|| argument("/verify").map(Intent::Verify))
        .or_else(|| argument("/goal").map(Intent::Goal))
        .or_else(|| (argument("/review")?.is_empty()).then_some(Intent::Review))
        .or_else(|| argument("/compact").map(Intent::Compact))
        .or_else(|| (argument("/retry")?.is_empty()).then_some(Intent::Retry))
        .or_else(|| sentences(prompt).any(asks_for_review).then_some(Intent::RedTeam(prompt)))
}

/// Whether a logged prompt set the executor to work, which a shell line or a question to the advisor does not.
pub fn is_for_the_executor(prompt: &Prompt) -> bool {
    let is_shell_line = prompt.parts.iter().all(|part| matches!(part.content, PromptContent::Synthetic(_)));
    prompt.is_retry() || (!is_shell_line && intent(&prompt.typed()).is_none())
}

/// The text from the start of each sentence on, outside fenced code.
fn sentences(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.split("```").step_by(2).flat_map(|prose| {
        let starts = prose.char_indices().filter_map(|(at, mark)| {
            let rest = &prose[at + mark.len_utf8()..];
            let ends = "\n。！？".contains(mark)
                || ".!?".contains(mark) && !rest.starts_with(|c: char| c.is_ascii_graphic());
            ends.then_some(rest)
        });
        std::iter::once(prose).chain(starts)
    })
}

fn asks_for_review(sentence: &str) -> bool {
    let blank = |c: char| c.is_whitespace() && c != '\n';
    let sentence = sentence.trim_start_matches(blank);
    let polite = strip(sentence, "please").or_else(|| strip(sentence, "请"));
    let sentence = polite.map_or(sentence, |rest| rest.trim_start_matches(|c| blank(c) || ",，".contains(c)));
    PHRASES.iter().any(|phrase| {
        strip(sentence, phrase)
            .is_some_and(|rest| !phrase.is_ascii() || !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
    })
}

fn strip<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}
