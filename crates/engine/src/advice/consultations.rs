//! What every kind of consultation in a turn shares: who is asked, whether they may be, and asking the user.

use std::sync::Arc;

use counsel_advisor::transcript::users_task;
use counsel_api::{Event, Notice, ids, project};
use counsel_config::Action;
use counsel_session::{
    Answer, Ask, Body, Entry, Log, Millis, ModelRef, Outcome, PendingChoice, Pos, Protocol, Subject, Trigger,
};
use counsel_tools::Need;
use serde_json::json;

use crate::calls::{Pipeline, tool_ref};
use crate::clients::only_answer;
use crate::consult::{Advisor, ConsultError, Consulted, Inquiry, Resources, consult};
use crate::error::{Abort, Then};
use crate::exchange::{Exchange, route};
use crate::guard::{Guard, Refusal};
use crate::lineup::Lineup;
use crate::models::{self, Target};
use crate::runtime::{now, unless_cancelled};
use crate::sessions::{Family, Journal};

/// A shorter transcript is not worth a word about caching.
const WORTH_CACHING: u64 = 12_000;
const CACHE_LIFETIME: Millis = 5 * 60 * 1000;

pub struct Consultations {
    pub lineup: Arc<Lineup>,
    pub journal: Arc<Journal>,
    pub family: Arc<Family>,
    pub exchange: Exchange,
    pub guard: Guard,
    /// The advisor's read-only tools.
    pub readers: Pipeline,
    /// Another agent's conversation, which the advisor is shown in place of the session's.
    pub seen: Option<Log>,
}

/// What came of leaving a choice to the user.
pub(super) enum UsersAnswer {
    /// Their words, or `None` if they dismissed the question.
    Given(Option<String>),
    /// Nobody attends. The turn ends so, and the next prompt is the answer.
    Awaited(Outcome),
}

