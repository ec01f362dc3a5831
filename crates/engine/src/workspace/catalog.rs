//! Config and models in the shapes that clients get.

use counsel_advisor::decision::auto_executions;
use counsel_advisor::transport::ChosenTransport;
use counsel_api::{self as api, dollars};
use counsel_config::auth::KeySource;
use counsel_config::{self as config, Config};
use counsel_provider::{Model, encrypts_advice};
use counsel_session::{Log, ModelRef};
use serde_json::json;

use crate::error::Result;
use crate::intake::command;
use crate::lineup::Lineup;
use crate::models::{self, Access, Listing};
use crate::sessions::{LineupWish, Sessions};

fn shown(path: &std::path::Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn place(config: &Config) -> api::Place {
    api::Place {
        directory: shown(&config.directory),
        worktree: shown(&config.root),
        home: shown(config.environment.home()),
        config: shown(&config.environment.config_dir()),
        state: shown(&config.environment.data_dir()),
    }
}

/// Who would answer as each agent, subagents included, or why nobody could.
pub fn lineups(sessions: &Sessions) -> Vec<Result<api::Lineup>> {
    let log = Log::default();
    let default = sessions.lineup(None, &log, &LineupWish::default()).ok();
    let mut lineups = Vec::new();
    for agent in sessions.config.latest().agents.values() {
        if agent.hidden || agent.name == config::ADVISOR {
            continue;
        }
        let mut wish =
            LineupWish::of(&api::Selection { agent: Some(agent.name.clone()), ..api::Selection::default() });
        if agent.mode == config::AgentMode::Subagent {
            wish.is_child = true;
            wish.parent = default.as_ref();
        }
        lineups.push(sessions.lineup(None, &log, &wish).map(|resolved| lineup(&resolved, &log)));
    }
    lineups
}

pub fn lineup(lineup: &Lineup, log: &Log) -> api::Lineup {
    let advisors = &lineup.advisors;
    let advisor = advisors.guidance.as_ref().map(|guidance| {
        let (transport, why_not_native) = match &lineup.transport {
            Some(ChosenTransport::Portable { fallback }) => (api::Transport::Portable, fallback.clone()),
            _ => (api::Transport::Native, None),
        };
        api::AdvisorSeat {
            model: guidance.settings.model.clone(),
            transport,
            why_not_native,
            encrypted: lineup.native_advisor().is_some() && encrypts_advice(&guidance.model.wire_id),
            budget: advisors.budget.map(dollars),
        }
    });
    api::Lineup {
        agent: lineup.agent.name.clone(),
        model: lineup.model().to_string(),
        variant: lineup.variant.clone(),
        context_limit: lineup.executor.model.limits.context,
        advisor,
        consultant: advisors.decisions.as_ref().map(ToString::to_string),
        mode: match advisors.mode {
            config::Mode::Off => api::Mode::Off,
            config::Mode::Lite => api::Mode::Lite,
            config::Mode::Full => api::Mode::Full,
        },
        sandbox: lineup.sandbox.is_some(),
        auto_executions: auto_executions(log),
        verify: lineup.verify.as_ref().map(|verify| {
            let config::VerifySettings { check, review, takeover, rounds, .. } = verify.settings.clone();
            api::VerifySettings { check, review, takeover, rounds }
        }),
    }
}

pub fn agents(config: &Config) -> Vec<api::Agent> {
    let mut agents: Vec<_> = config.agents.values().map(agent).collect();
    agents.sort_by_key(|agent| agent.name != config.default_agent);
    agents
}

fn agent(agent: &config::Agent) -> api::Agent {
    let mut options = agent.masked_options();
    options.extend(agent.advisor.iter().map(|advisor| ("advisor".to_owned(), json!(advisor))));
    let model = agent.model.as_deref().and_then(ModelRef::parse);
    api::Agent {
        name: agent.name.clone(),
        description: agent.description.clone(),
        mode: match agent.mode {
            config::AgentMode::Primary => api::AgentMode::Primary,
            config::AgentMode::Subagent => api::AgentMode::Subagent,
            config::AgentMode::All => api::AgentMode::All,
        },
        native: agent.native,
        hidden: agent.hidden,
        color: agent.color.clone(),
        model: model.map(|model| api::ModelChoice {
            provider_id: model.provider,
            model_id: model.id,
            variant: None,
        }),
        variant: agent.variant.clone(),
        prompt: agent.prompt.clone(),
        temperature: agent.temperature,
        top_p: agent.top_p,
        steps: agent.steps.map(u64::from),
        permission: agent.rules.iter().map(rule).collect(),
        options,
    }
}

fn rule(rule: &config::Rule) -> api::PermissionRule {
    let action = match rule.action {
        config::Action::Allow => api::PermissionAction::Allow,
        config::Action::Ask => api::PermissionAction::Ask,
        config::Action::Deny => api::PermissionAction::Deny,
    };
    api::PermissionRule { permission: rule.permission.clone(), pattern: rule.pattern.clone(), action }
}

pub fn commands(config: &Config) -> Vec<api::Command> {
    let own = command::in_code(config);
    let in_code = own.iter().map(|&(name, description)| api::Command {
        name: name.to_owned(),
        description: Some(description.to_owned()),
        template: format!("/{name} $ARGUMENTS"),
        hints: vec!["$ARGUMENTS".to_owned()],
        ..api::Command::default()
    });
    let templates =
        config.commands.values().filter(|command| own.iter().all(|(name, _)| *name != command.name));
    let templates = templates.map(|command| api::Command {
        name: command.name.clone(),
        description: command.description.clone(),
        agent: command.agent.clone(),
        model: command.model.clone(),
        source: match command.source {
            config::CommandSource::Skill => api::CommandSource::Skill,
            _ => api::CommandSource::Command,
        },
        template: command.template.clone(),
        subtask: command.subtask,
        hints: command.hints(),
    });
    templates.chain(in_code).collect()
}

pub fn job(job: &counsel_tools::Job) -> api::Job {
    api::Job {
        id: job.id.clone(),
        session_id: job.root.clone(),
        command: job.command.clone(),
        started: jiff::Timestamp::try_from(job.started).unwrap_or_default().as_millisecond(),
        running: job.is_running(),
        exit: job.exit_status(),
    }
}

pub fn skills(config: &Config) -> Vec<api::Skill> {
    let skills = config.skills.values().map(|skill| api::Skill {
        name: skill.name.clone(),
        description: skill.description.clone(),
        location: shown(&skill.path),
        content: skill.content.clone(),
    });
    skills.collect()
}

/// With the models that local servers and a ChatGPT plan say they have: those that are set up, and `chosen`.
pub fn served_providers(config: &Config, chosen: Option<&str>) -> Vec<api::Provider> {
    let mut listings = models::list(config);
    for listing in listings.iter_mut().filter(|listing| listing.is_set_up() || chosen == Some(&listing.id)) {
        // The user can still type a model's name.
        let _ = listing.ask_server(config);
    }
    providers(listings)
}

pub fn providers(listings: Vec<Listing>) -> Vec<api::Provider> {
    let providers = listings.into_iter().map(|listing| api::Provider {
        source: match &listing.access {
            Access::Key(KeySource::Variable(_)) | Access::Token(KeySource::Variable(_)) => {
                api::ProviderSource::Env
            }
            Access::Key(KeySource::Counsel | KeySource::OpenCode) => api::ProviderSource::Api,
            _ if listing.configured => api::ProviderSource::Config,
            _ => api::ProviderSource::Custom,
        },
        options: api::Object::new(),
        models: listing.models.iter().map(|it| (it.reference.id.clone(), model(&listing, it))).collect(),
        connected: listing.is_ready(),
        needs_key: listing.needs_key(),
        guide: listing.guide(),
        id: listing.id,
        name: listing.name,
        env: listing.variables,
        preferred: listing.default,
    });
    providers.collect()
}

fn model(listing: &Listing, model: &Model) -> api::Model {
    let (can, price) = (&model.capabilities, model.price(0).unwrap_or_default());
    let text = api::Modalities { text: true, ..api::Modalities::default() };
    api::Model {
        id: model.reference.id.clone(),
        provider_id: listing.id.clone(),
        name: model.name.clone(),
        api: api::ModelApi { id: model.wire_id.clone(), url: String::new(), npm: listing.npm.clone() },
        capabilities: api::Capabilities {
            temperature: can.temperature,
            reasoning: can.reasoning,
            attachment: can.images || can.pdf,
            toolcall: can.tools,
            interleaved: model.reasoning_field.is_some(),
            input: api::Modalities { image: can.images, pdf: can.pdf, ..text },
            output: text,
        },
        cost: api::ModelCost {
            input: dollars(price.input),
            output: dollars(price.output),
            cache: api::CacheCost { read: dollars(price.cache_read), write: dollars(price.cache_write) },
        },
        limit: api::ModelLimit {
            context: model.limits.context.unwrap_or(0),
            output: model.limits.output.unwrap_or(0),
        },
        status: model.status.clone().unwrap_or_else(|| "active".to_owned()),
        release_date: model.release_date.clone().unwrap_or_default(),
        variants: model.variants.keys().map(|name| (name.clone(), api::Object::new())).collect(),
        priced: model.prices.is_some(),
        ..api::Model::default()
    }
}
