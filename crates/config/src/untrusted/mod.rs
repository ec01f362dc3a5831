//! What a project may not do until the user trusts it.

mod budgets;
mod ceiling;
pub mod part;
mod powers;
mod prices;
pub mod record;

use indexmap::IndexMap;
use rust_decimal::Decimal;

use crate::error::ConfigError;
use crate::layer::Layer;
use crate::rules::agent::Site;
use crate::sources::UserLayers;
use crate::stack::Stack;
use crate::types::provider::ProviderConfig;
use ceiling::Ceiling;
use part::Part;
use powers::Powers;

/// How an untrusted project is held back. The default holds nothing back.
#[derive(Debug, Default)]
pub struct Restraints {
    /// What trust would add.
    pub parts: Vec<Part>,
    /// The command templates that may not do all they ask for.
    pub templates: Vec<String>,
    pub ceiling: Ceiling,
    /// The most that an agent's budget may be.
    pub budgets: IndexMap<String, Decimal>,
    /// The providers without the prices that the project may have lowered, if it has such and they are in force.
    pub providers_under_cap: Option<IndexMap<String, ProviderConfig>>,
}

/// Stacks the project's layers, without what needs trust, among the user's.
pub fn restrain(
    site: Site<'_>,
    user: &UserLayers,
    mut layers: Vec<Layer>,
) -> Result<(Stack, Restraints), ConfigError> {
    let alone = user.around(Vec::new());
    if layers.is_empty() {
        return Ok((alone, Restraints::default()));
    }
    let users_config = alone.typed()?;
    let mut powers = Powers::new(site, &alone.merged);
    for layer in &mut layers {
        powers.strip(layer);
        layer.check()?;
    }
    let mut restraints =
        Restraints { parts: powers.parts, templates: powers.templates, ..Restraints::default() };

    let mut priced_by_user = layers.clone();
    let lowered = prices::strip(site.root, &alone.merged, &mut priced_by_user);
    if budgets::limits_cost(&users_config) {
        layers = priced_by_user;
        restraints.parts.extend(lowered);
    } else if !lowered.is_empty() {
        restraints.providers_under_cap = Some(user.around(priced_by_user).typed()?.provider);
    }

    let stack = user.around(layers);
    let full = stack.typed()?;
    restraints.budgets = budgets::bounds(&users_config, &full);
    restraints.parts.extend(budgets::parts(site.root, &stack, &full, &restraints.budgets));
    restraints.ceiling = Ceiling::find(site, users_config, &full);
    restraints.parts.extend(restraints.ceiling.part(site.root, &stack));
    Ok((stack, restraints))
}
