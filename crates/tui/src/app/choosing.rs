//! Changes the session that is open, and who answers in it.

use counsel_api::{Notice, Result, Selection};

use super::conversation::Conversation;
use super::requests::Requests;
use super::{App, Effect};
use crate::dialogs::pickers;

impl App {
    pub(super) fn switch_to(&mut self, conversation: Conversation) {
        self.conversation = conversation;
        self.requests = Requests::default();
        self.effects.push(Effect::Detach);
        self.collect_questions();
        self.attempt(Self::refresh_lineup);
    }

    /// Takes a model's full name at once, and opens the list on anything else that it has.
    pub(super) fn choose_executor(&mut self, typed: &str, current: &str) -> Result<()> {
        let providers = self.workspace.providers();
        let picker = pickers::executor(&providers, current).searching(typed);
        if typed.is_empty() || (!typed.contains('/') && picker.has_matches()) {
            self.show(picker);
            return Ok(());
        }
        self.select(Selection { model: Some(typed.to_owned()), variant: None, ..self.selection.clone() })?;
        let is_listed = typed.split_once('/').is_some_and(|(provider, model)| {
            providers.iter().any(|known| known.id == provider && known.models.contains_key(model))
        });
        if !is_listed {
            self.notify(Notice::warning(format!(
                "{typed} is not a listed model, so its price is unknown. /models shows the list."
            )));
        }
        Ok(())
    }

    /// Takes the selection only if someone can answer under it.
    pub(super) fn select(&mut self, selection: Selection) -> Result<()> {
        self.lineup = Some(self.workspace.lineup(self.conversation.id(), &selection)?);
        self.selection = selection;
        Ok(())
    }

    pub(super) fn next_agent(&mut self, backwards: bool) -> Result<()> {
        let mut agents = self.agents(false);
        if backwards {
            agents.reverse();
        }
        let current = self.lineup.as_ref().map(|lineup| &lineup.agent);
        let next = match agents.iter().position(|agent| Some(&agent.name) == current) {
            Some(at) => at + 1,
            None => 0,
        };
        let agent = agents.get(next).or(agents.first()).map(|agent| agent.name.clone());
        self.select(Selection { agent, ..self.selection.clone() })
    }
}
