//! Changes the session that is open, and who answers in it.

use counsel_api::{Error, Model, Notice, Result, Selection};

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
        if Model::find(&providers, typed).is_none() {
            self.notify(Notice::warning(format!(
                "{typed} is not a listed model, so its price is unknown. /models shows the list."
            )));
        }
        Ok(())
    }

    /// `typed` is a level, or `advisor` and a level. Anything but a whole level opens the list.
    pub(super) fn choose_effort(&mut self, typed: &str) -> Result<()> {
        let lineup = self.workspace.lineup(self.conversation.id(), &self.selection)?;
        let typed = typed.to_lowercase();
        let (is_advisors, level) = match typed.strip_prefix("advisor") {
            Some(level) => (true, level.trim()),
            None => (false, typed.as_str()),
        };
        if is_advisors && !level.is_empty() {
            return self.prompt(&format!("/advisor effort {level}"));
        }
        let model = lineup.consultant.as_ref().filter(|_| is_advisors).unwrap_or(&lineup.model);
        let levels = Model::find(&self.workspace.providers(), model).map(Model::efforts).unwrap_or_default();
        if levels.len() <= 1 {
            return Err(Error::invalid(format!("{model} has no levels of effort.")));
        }
        if is_advisors {
            self.show(pickers::advisors_efforts(&levels));
        } else if levels.iter().any(|known| known == level) {
            self.select(Selection { variant: Some(level.to_owned()), ..self.selection.clone() })?;
        } else {
            self.show(pickers::efforts(&levels, lineup.variant.as_deref()).searching(level));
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
