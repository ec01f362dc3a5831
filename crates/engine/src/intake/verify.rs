//! `/verify`, which shows and changes how a session's work is verified.

use counsel_api::Turn;
use counsel_config::{Config, VerifySettings, parse_duration};
use counsel_session::{Setting, VerifyChoice};

use super::local::{LocalReply, reply};
use crate::error::{Error, Result};
use crate::lineup::chosen_settings;
use crate::sessions::{LineupWish, Sessions, Submission};

const USAGE: &str =
    "/verify [on|off] [review on|off] [takeover on|off] [rounds N] [timeout 10m] [check COMMAND|off]";

/// Settings that cannot work are refused with the reason, and those before stay.
pub async fn show_or_change(sessions: &Sessions, submission: Submission, words: &str) -> Result<Turn> {
    let config = sessions.config.fresh()?;
    let choice = parse(words, &config).map_err(|why| Error::invalid(why).with_hint(USAGE))?;
    let wish = LineupWish { verify: choice.clone(), ..LineupWish::of(&submission.selection) };
    reply(sessions, submission, |journal| {
        let is_change = choice != VerifyChoice::default();
        if is_change {
            journal.read(|log| sessions.lineup(Some(journal.id()), log, &wish))?;
        }
        let earlier = journal.read(|log| sessions.verify_choice(Some(journal.id()), log));
        let settings = chosen_settings(&config, &choice.clone().or(&earlier));
        Ok(LocalReply {
            text: describe(&settings, &config),
            setting: is_change.then_some(Setting::Verify(choice)),
        })
    })
    .await
}

fn parse(mut words: &str, config: &Config) -> std::result::Result<VerifyChoice, String> {
    let mut choice = VerifyChoice::default();
    while let Some(word) = take_word(&mut words) {
        match word.trim_start_matches('-').to_lowercase().as_str() {
            "on" => {
                choice.check =
                    Some(usual_check(config).ok_or("counsel found no test command here. Name one.")?)
            }
            "off" => {
                choice.check = Some(String::new());
                choice.review = Some(false);
                choice.takeover = Some(false);
            }
            "review" => choice.review = Some(take_switch(&mut words)),
            "takeover" => choice.takeover = Some(take_switch(&mut words)),
            "rounds" => {
                let most = VerifySettings::MAX_ROUNDS;
                let rounds =
                    take_word(&mut words).and_then(|word| word.parse().ok()).filter(|&rounds| rounds <= most);
                choice.rounds = Some(rounds.ok_or(format!("`rounds` takes a number from 0 to {most}."))?);
            }
            "timeout" => {
                let timeout = parse_duration(take_word(&mut words).unwrap_or_default())?;
                choice.timeout = Some(u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX));
            }
            "check" => choice.check = Some(command(std::mem::take(&mut words))?),
            _ => return Err(format!("`{word}` is no setting of /verify.")),
        }
    }
    Ok(choice)
}

fn take_word<'a>(words: &mut &'a str) -> Option<&'a str> {
    let text = words.trim_start();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    *words = rest;
    if word.is_empty() { None } else { Some(word) }
}

/// A setting that is only named is switched on.
fn take_switch(words: &mut &str) -> bool {
    let mut rest = *words;
    let is_on = match take_word(&mut rest).map(str::to_lowercase).as_deref() {
        Some("on" | "true" | "yes") => true,
        Some("off" | "false" | "no") => false,
        _ => return true,
    };
    *words = rest;
    is_on
}

/// The rest of the line, without quotes around all of it. `off` gives an empty one.
fn command(rest: &str) -> std::result::Result<String, String> {
    let rest = rest.trim();
    if rest.is_empty() {
        return Err("`check` needs a command, or `off`.".to_owned());
    }
    if rest.eq_ignore_ascii_case("off") {
        return Ok(String::new());
    }
    for mark in ['"', '\'', '`'] {
        if let Some(inner) = rest.strip_prefix(mark).and_then(|rest| rest.strip_suffix(mark))
            && !inner.contains(mark)
        {
            return Ok(inner.to_owned());
        }
    }
    Ok(rest.to_owned())
}

fn usual_check(config: &Config) -> Option<String> {
    config.verify.check.clone().or_else(|| Some(counsel_config::test_command::detect(&config.root)?.whole))
}

fn describe(settings: &VerifySettings, config: &Config) -> String {
    let VerifySettings { check, review, takeover, rounds, timeout } = settings;
    let switch = |is_on: &bool| if *is_on { "on" } else { "off" };
    let mut text = match check {
        Some(check) => format!("Check: `{check}`, for at most {} s.", timeout.as_secs_f64()),
        None => "Check: none.".to_owned(),
    };
    text.push_str(&format!(" Review: {}. Takeover: {}. Rounds: {rounds}.", switch(review), switch(takeover)));
    match (check, usual_check(config)) {
        (Some(_), _) => {}
        (None, Some(usual)) => text.push_str(&format!(
            "\n\nThis project's tests seem to run with `{usual}`. To make that the check: /verify on"
        )),
        (None, None) => text.push_str("\n\nTo set a check: /verify check COMMAND"),
    }
    text
}
