//! Changes the session that is open, and who answers in it.

use counsel_api::{Error, Notice, Result, Selection};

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
        let providers = self.workspace.served_providers(None);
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

    pub(super) fn choose_effort(&mut self, typed: &str) -> Result<()> {
        let lineup = self.workspace.lineup(self.conversation.id(), &self.selection)?;
        let (provider, model) = lineup.model.split_once('/').unwrap_or_default();
        let providers = self.workspace.providers();
        let model =
            providers.iter().find(|known| known.id == provider).and_then(|known| known.models.get(model));
        let levels: Vec<String> = model.iter().flat_map(|model| model.variants.keys().cloned()).collect();
        if levels.is_empty() {
            return Err(Error::invalid(format!("{} has no levels of effort.", lineup.model)));
        }
        let level = typed.to_lowercase();
        if level == "default" || levels.contains(&level) {
            return self.select(Selection { variant: Some(level), ..self.selection.clone() });
        }
        self.show(pickers::efforts(&levels, lineup.variant.as_deref()).searching(typed));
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
