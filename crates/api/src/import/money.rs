//! An export's sums as charges. Each sum includes smaller ones, so only what those leave over is charged.

use counsel_session::{Body, Charge, ModelRef, Pos, Role, Spend, Tokens};
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::history::History;
use crate::{AssistantMessage, Consultation, Part, PartKind, Session};

/// Digits past these are the noise of floating-point sums.
const DECIMALS: u32 = 12;

impl History<'_> {
    /// Charges what the message's consultations do not account for.
    pub fn charge_step(&mut self, message: &AssistantMessage, parts: &[Part], step: Pos) {
        let consultation = |part: &Part| match &part.kind {
            PartKind::Tool(call) => call.consultation(),
            _ => None,
        };
        let consultations: Vec<Consultation> = parts.iter().filter_map(consultation).collect();
        let unpriced = consultations.iter().find(|consultation| consultation.cost.is_none());
        let itemised = consultations.iter().filter_map(|consultation| consultation.cost).map(exact);
        let advice = exact(message.advisor_cost);
        let unitemised = itemised.fold(advice, less);
        if !unitemised.is_zero() {
            let model = unpriced.map_or_else(unknown_model, advisor);
            let charge = stated(Role::Advisor, model, Tokens::default(), unitemised);
            self.follow(Body::Charge(Charge { step: Some(step), ..charge }));
        }
        let role = if message.summary { Role::Compaction } else { Role::Executor };
        let model = ModelRef::new(&message.provider_id, &message.model_id);
        let charge = stated(role, model, tokens(message.tokens), less(exact(message.cost), advice));
        // OpenCode counts a response that was cut off as free.
        let is_cut = message.time.completed.is_none() || message.error.as_ref().is_some_and(|e| e.is_abort());
        let is_uncounted = is_cut && charge.tokens.total() == 0 && !parts.is_empty() && !self.is_ours();
        let lost = is_uncounted || message.partial && unpriced.is_none();
        if lost || charge.tokens.total() > 0 || message.cost > 0.0 {
            self.follow(Body::Charge(Charge { step: Some(step), lost, ..charge }));
        }
    }

    /// Charges what the session spent on no message that is left, such as its title and undone turns.
    pub fn charge_the_rest(&mut self, is_fork: bool) {
        if is_fork && !self.is_ours() && !self.source.is_declared_fork {
            // OpenCode 1's total for a fork includes what its origin spent.
            return;
        }
        let mut known = self.log.summary().spend;
        self.source.children.iter().for_each(|child| known += spend(&child.info));
        let all = spend(&self.source.info);
        let advice = less(all.advisor, known.advisor);
        let work = less(less(all.total, known.total), advice);
        if !advice.is_zero() {
            self.follow(Body::Charge(stated(Role::Advisor, unknown_model(), Tokens::default(), advice)));
        }
        let (tokens, lost) = (tokens_beyond(all.tokens, known.tokens), all.partial && !known.partial);
        if lost || !work.is_zero() || tokens.total() > 0 {
            let model = self.log.summary().model.clone().unwrap_or_else(unknown_model);
            self.follow(Body::Charge(Charge { lost, ..stated(Role::Executor, model, tokens, work) }));
        }
    }
}

fn stated(role: Role, model: ModelRef, tokens: Tokens, cost: Decimal) -> Charge {
    Charge { cost: Some(cost), ..Charge::new(role, model, tokens, None) }
}

fn spend(session: &Session) -> Spend {
    let (total, advisor) = (exact(session.cost), exact(session.advisor_cost));
    Spend { total, advisor, tokens: tokens(session.tokens), partial: session.partial, ..Spend::default() }
}

pub fn exact(dollars: f64) -> Decimal {
    Decimal::from_f64(dollars.max(0.0)).unwrap_or_default().round_dp(DECIMALS).normalize()
}

fn less(sum: Decimal, part: Decimal) -> Decimal {
    sum.saturating_sub(part).max(Decimal::ZERO).normalize()
}

pub fn tokens(tokens: crate::Tokens) -> Tokens {
    let crate::Tokens { input, output, reasoning, cache, .. } = tokens;
    Tokens { input, output, reasoning, cache_read: cache.read, cache_write: cache.write, cache_write_1h: 0 }
}

fn tokens_beyond(all: Tokens, known: Tokens) -> Tokens {
    Tokens {
        input: all.input.saturating_sub(known.input),
        output: all.output.saturating_sub(known.output),
        reasoning: all.reasoning.saturating_sub(known.reasoning),
        cache_read: all.cache_read.saturating_sub(known.cache_read),
        cache_write: all.cache_write.saturating_sub(known.cache_write),
        cache_write_1h: 0,
    }
}

pub fn unknown_model() -> ModelRef {
    ModelRef::new("unknown", "unknown")
}

pub fn advisor(consultation: &Consultation) -> ModelRef {
    ModelRef::parse(&consultation.model).unwrap_or_else(unknown_model)
}
