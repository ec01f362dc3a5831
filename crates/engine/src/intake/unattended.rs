//! `/sandbox` and `/jobs`, which counsel answers itself, also in the middle of a turn.

use std::sync::Arc;

use counsel_api::format::{duration, gist};
use counsel_api::{SandboxStatus, Turn};
use counsel_config::Config;
use counsel_session::Setting;
use counsel_tools::Job;

use super::local::{LocalReply, reply};
use crate::error::{Error, Result};
use crate::lineup::sandbox;
use crate::sessions::{Sessions, Submission};

/// Each with what it does. A command of the user's own with one of these names wins.
pub const COMMANDS: [(&str, &str); 2] = [
    ("sandbox", "Try the sandbox, or set it for this session: on or off"),
    ("jobs", "List the background jobs, show one (ID), or stop them (stop ID, stop all)"),
];

pub enum Command {
    Sandbox(String),
    Jobs(String),
}

/// The command that a prompt consists of, if it is one of these.
pub fn parse(config: &Config, typed: &str) -> Option<Command> {
    let line = typed.trim().strip_prefix('/')?;
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let argument = argument.trim().to_lowercase();
    match name.to_lowercase().as_str() {
        _ if config.commands.contains_key(name) => None,
        "sandbox" => Some(Command::Sandbox(argument)),
        "jobs" => Some(Command::Jobs(argument)),
        _ => None,
    }
}

pub async fn run(sessions: &Sessions, submission: Submission, command: Command) -> Result<Turn> {
    match command {
        Command::Sandbox(argument) => show_or_set_sandbox(sessions, submission, &argument).await,
        Command::Jobs(argument) => {
            let text = jobs(sessions, &argument).await?;
            reply(sessions, submission, |_| Ok(LocalReply { text, setting: None })).await
        }
    }
}

async fn show_or_set_sandbox(sessions: &Sessions, submission: Submission, argument: &str) -> Result<Turn> {
    let wanted = match argument {
        "" => None,
        "on" => Some(true),
        "off" => Some(false),
        _ => return Err(Error::invalid("Say /sandbox, /sandbox on or /sandbox off.")),
    };
    reply(sessions, submission, |journal| {
        let choice = wanted.or_else(|| journal.read(|log| sessions.sandbox_choice(Some(journal.id()), log)));
        let status = status_for(sessions, choice);
        let mut text = status.summary();
        if status.on || status.level.is_none() {
            for remark in &status.remarks {
                text += &format!("\n- {remark}");
            }
        }
        if wanted.is_some() && sessions.jobs.all().iter().any(|job| job.is_running()) {
            text += "\n\nJobs that are running stay as they were started.";
        }
        Ok(LocalReply { text, setting: wanted.map(Setting::Sandbox) })
    })
    .await
}

pub fn sandbox_status(sessions: &Sessions, session: Option<&str>) -> Result<SandboxStatus> {
    let choice = sessions.read_or_new(session, |log| sessions.sandbox_choice(session, log))?;
    Ok(status_for(sessions, choice))
}

fn status_for(sessions: &Sessions, choice: Option<bool>) -> SandboxStatus {
    let settings = sandbox::settings(&sessions.config.latest(), choice);
    let on = settings.is_some();
    let network = settings.is_some_and(|settings| settings.network);
    let (level, remarks) = match sessions.config.enclosure.level() {
        Ok(level) => (Some(level.to_string()), level.shortfalls(network)),
        Err(unavailable) => (None, vec![format!("The cause: {}.", unavailable.cause), unavailable.cure]),
    };
    SandboxStatus { on, network, level, remarks }
}

pub fn find_job(sessions: &Sessions, id: &str) -> Result<Arc<Job>> {
    sessions.jobs.find(id).ok_or_else(|| Error::not_found(format!("There is no job {id}. /jobs lists them.")))
}

async fn jobs(sessions: &Sessions, argument: &str) -> Result<String> {
    match argument.split_whitespace().collect::<Vec<_>>()[..] {
        [] => Ok(list(&sessions.jobs.all())),
        ["stop", "all"] => {
            sessions.jobs.stop_all(None).await;
            Ok(list(&sessions.jobs.all()))
        }
        ["stop", id] => {
            let job = find_job(sessions, id)?;
            job.stop().await;
            Ok(line(&job))
        }
        [id] | ["show", id] if id != "stop" => {
            let job = find_job(sessions, id)?;
            Ok(format!("{}\n\n{}", line(&job), verbatim(&job.latest_output())))
        }
        _ => Err(Error::invalid("Say /jobs, /jobs ID, /jobs stop ID or /jobs stop all.")),
    }
}

fn list(jobs: &[Arc<Job>]) -> String {
    if jobs.is_empty() {
        return "There are no background jobs.".to_owned();
    }
    jobs.iter().map(|job| line(job)).collect::<Vec<_>>().join("\n\n")
}

fn line(job: &Job) -> String {
    let age = duration(job.started.elapsed().unwrap_or_default());
    format!("{}, started {age} ago, {}:\n\n{}", job.id, job.state(), verbatim(&gist(&job.command, 200)))
}

/// A reply is Markdown, in which indented lines stay as they are.
fn verbatim(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}
