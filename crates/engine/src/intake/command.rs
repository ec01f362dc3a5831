//! A slash command: its template becomes a prompt, or a subagent's task.

use std::sync::Arc;

use counsel_api::{CommandInput, Event, PartInput, PromptInput, Selection, Turn, ids};
use counsel_config::{ADVISOR, AgentMode, Command, Config};
use counsel_session::{ModelRef, Outcome};

use super::mcp::{Fetcher, may_be_prompt};
use super::prompts::{has_clean_review, prompt, submission};
use super::submit::submit;
use super::template::{Expanded, expand};
use super::unattended;
use crate::error::{Abort, Error, Result};
use crate::models;
use crate::sessions::TurnKind;
use crate::turn::Services;

const IN_CODE: [(&str, &str); 3] = [
    ("advisor", "Show or choose this session's advisor: MODEL or off"),
    ("auto-advisor", "Show or set the mode for blocking decisions: off, lite or full"),
    ("red-team", "Have the advisor argue against a proposal"),
];

/// A user's own command of one of these names takes its place.
const UNLESS_DEFINED: [(&str, &str); 2] = [
    ("verify", "Show or change how this session's work is verified"),
    ("goal", "Send a prompt, and have the advisor review the work until no objection is open"),
];

/// The commands that are handled in code, with what each does.
pub fn in_code(config: &Config) -> Vec<(&'static str, &'static str)> {
    let mut commands = IN_CODE.to_vec();
    commands.extend(
        UNLESS_DEFINED
            .iter()
            .chain(&unattended::COMMANDS)
            .filter(|(name, _)| !config.commands.contains_key(*name)),
    );
    commands
}

/// Who gets a command's text.
enum Recipient {
    Executor,
    Advisor,
    Subagent { agent: Option<String>, model: Option<ModelRef> },
}

pub async fn run(services: &Arc<Services>, session: &str, input: CommandInput) -> Result<Turn> {
    let CommandInput { message_id, command: name, arguments, mut parts, mut selection } = input;
    let name = name.trim_start_matches('/').to_owned();
    let latest = services.sessions.config.latest();
    let is_clean_review =
        name == "review" && arguments.trim().is_empty() && has_clean_review(services, session, &selection);
    if is_clean_review || in_code(&latest).iter().any(|(own, _)| *own == name) {
        parts.insert(0, PartInput::text(format!("/{name} {arguments}").trim_end()));
        return prompt(
            services,
            session,
            PromptInput { message_id, parts, selection, ..PromptInput::default() },
        )
        .await;
    }
    let config = services.sessions.config.fresh()?;
    let is_mcp_prompt = !config.commands.contains_key(&name) && may_be_prompt(&config, &name);
    let command = if is_mcp_prompt { Command::default() } else { find(&config, &name)?.clone() };
    let recipient = recipient(&config, &command)?;
    if matches!(recipient, Recipient::Executor) {
        selection = commands_selection(&config, &command, selection);
    }
    let lineup = services.sessions.next_lineup(session, &selection)?;
    let message_id = message_id.unwrap_or_else(ids::message);
    let handle = services.sessions.handle(session);
    let services = services.clone();
    let session_id = session.to_owned();
    Ok(handle.defer(|cancel| async move {
        let guard = services.guard(&lineup, &session_id, &cancel);
        let fetcher = Fetcher::new(&services, &session_id, &cancel);
        let Expanded { text, files } = if is_mcp_prompt {
            fetcher.prompt(&name, &arguments).await?
        } else {
            expand(&command, &arguments, &lineup.config, guard).await?
        };
        let parts = fetcher.with_resources(parts).await?;
        let (first, kind) = match recipient {
            Recipient::Executor => (PartInput::text(text), TurnKind::Work),
            Recipient::Advisor => (PartInput::text(&text), TurnKind::Manual(text)),
            Recipient::Subagent { agent, model } => {
                let agent = agent.unwrap_or(lineup.agent.name);
                let description = command.description.unwrap_or_else(|| format!("/{name}"));
                (PartInput::Subtask { id: None, agent, description, prompt: text }, TurnKind::Subtasks(model))
            }
        };
        let parts = [first].into_iter().chain(files).chain(parts).collect();
        let input =
            PromptInput { message_id: Some(message_id.clone()), parts, selection, ..PromptInput::default() };
        if cancel.is_cancelled() {
            return Err(Outcome::Cancelled);
        }
        let submission = submission(&services, &session_id, input, kind).map_err(Abort::from)?;
        let turn = submit(&services, submission).await.map_err(Abort::from)?;
        services.sessions.clients.send(Event::CommandExecuted { session_id, message_id, name, arguments });
        Ok(turn)
    }))
}

fn find<'a>(config: &'a Config, name: &str) -> Result<&'a Command> {
    config.commands.get(name).ok_or_else(|| {
        let known: Vec<&str> = config
            .commands
            .keys()
            .map(String::as_str)
            .chain(in_code(config).into_iter().map(|(name, _)| name))
            .collect();
        Error::invalid(format!("There is no command /{name}. The commands: {}.", known.join(", ")))
    })
}

fn recipient(config: &Config, command: &Command) -> Result<Recipient> {
    let mut is_subtask = command.subtask == Some(true);
    if let Some(name) = &command.agent {
        let Some(agent) = config.agent(name) else {
            return Err(Error::invalid(format!(
                "Command /{} names the unknown agent \"{name}\".",
                command.name
            )));
        };
        is_subtask |= agent.mode == AgentMode::Subagent;
    }
    let model = command.model.as_deref().map(models::parse).transpose()?;
    Ok(if command.agent.as_deref() == Some(ADVISOR) {
        Recipient::Advisor
    } else if is_subtask {
        Recipient::Subagent { agent: command.agent.clone(), model }
    } else {
        Recipient::Executor
    })
}

/// What the command names beats what the client chose, and its agent brings its own model, if it has one.
fn commands_selection(config: &Config, command: &Command, chosen: Selection) -> Selection {
    let agents_model = command.agent.as_ref().and_then(|name| config.agent(name)?.model.clone());
    Selection {
        model: command.model.clone().or(agents_model).or(chosen.model),
        agent: command.agent.clone().or(chosen.agent),
        variant: command.variant.clone().or(chosen.variant),
    }
}
