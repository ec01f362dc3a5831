//! What the executor should know at the start of a turn. It changes too often for the system text, so it follows
//! the prompt, whenever it differs from what was said last.

use std::time::Duration;

use counsel_config::Config;
use counsel_session::{Body, Log, Pos, Reminder};
use counsel_tools::checkout::{self, Status};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::error::Result;
use crate::sessions::Journal;

const OPENING: &str = "<situation>\n";
const MOST_FILES: usize = 20;
/// A turn does not wait longer for git.
const PATIENCE: Duration = Duration::from_secs(2);

/// Git's answer, on its way.
pub type Look = JoinHandle<Option<Status>>;

/// Asks git, while the turn gets ready. Even starting it takes a while, so another thread does that.
pub fn look(config: &Config) -> Look {
    let root = config.root.clone();
    let started = if config.is_git { Some(spawn_blocking(move || checkout::status(&root))) } else { None };
    tokio::spawn(async move {
        let status = started?.await.ok()?;
        tokio::time::timeout(PATIENCE, status).await.ok()?
    })
}

/// `prompt` is the one that starts the turn.
pub fn tell(journal: &Journal, prompt: Pos, git: Option<Status>) -> Result<()> {
    let mut facts = git.map(describe).unwrap_or_default();
    let last = journal.read(last_told);
    if !journal.clients.attend() {
        facts.push_str(
            "Nobody attends this run, so nobody can answer a question. Decide what you can, and finish.\n",
        );
    } else if last.contains("Nobody attends") {
        facts.push_str("The user attends this session now.\n");
    }
    let change_of_agent = journal.read(|log| change_of_agent(log, prompt)).unwrap_or_default();
    if change_of_agent.is_empty() && (facts.is_empty() || last.ends_with(&format!("\n{facts}</situation>"))) {
        return Ok(());
    }
    let text = format!("{OPENING}From counsel, not from the user.\n{change_of_agent}{facts}</situation>");
    journal.append(Body::Reminder(Reminder { text, inside: None }))?;
    Ok(())
}

/// The project chooses these names, which must not pass for markup.
fn describe(Status { branch, files }: Status) -> String {
    let mut text = format!("Git branch: {branch}\n");
    text.push_str(if files.is_empty() { "Nothing is uncommitted.\n" } else { "Uncommitted:\n" });
    for file in files.iter().take(MOST_FILES) {
        text.push_str(&format!("{file}\n"));
    }
    if files.len() > MOST_FILES {
        text.push_str(&format!("and {} more\n", files.len() - MOST_FILES));
    }
    text.replace('<', "&lt;")
}

/// Empty if the model can no longer read it.
fn last_told(log: &Log) -> String {
    let from = log.compaction().map_or(0, |(_, compaction)| compaction.keep_from);
    let told = log.visible_from(from).rev().find_map(|(_, body)| match body {
        Body::Reminder(reminder) if reminder.text.starts_with(OPENING) => Some(reminder.text.clone()),
        _ => None,
    });
    told.unwrap_or_default()
}

fn change_of_agent(log: &Log, prompt: Pos) -> Option<String> {
    let now = &log.prompt(prompt)?.agent;
    let before = log.visible().rev().find_map(|(_, body)| match body {
        Body::StepStart(start) if start.protocol.is_some() => Some(&start.agent),
        _ => None,
    })?;
    (before != now).then(|| {
        format!("The user has changed the agent from `{before}` to `{now}`. Your instructions and tools are now its.\n")
    })
}
