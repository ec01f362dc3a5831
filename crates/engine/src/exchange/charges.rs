//! What one attempt cost: a charge for each pass, at its own model's rates.

use std::borrow::Cow;

use counsel_config::Config;
use counsel_provider::{Model, Pass, PassKind, Usage};
use counsel_session::{Charge, ModelRef, Pos, Role, Tokens};
use rust_decimal::Decimal;

use super::order::Order;
use crate::lineup::Guidance;
use crate::models;

pub struct Pricing<'a> {
    pub config: &'a Config,
    pub order: &'a Order<'a>,
    pub native_advisor: Option<&'a Guidance>,
}

impl Pricing<'_> {
    /// `consulted` are the native calls that may have run, in order; one without a pass of its own has lost its
    /// usage.
    pub fn charges(&self, usage: Option<&Usage>, consulted: &[Pos]) -> Vec<Charge> {
        let Order { role, consultation, target, step, .. } = *self.order;
        let lost = usage.is_none_or(|usage| !usage.complete);
        let mut consulted = consulted.iter().copied();
        let mut charges = Vec::new();
        for pass in usage.iter().flat_map(|usage| &usage.passes) {
            let (role, consultation) = match pass.kind {
                PassKind::Advisor => (Role::Advisor, consulted.next()),
                _ => (role, consultation),
            };
            let model = self.model_of(pass);
            let charge = Charge::new(role, model.reference.clone(), pass.tokens, pass.price(&model));
            charges.push(Charge { lost, consultation, ..charge });
        }
        if let Some(stated) = usage.and_then(|usage| usage.cost)
            && let [only] = charges.as_mut_slice()
        {
            only.cost = Some(stated);
            only.price = None;
        }
        if charges.is_empty() {
            charges.push(Charge { consultation, ..Charge::lost(role, target.model.reference.clone()) });
        }
        if let Some(own) = charges.iter_mut().find(|charge| charge.lost && charge.role == role) {
            own.estimate = self.order.estimate();
        }
        let advisor = self.native_advisor.map_or(&target.model, |advisor| &advisor.model);
        for call in consulted {
            let lost = Charge::lost(Role::Advisor, advisor.reference.clone());
            charges.push(Charge { consultation: Some(call), estimate: self.native_estimate(), ..lost });
        }
        for charge in &mut charges {
            charge.step = step;
        }
        charges
    }

    /// The most that one consultation inside the response can cost.
    pub fn native_estimate(&self) -> Option<Decimal> {
        let Guidance { settings, model } = self.native_advisor?;
        let input = self.order.prompt_tokens;
        Some(model.price(input)?.of(&Tokens {
            input,
            output: settings.max_tokens.into(),
            ..Tokens::default()
        }))
    }

    fn model_of(&self, pass: &Pass) -> Cow<'_, Model> {
        let own = &self.order.target.model;
        let expected = match pass.kind {
            PassKind::Advisor => self.native_advisor.map(|advisor| &advisor.model),
            _ => Some(own),
        };
        match &pass.model {
            Some(id) if expected.is_none_or(|model| model.wire_id != *id) => {
                Cow::Owned(models::describe(self.config, &ModelRef::new(&own.reference.provider, id)))
            }
            _ => Cow::Borrowed(expected.unwrap_or(own)),
        }
    }
}
