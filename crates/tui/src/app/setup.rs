//! Takes the user through the set-up, and keeps what they choose.

use counsel_api::{Consultation, Error, Mode, Notice, Provider, Result};

use super::App;
use crate::dialogs::Trust;
use crate::dialogs::setup::{self, Key, Step};

impl App {
    pub(super) fn set_up(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Provider { executor } => self.show(setup::provider(&self.workspace.providers(), executor)),
            Step::Key { provider, executor } => self.show(Key::new(&self.provider(&provider)?, executor)),
            Step::Connect { provider, key, executor } => {
                // The next try must not land in the composer, where it would be shown and kept.
                if let Some(key) = key
                    && let Err(error) = self.workspace.connect(&provider, &key)
                {
                    self.notify(Notice::error(error.to_string()));
                    return self.set_up(Step::Key { provider, executor });
                }
                match executor {
                    Some(executor) => return self.set_up(Step::Advisor { executor }),
                    None => self.show(setup::executor(&self.provider(&provider)?)),
                }
            }
            Step::Advisor { executor } => {
                self.show(setup::advisor(&self.workspace.served_providers(None), &executor))
            }
            Step::Remember { executor, advisor } => self.remember(executor, advisor)?,
            Step::SetMode(mode) => {
                if mode != Mode::Off {
                    self.notify(Notice::info(
                        self.workspace.auto_advisor(mode.name(), self.conversation.id())?,
                    ));
                    self.refresh_lineup()?;
                }
                self.offer_verification();
            }
            Step::Verify { check, advised } => self.keep_verification(&check, advised)?,
        }
        Ok(())
    }

    fn provider(&self, id: &str) -> Result<Provider> {
        let found = self.workspace.served_providers(Some(id)).into_iter().find(|provider| provider.id == id);
        found.ok_or_else(|| Error::not_found(format!("There is no provider {id} any more.")))
    }

    fn remember(&mut self, executor: String, advisor: Option<String>) -> Result<()> {
        self.workspace.remember(&executor, advisor.as_deref())?;
        let with = match &advisor {
            Some(advisor) => format!("{advisor} as advisor"),
            None => "no advisor".to_owned(),
        };
        self.notify(Notice::info(format!(
            "Your default is now {executor}, with {with}. /connect changes it."
        )));
        self.selection.model = Some(executor);
        self.selection.variant = None;
        self.refresh_lineup()?;
        let lineup = self.lineup.clone().unwrap_or_default();
        if lineup.advisor.is_some_and(|seat| seat.encrypted) {
            self.notify(Notice::warning(format!(
                "With this pair, expect that only the executor can read guidance. {}",
                Consultation::ENCRYPTED
            )));
        }
        if lineup.sandbox {
            self.notify(Notice::info(self.workspace.sandbox(None)?.summary()));
        }
        let is_project = std::path::Path::new(&self.place.worktree).join(".git").exists();
        if advisor.is_some() && lineup.mode == Mode::Off && is_project {
            self.show(setup::mode());
        } else {
            self.offer_verification();
        }
        Ok(())
    }

    fn offer_verification(&mut self) {
        if let Some(lineup) = &self.lineup
            && lineup.verify.is_none()
            && let Some(check) = self.workspace.test_command()
        {
            self.show(setup::verification(&check, lineup.consultant.is_some()));
        }
    }

    fn keep_verification(&mut self, check: &str, advised: bool) -> Result<()> {
        let file = self.workspace.keep_verification(check, advised)?;
        self.notify(Notice::info(format!("Saved in {file}. /verify changes it for a session.")));
        let parts = self.workspace.untrusted();
        if !parts.is_empty() {
            self.show(Trust::new(parts));
        }
        self.refresh_lineup()
    }
}
