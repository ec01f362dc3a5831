//! Admits a set-up to a run: it must work as it is, and every model that it calls on must have a price.

use counsel_api::{Error, Result};
use counsel_config::Config;
use counsel_engine::models;
use serde_json::{Value, json};

use super::options::RunOptions;
use crate::data::Workshop;
use crate::digest::Digest;
use crate::host::Host;
use crate::results::Entrant;
use crate::setup::Setup;
use crate::turn;

pub fn enter(host: &Host, workshop: &Workshop, options: &RunOptions, setup: Setup) -> Result<Entrant> {
    let scratch = workshop.scratch()?;
    let config = setup.load(host, &workshop.empty_project(scratch.path())?, scratch.path())?;
    let lineup = turn::lineup(&config)?;
    let mut models = vec![lineup.model];
    let of_agents = config.agents.values().filter_map(|agent| agent.model.clone());
    for model in lineup.advisor.map(|seat| seat.model).into_iter().chain(lineup.consultant).chain(of_agents) {
        if !models.contains(&model) {
            models.push(model);
        }
    }
    for model in &models {
        require_price(&config, model)?;
    }
    let limits = json!([options.trial_cost, options.trial_time.as_secs_f64(), host.sandboxed]);
    let mut decisive = json!([models, settings(&config, &models), setup.checks_with_tests(), limits]);
    decisive.sort_all_objects();
    Ok(Entrant { setup, key: Digest::of(decisive.to_string()), models, sandboxed: host.sandboxed })
}

fn require_price(config: &Config, model: &str) -> Result<()> {
    let reference = models::parse(model)?;
    if models::resolve(config, &reference)?.model.prices.is_some() {
        return Ok(());
    }
    let hint = format!(
        "set provider.{}.models.{}.cost to its dollars a million tokens, such as {{\"input\": 1, \"output\": 5}}",
        reference.provider, reference.id
    );
    Err(Error::invalid(format!("{model} has no price, so its trials cannot be capped or compared"))
        .with_hint(hint))
}

/// All that can change how a trial goes. A provider's key, its address and its other models cannot.
fn settings(config: &Config, models: &[String]) -> Value {
    let mut settings = config.masked();
    let providers = settings.as_object_mut().and_then(|all| all.shift_remove("provider")).unwrap_or_default();
    let entries: Vec<&Value> = models
        .iter()
        .filter_map(|model| model.split_once('/'))
        .map(|(at, id)| &providers[at]["models"][id])
        .collect();
    let instructions: Vec<String> =
        counsel_config::instructions(config).into_iter().map(|(_, text)| text).collect();
    json!([settings, entries, instructions, config.mode().unwrap_or_default().to_string()])
}
