//! Which transport carries guidance, if any.

use counsel_config::permission::Action;
use counsel_config::{AdvisorSettings, Transport};

/// What is known of the executor's route and of the advisor.
#[derive(Clone, Debug)]
pub struct Facts {
    /// Why the route cannot carry the native advisor's blocks, if it cannot.
    pub route_refusal: Option<String>,
    pub same_provider: bool,
    pub pair_is_invalid: bool,
    pub permission: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChosenTransport {
    Native,
    /// `fallback` says why `auto` could not use the native transport.
    Portable {
        fallback: Option<String>,
    },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("`advisor.transport` is \"native\", but {0}. Set it to \"auto\" or \"portable\".")]
    NotNative(String),
    #[error(
        "`permission.advisor` is \"ask\", which needs `advisor.transport: \"portable\"`: a call that the \
         provider runs cannot wait for you."
    )]
    CannotAsk,
}

/// `None` when permissions deny the advisor.
pub fn choose(settings: &AdvisorSettings, facts: &Facts) -> Result<Option<ChosenTransport>, Unusable> {
    let chosen = match (facts.permission, settings.transport, obstacle(settings, facts)) {
        (Action::Deny, ..) => return Ok(None),
        (_, Transport::Portable, _) => ChosenTransport::Portable { fallback: None },
        (Action::Ask, ..) => return Err(Unusable::CannotAsk),
        (_, _, None) => ChosenTransport::Native,
        (_, Transport::Native, Some(why)) => return Err(Unusable::NotNative(why)),
        (_, Transport::Auto, fallback) => ChosenTransport::Portable { fallback },
    };
    Ok(Some(chosen))
}

fn obstacle(settings: &AdvisorSettings, facts: &Facts) -> Option<String> {
    let why = if let Some(refusal) = &facts.route_refusal {
        refusal.trim_end_matches('.')
    } else if !facts.same_provider {
        "the advisor is on another provider than the executor"
    } else if facts.pair_is_invalid {
        "Anthropic does not accept this advisor for this executor"
    } else if !settings.checkpoints.is_empty() {
        "checkpoints need the portable transport"
    } else {
        return None;
    };
    Some(why.to_owned())
}
