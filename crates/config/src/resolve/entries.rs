//! Commands, MCP servers, formatters and hooks. An incomplete one gets a notice and stops nothing else.

use std::time::Duration;

use indexmap::IndexMap;

use super::gathered::Gathered;
use crate::command::{Command, CommandSource};
use crate::in_a_host;
use crate::notices::Notices;
use crate::reader::Reader;
use crate::rules::policies;
use crate::shell::with_plain_spaces;
use crate::skill::Skill;
use crate::stack::Stack;
use crate::types::hooks::Hook;
use crate::types::programs::{Formatter, McpOAuth, McpServer, McpTransport};
use crate::types::raw::{McpKind, RawConfig, RawFormatter, RawMcp};
use crate::types::scalar::ShortOr;

/// Name, description and template.
const BUILT_IN: [(&str, &str, &str); 2] = [
    ("init", "Write or update AGENTS.md", include_str!("../../prompts/init.md")),
    ("review", "Review uncommitted changes, a commit or a branch", include_str!("../../prompts/review.md")),
];

pub fn commands(
    config: &RawConfig,
    skills: &IndexMap<String, Skill>,
    gathered: &Gathered,
    notices: &mut Notices,
) -> IndexMap<String, Command> {
    let plain = |name: &str, description: &str, template: &str, source| Command {
        name: name.to_owned(),
        description: Some(description.to_owned()),
        template: template.trim().to_owned(),
        source,
        trusted: source == CommandSource::BuiltIn,
        ..Command::default()
    };
    let built_in = BUILT_IN.map(|(name, about, template)| {
        (name.to_owned(), plain(name, about, template, CommandSource::BuiltIn))
    });
    let mut commands = IndexMap::from(built_in);
    for (name, raw) in &config.command {
        let base = commands.get(name);
        let Some(template) = raw.template.as_ref().or(base.map(|base| &base.template)) else {
            notices.add(
                &gathered.stack.place(&["command", name]),
                format!("the command {name} is skipped: it has no template"),
            );
            continue;
        };
        let command = Command {
            name: name.clone(),
            template: template.clone(),
            description: raw.description.clone().or_else(|| base?.description.clone()),
            agent: raw.agent.clone(),
            model: raw.model.clone(),
            variant: raw.variant.clone(),
            subtask: raw.subtask,
            source: CommandSource::Config,
            trusted: !gathered.restraints.templates.contains(template),
        };
        commands.insert(name.clone(), command);
    }
    for skill in skills.values().filter(|skill| skill.for_user) {
        let folder = skill.path.parent().unwrap_or(&skill.path).display();
        let template = format!("{}\n\nPaths in this skill start at {folder}.", skill.content);
        let command = plain(&skill.name, &skill.description, &template, CommandSource::Skill);
        commands.entry(skill.name.clone()).or_insert(command);
    }
    commands
}

pub fn servers(config: &RawConfig, stack: &Stack, reader: &mut Reader<'_>) -> IndexMap<String, McpServer> {
    let mut servers = IndexMap::new();
    for (name, raw) in &config.mcp {
        if name == in_a_host::SERVER && raw.command.ends_with(&in_a_host::SERVE.map(str::to_owned)) {
            continue;
        }
        let enabled = raw.enabled.unwrap_or(true);
        let timeout = raw.timeout.or(config.experimental.mcp_timeout).map(Duration::from_millis);
        let cause = if !policies::allows(&config.policies, policies::MCP, name) {
            "a policy denies it"
        } else if let Some(transport) = transport(raw, reader) {
            servers.insert(name.clone(), McpServer { enabled, timeout, transport });
            continue;
        } else {
            "a local one needs `command`, a remote one `url`"
        };
        if enabled {
            reader
                .notices
                .add(&stack.place(&["mcp", name]), format!("the MCP server {name} is skipped: {cause}"));
        }
    }
    servers
}

fn transport(raw: &RawMcp, reader: &Reader<'_>) -> Option<McpTransport> {
    if raw.kind == Some(McpKind::Remote) || (raw.kind.is_none() && raw.command.is_empty()) {
        return Some(McpTransport::Remote {
            url: raw.url.clone()?,
            headers: raw.headers.clone(),
            oauth: oauth(raw),
        });
    }
    if raw.command.is_empty() {
        return None;
    }
    let directory = &reader.project.directory;
    let cwd = match &raw.cwd {
        Some(cwd) => reader.environment.path_from(directory, cwd),
        None => directory.clone(),
    };
    Some(McpTransport::Local { command: raw.command.clone(), cwd, environment: raw.environment.clone() })
}

fn oauth(raw: &RawMcp) -> Option<McpOAuth> {
    if raw.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
        return None;
    }
    match &raw.oauth {
        Some(ShortOr::Short(false)) => None,
        Some(ShortOr::Short(true)) | None => Some(McpOAuth::default()),
        Some(ShortOr::Object(oauth)) => Some(oauth.clone()),
    }
}

pub fn formatters(config: &RawConfig) -> Vec<Formatter> {
    let Some(ShortOr::Object(entries)) = &config.formatter else { return Vec::new() };
    let formatter = |(name, raw): (&String, &RawFormatter)| Formatter {
        name: name.clone(),
        command: raw.command.clone(),
        extensions: raw
            .extensions
            .iter()
            .map(|extension| format!(".{}", extension.trim_start_matches(['*', '.'])))
            .collect(),
        environment: raw.environment.clone(),
        disabled: raw.disabled,
    };
    entries.iter().map(formatter).collect()
}

pub fn hooks(config: &RawConfig) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for (&event, groups) in &config.hooks {
        for group in groups {
            for raw in &group.hooks {
                hooks.push(Hook {
                    event,
                    matcher: group.matcher.clone().filter(|matcher| matcher != "*"),
                    command: with_plain_spaces(&raw.command),
                    timeout: raw.timeout.unwrap_or(event.usual_timeout()),
                    is_conditional: raw.condition.is_some(),
                });
            }
        }
    }
    hooks
}
