//! Takes the user through the set-up, and keeps what they choose.

use counsel_api::{Notice, Result};

use super::App;
use crate::dialogs::setup::{self, Step};

impl App {
    pub(super) fn set_up(&mut self, step: Step) -> Result<()> {
        match &step {
            Step::Executor { provider, key: Some(key) } => {
                // The next try must not land in the composer, where it would be shown and kept.
                if let Err(error) = self.workspace.connect(provider, key) {
                    self.notify(Notice::error(error.to_string()));
                    return self.set_up(Step::Key { provider: provider.clone() });
                }
            }
            Step::Done { executor, advisor } => {
                self.workspace.remember(executor, advisor.as_deref())?;
                self.selection.model = Some(executor.clone());
                self.selection.variant = None;
                let advisor = match advisor {
                    Some(advisor) => format!("{advisor} as advisor"),
                    None => "no advisor".to_owned(),
                };
                self.notify(Notice::info(format!(
                    "Your default is now {executor}, with {advisor}. /connect changes it."
                )));
                return self.refresh_lineup();
            }
            _ => {}
        }
        self.dialog = setup::dialog(&step, &self.workspace.providers());
        Ok(())
    }
}
