//! A slash command: its template becomes a prompt, or a subagent's task.

use std::sync::Arc;

use counsel_api::{CommandInput, Event, Notice, PartInput, PromptInput, Result, Selection, ids};
use counsel_config::{ADVISOR, AgentMode, Command, Piece};
use counsel_tools::{Effect, Prepared};
use serde_json::{Value, json};
use url::Url;

use super::{Submission, later, prompt, submit};
use crate::guard::Guard;
use crate::lineup::{self, Lineup, model_ref};
use crate::project::Project;
use crate::turn::Job;
use crate::{Flow, failed, refused};

/// The commands that are handled in code, with what each does.
pub const IN_CODE: [(&str, &str); 3] = [
    ("advisor", "Show or choose this session's advisor: MODEL or off"),
    ("auto-advisor", "Show or set the mode for blocking decisions: off, lite or full"),
    ("red-team", "Have the advisor argue against a proposal"),
];

pub fn run(project: &Arc<Project>, session: &str, input: CommandInput) -> Result<counsel_api::Turn> {
    let CommandInput { message_id, command: name, arguments, mut parts, selection } = input;
    let name = name.trim_start_matches('/').to_owned();
    if IN_CODE.iter().any(|(own, _)| *own == name) {
        parts.insert(0, PartInput::text(format!("/{name} {arguments}").trim_end()));
        return prompt(
            project,
            session,
            PromptInput { message_id, parts, selection, ..PromptInput::default() },
        );
    }
    let config = project.fresh_config()?;
    let command = config.commands.get(&name).cloned().ok_or_else(|| {
        let known = config.commands.keys().map(String::as_str).chain(IN_CODE.map(|(name, _)| name));
        refused(format!(
            "There is no command /{name}. The commands: {}.",
            known.collect::<Vec<_>>().join(", ")
        ))
    })?;
    let agent = command.agent.as_ref().map(|agent| {
        config
            .agent(agent)
            .ok_or_else(|| refused(format!("Command /{name} names the unknown agent \"{agent}\".")))
    });
    let is_subagent = agent.transpose()?.is_some_and(|agent| agent.mode == AgentMode::Subagent);
    let is_subtask = is_subagent || command.subtask == Some(true);
    let model = command.model.as_deref().map(model_ref).transpose()?;
    let selection = match is_subtask {
        true => selection,
        false => Selection {
            // The command's agent brings its own model, if it has one.
            model: (command.model.clone().or_else(|| config.agent(command.agent.as_ref()?)?.model.clone()))
                .or(selection.model),
            agent: command.agent.clone().or(selection.agent),
            variant: command.variant.clone().or(selection.variant),
        },
    };
    let lineup = lineup::of_session(project, Some(session), &selection, |lineup, _| lineup)?;
    let message_id = message_id.unwrap_or_else(ids::message);
    let (project, session) = (project.clone(), session.to_owned());
    Ok(later(project.clone(), session.clone(), async move {
        let cancel = &project.cancel;
        let guard = Guard {
            project: &project,
            lineup: &lineup,
            session: &session,
            cancel,
            tool: None,
            effect: Effect::Read,
        };
        let (text, files) = expand(&command, &arguments, guard).await?;
        let (first, job) = match command.agent.clone() {
            Some(agent) if agent == ADVISOR => (PartInput::text(&text), Job::Manual(text)),
            agent if is_subtask => {
                let agent = agent.unwrap_or_else(|| lineup.agent.name.clone());
                let description = command.description.unwrap_or_else(|| format!("/{name}"));
                (PartInput::Subtask { id: None, agent, description, prompt: text }, Job::Subtasks(model))
            }
            _ => (PartInput::text(text), Job::Work),
        };
        let parts = [first].into_iter().chain(files).chain(parts).collect();
        let input =
            PromptInput { message_id: Some(message_id.clone()), parts, selection, ..PromptInput::default() };
        let turn = Submission::resolve(&project, &session, input, job)
            .and_then(|it| submit(&project, it))
            .map_err(failed)?;
        project.send(Event::CommandExecuted { session_id: session, message_id, name, arguments });
        Ok(turn)
    }))
}

/// The prompt's text and the files that it mentions. Insertions need the permissions that a model's call would.
async fn expand(command: &Command, arguments: &str, guard: Guard<'_>) -> Flow<(String, Vec<PartInput>)> {
    let (lineup, project, session) = (guard.lineup, guard.project, guard.session);
    let skip = |what: String| {
        let why = format!(
            "/{} does not {what}, because the project is not trusted. Run `counsel trust`.",
            command.name
        );
        project.notify(session, Notice::warning(why));
    };
    let (mut text, mut files) = (String::new(), Vec::new());
    for piece in command.expand(arguments) {
        match piece {
            Piece::Text(words) => text.push_str(&words),
            Piece::Shell(line) if !command.trusted => skip(format!("run `{line}`")),
            Piece::Shell(line) => {
                let prepared = permitted(&guard, "bash", json!({"command": line})).await?;
                let output = prepared.run(guard.cancel.clone(), &|_| ()).await.map_err(failed)?;
                text.push_str(output.metadata["output"].as_str().unwrap_or(&output.text).trim_end());
            }
            Piece::File(name) => {
                text.push_str(&format!("@{name}"));
                let Ok(path) = lineup.config.environment.path_from(&lineup.config.root, &name).canonicalize()
                else {
                    continue;
                };
                if !command.trusted && !path.starts_with(&lineup.config.root) {
                    skip(format!("attach {name}"));
                } else if let Ok(url) = Url::from_file_path(&path) {
                    permitted(&guard, "read", json!({"filePath": path.to_string_lossy()})).await?;
                    files.push(PartInput::file("text/plain", url, Some(name)));
                }
            }
        }
    }
    Ok((text, files))
}

async fn permitted(guard: &Guard<'_>, tool: &str, input: Value) -> Flow<Prepared> {
    let lineup: &Lineup = guard.lineup;
    let mut prepared = lineup.toolbox.prepare(tool, &input, &|_| None).await.map_err(failed)?;
    prepared.guard_reads(lineup.may_read());
    let guard = Guard { effect: prepared.effect, tool: None, ..*guard };
    match guard.permit(&prepared.needs).await {
        Ok(()) => Ok(prepared),
        Err(refusal) => Err(refusal.outcome.unwrap_or_else(|| {
            failed(format!("The command was not sent, because `{}` is not permitted.", prepared.title))
        })),
    }
}
