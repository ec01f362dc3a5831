//! What ends a turn: the verification that its work must pass, and the caps on its cost and time.

use std::time::Duration;

use counsel_config::{Config, VerifySettings};
use counsel_session::{ModelRef, VerifyChoice};
use rust_decimal::Decimal;

use super::advisors::Advisors;
use crate::error::{Error, Result};
use crate::models;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Caps {
    /// US dollars.
    pub cost: Option<Decimal>,
    pub time: Option<Duration>,
}

#[derive(Clone, Debug)]
pub struct Verify {
    pub settings: VerifySettings,
    /// The user asked for it with this prompt, so a round starts even if nothing changed.
    pub always: bool,
}

impl Caps {
    /// These, with those of `config` for what they leave out.
    pub fn or_configured(self, config: &Config) -> Self {
        Self { cost: self.cost.or(config.max_cost), time: self.time.or(config.max_time) }
    }

    /// Fails if there is a cap on cost, and `model` has no price.
    pub fn check_priced(self, config: &Config, model: &ModelRef) -> Result<()> {
        if self.cost.is_none() || models::describe(config, model).prices.is_some() {
            return Ok(());
        }
        // Only its server can say that a local model is free.
        if models::resolve(config, model).is_ok_and(|target| target.model.prices.is_some()) {
            return Ok(());
        }
        let ModelRef { provider, id } = model;
        Err(Error::invalid(format!("The turn has a cap on its cost, but {model} has no price.")).with_hint(
            format!("set provider.{provider}.models.{id}.cost, or remove --max-cost and `maxCost`"),
        ))
    }
}

/// The configured settings, as `choice` changes them.
pub fn chosen_settings(config: &Config, choice: &VerifyChoice) -> VerifySettings {
    let configured = &config.verify;
    let check = choice.check.as_ref().or(configured.check.as_ref());
    VerifySettings {
        check: check.filter(|check| !check.trim().is_empty()).cloned(),
        review: choice.review.unwrap_or(configured.review),
        takeover: choice.takeover.unwrap_or(configured.takeover),
        rounds: choice.rounds.unwrap_or(configured.rounds).min(VerifySettings::MAX_ROUNDS),
        timeout: choice.timeout.map_or(configured.timeout, Duration::from_millis),
    }
}

impl Verify {
    /// `None` if there is neither a check nor a review.
    pub fn resolve(
        config: &Config,
        choice: &VerifyChoice,
        always: bool,
        advisors: &Advisors,
    ) -> Result<Option<Self>> {
        let settings = chosen_settings(config, choice);
        if settings.check.is_none() && !settings.review {
            // The project's check may be waiting for trust, of which the user has had a notice.
            let may_be_skipped = choice.takeover.is_none() && !config.untrusted.parts.is_empty();
            if settings.takeover && !may_be_skipped {
                return Err(Error::invalid(
                    "`takeover` is on, but with neither a check nor a review no work can fail.",
                )
                .with_hint("add --check COMMAND or --review, or set `verify.check` or `verify.review`"));
            }
            return Ok(None);
        }
        match &advisors.decisions {
            Some(model) if settings.review || settings.takeover => advisors.check_model(config, model)?,
            None if settings.takeover => {
                return Err(Error::invalid("`takeover` is on, but no advisor is configured to take over.")
                    .with_hint("set `agent.advisor.model`, or pass --advisor PROVIDER/MODEL"));
            }
            _ => {}
        }
        Ok(Some(Self { settings, always }))
    }

    pub fn needs_the_advisor(&self) -> bool {
        self.settings.review || self.settings.takeover
    }
}