impl Consultations {
    /// Consults the advisor about the session so far. `call` is the tool call that the consultation answers.
    pub async fn ask(
        &self,
        subject: Subject,
        trigger: Trigger,
        call: Option<Pos>,
    ) -> Result<Consulted, ConsultError> {
        let show_the_session = |inquiry: &mut Inquiry<'_>| {
            if let Some(seen) = &self.seen {
                return inquiry.show(seen, None);
            }
            let root = &self.family.root;
            let task = if root.id() == self.journal.id() { None } else { Some(root.read(users_task)) };
            self.journal.read(|log| inquiry.show(log, task.as_deref()));
        };
        self.ask_with(subject, trigger, call, show_the_session).await
    }

    /// As [`Self::ask`], where `show` writes the advisor's first message.
    pub async fn ask_with(
        &self,
        subject: Subject,
        trigger: Trigger,
        call: Option<Pos>,
        show: impl Fn(&mut Inquiry<'_>) + Sync,
    ) -> Result<Consulted, ConsultError> {
        let Lineup { config, advisors, .. } = &*self.lineup;
        let guidance = advisors.guidance.as_ref().filter(|_| matches!(subject, Subject::Guidance { .. }));
        let model = match guidance {
            Some(guidance) => &guidance.model.reference,
            None => self.lineup.advisors_model(),
        };
        self.get_permission(model, trigger, call).await?;
        let target =
            models::resolve(config, model).map_err(|error| ConsultError::NotSent(error.to_string()))?;
        let _buying = match advisors.budget {
            Some(_) => Some(unless_cancelled(&self.exchange.cancel, self.family.buying_advice.lock()).await?),
            None => None,
        };
        let settings = guidance.map(|guidance| &guidance.settings);
        let effort = self.family.root.read(|log| log.advisor_effort().map(str::to_owned));
        let advisor = Advisor {
            config,
            target: &target,
            guidance: settings,
            repair: advisors.repair,
            effort: effort.as_deref(),
            sandbox: self.lineup.sandbox.as_ref(),
        };
        let inquiry = self.open_inquiry(advisor, &subject, trigger, &show)?;
        if settings.is_some_and(|settings| settings.caching.is_none()) {
            self.suggest_caching(&inquiry);
        }
        if guidance.is_none() && self.executor_stands_in() {
            self.family.root.notify_once(Notice::warning(format!(
                "No advisor is configured, so the executor's own model, {model}, answers. Set `agent.advisor.model`."
            )));
        }
        let names = settings.map_or(&advisors.decisions_fallback, |settings| &settings.fallback);
        let others = self.fallback_targets(names, model);
        let fallback = |place: usize| {
            self.open_inquiry(Advisor { target: others.get(place)?, ..advisor }, &subject, trigger, &show)
                .ok()
        };
        consult(inquiry, fallback, call, Resources { exchange: &self.exchange, readers: &self.readers }).await
    }

    /// Its first message is written. For a budget's sake it may get less room to think, and then less to read.
    fn open_inquiry<'a>(
        &self,
        advisor: Advisor<'a>,
        subject: &Subject,
        trigger: Trigger,
        show: &impl Fn(&mut Inquiry<'_>),
    ) -> Result<Inquiry<'a>, ConsultError> {
        let budget = self.exchange.meter.budget()?;
        let open = |most_tokens| {
            let readers = self.readers.tools().specs();
            let mut inquiry =
                Inquiry::new(advisor, subject.clone(), trigger, readers, self.journal.read(Log::began));
            inquiry.shrink_to(most_tokens);
            show(&mut inquiry);
            while let Some(budget) = &budget
                && budget.check(inquiry.order(self.journal.id()).estimate()).is_err()
                && inquiry.think_less()
            {}
            inquiry
        };
        let inquiry = open(u64::MAX);
        let Some(budget) = &budget else { return Ok(inquiry) };
        let mut order = inquiry.order(self.journal.id());
        let affordable = budget.cut_to_fit(order.prompt_tokens, |tokens| {
            order.prompt_tokens = tokens;
            order.estimate()
        });
        drop(order);
        Ok(affordable.map_or(inquiry, open))
    }

    /// Those of the models in `names` that can stand in for `model`.
    fn fallback_targets(&self, names: &[String], model: &ModelRef) -> Vec<Target> {
        let Lineup { config, caps, .. } = &*self.lineup;
        let resolve = |name: &str| -> crate::error::Result<Target> {
            let reference = models::parse(name)?;
            caps.check_priced(config, &reference)?;
            Ok(models::resolve(config, &reference)?)
        };
        let mut targets = Vec::new();
        for name in names.iter().filter(|name| **name != model.to_string()) {
            match resolve(name) {
                Ok(target) => targets.push(target),
                Err(error) => {
                    let warning = format!("The fallback {name} is passed over: {}", error.message);
                    self.family.root.notify_once(Notice::warning(warning));
                }
            }
        }
        targets
    }

    /// Says once that a cache would have paid: a long transcript goes again soon after the last. Only Anthropic's
    /// protocol has to be asked to cache.
    fn suggest_caching(&self, inquiry: &Inquiry<'_>) {
        let is_recent_guidance = |entry: &Entry| {
            matches!(&entry.body, Body::ConsultStart(start) if matches!(start.subject, Subject::Guidance { .. }))
                && now() - entry.time < CACHE_LIFETIME
        };
        if !self.journal.read(|log| log.entries().iter().any(is_recent_guidance)) {
            return;
        }
        let order = inquiry.order(self.journal.id());
        if order.prompt_tokens >= WORTH_CACHING && route(order.target).protocol == Protocol::Messages {
            self.family.root.notify_once(Notice::info(
                "The advisor is reading a long transcript again within five minutes, at the full price. Set \
                 `caching: \"5m\"` in its settings, and it pays less for what it has read before.",
            ));
        }
    }

    /// No advisor is configured, so the executor's own model answers as `@advisor`.
    pub(super) fn executor_stands_in(&self) -> bool {
        self.lineup.advisors.decisions.is_none()
    }

    /// By `permission.advisor`.
    pub async fn get_permission(
        &self,
        model: &ModelRef,
        trigger: Trigger,
        call: Option<Pos>,
    ) -> Result<(), ConsultError> {
        let rules = &self.lineup.rules;
        let action =
            if trigger == Trigger::Gate { rules.root_advisor_action } else { rules.advisor_action() };
        if action == Action::Deny {
            return Err(ConsultError::NotSent("`permission.advisor` is \"deny\"".to_owned()));
        }
        if action == Action::Allow || trigger == Trigger::User {
            return Ok(());
        }
        let metadata = json!({"trigger": trigger.name()});
        let need = Need { metadata, ..Need::new("advisor", vec![model.to_string()]) };
        let tool = self.journal.read(|log| tool_ref(log, call?));
        match self.guard.ask(&need, tool.as_ref()).await {
            Ok(()) => Ok(()),
            Err(Refusal { then: Then::End(outcome), .. }) => Err(ConsultError::Stopped(outcome)),
            Err(Refusal { reason, .. }) => {
                Err(ConsultError::NotSent(reason.trim_end_matches('.').to_owned()))
            }
        }
    }

    /// `call` waits for the answer, with what the model is told if the turn ends first.
    pub(super) async fn ask_user(
        &self,
        call: Option<(Pos, String)>,
        choice: PendingChoice,
    ) -> Result<UsersAnswer, Abort> {
        let root = &self.family.root;
        let ask = Ask { id: ids::question(), call, matter: choice };
        let pos = root.append(Body::Ask(ask.clone()))?;
        let request = root.read(|log| project::question(&root.header, log, &ask));
        if !root.clients.attend() {
            root.clients.send(Event::QuestionAsked(request));
            return Ok(UsersAnswer::Awaited(Outcome::Stopped(
                "The session waits for your answer.".to_owned(),
            )));
        }
        let text = only_answer(root.clients.ask_question(request, &self.exchange.cancel).await?);
        root.append(Body::Answer(Answer { ask: pos, text: text.clone() }))?;
        Ok(UsersAnswer::Given(text))
    }
}
