//! What each model is told in a round. A reviewer and a model that takes over get none of the executor's transcript.

use counsel_session::{Log, Reply, SentBack};

use super::objections::open_objections;
use super::progress::Progress;
use super::work::Work;
use crate::diff;
use crate::transcript::{clip, quote, users_words};

const TAKE_OVER: &str = include_str!("../prompts/takeover.md");
/// The most of a check's output that goes back to whoever works, in tokens.
const LONGEST_OUTPUT: u64 = 8000;

/// The blocks of the reviewer's first message, in about `room` tokens.
pub fn for_reviewer(log: &Log, work: &Work, instructions: &str, room: u64) -> Vec<String> {
    let progress = Progress::of(log);
    let mut blocks = users_words(log, instructions, room / 4);
    let mut text = state_of_the_work(log, &progress, work, room / 4 * 3);
    if !open_objections(log).is_empty() {
        let answer = match progress.takeovers_reply {
            Some(Reply::Prose(answer)) => answer.clone(),
            _ => latest_words(log),
        };
        text.push_str(&quote("executor's answer to the objections", &clip(&answer, room / 10)));
    }
    blocks.push(text);
    blocks
}

/// The first prompt of the model that takes over, in about `room` tokens.
pub fn for_takeover(log: &Log, work: &Work, room: u64) -> String {
    let asked = users_words(log, "", room / 4).concat();
    format!("{TAKE_OVER}\n{asked}{}", state_of_the_work(log, &Progress::of(log), work, room / 4 * 3))
}

/// What sends a model back to its work. The log does not hold `sent_back` yet.
pub fn for_worker(log: &Log, sent_back: &SentBack) -> String {
    let SentBack { round, rounds, why, .. } = sent_back;
    let mut text = format!("counsel has not verified the work: {why}. This is round {round} of {rounds}.\n");
    if let Some((command, end)) = Progress::of(log).check
        && !end.status.passed()
    {
        text.push_str(&quote("check", &check_report(command, end, LONGEST_OUTPUT)));
        text.push_str("Find the cause and fix it. Do not weaken the tests or the check.\n");
    }
    let objections = objections(log);
    if !objections.is_empty() {
        text.push_str(&objections);
        text.push_str(
            "Fix each objection, or say in your last message why it is wrong. The reviewer reads that message and \
             the files, and nothing else of this conversation.\n",
        );
    }
    text + "When you end your turn, the work is verified again."
}

/// How the executor hears of a takeover.
pub fn after_takeover(model: &str, last_message: &str) -> String {
    format!(
        "Your work was not verified, so {model} took over and may have changed any file. The user saw its last \
         message:\n{}",
        quote("takeover", last_message)
    )
}

fn state_of_the_work(log: &Log, progress: &Progress<'_>, work: &Work, room: u64) -> String {
    let diff = diff::fit(&work.patches, room / 4 * 3);
    let mut text = quote("diff", if diff.is_empty() { "No file was changed." } else { &diff });
    if let Some((command, end)) = progress.check {
        text.push_str(&quote("check", &check_report(command, end, LONGEST_OUTPUT.min(room / 8))));
    }
    if !work.changed_tests.is_empty() {
        let names = work.changed_tests.join("\n");
        text.push_str(&quote("existing tests that the work changed or deleted", &clip(&names, room / 16)));
    }
    text + &objections(log)
}

fn check_report(command: &str, end: &counsel_session::CheckEnd, room: u64) -> String {
    format!("$ {command}\n{}\n[The check {}.]", clip(end.output.trim_end(), room), end.status.text())
}

fn objections(log: &Log) -> String {
    let lines: Vec<String> = open_objections(log).iter().map(|objection| objection.text()).collect();
    if lines.is_empty() { String::new() } else { quote("open objections", &lines.join("\n")) }
}

/// The executor's last message, of this turn or an earlier one.
fn latest_words(log: &Log) -> String {
    let steps = log.steps_from(0);
    let last = steps.iter().rfind(|step| step.replays() && step.start.protocol.is_some());
    last.map(|step| step.text()).unwrap_or_default()
}
