//! Stores imported sessions, and keeps count of what became of them.

use std::collections::BTreeSet;
use std::path::Path;

use counsel_api::Notice;
use counsel_api::import::{Imported, LeftOut};
use counsel_store::{NewSession, Store};

use crate::error::Result;

#[derive(Default)]
pub struct Tally {
    pub added: usize,
    pub present: usize,
    /// Those present here that went on in the other program.
    behind: Vec<String>,
    pub projects: BTreeSet<String>,
    left_out: LeftOut,
}

impl Tally {
    /// Stores those of the sessions that are not there yet, all or none.
    pub fn add(&mut self, store: &Store, sessions: &[Imported], left_out: LeftOut) -> Result {
        let mut new = Vec::new();
        for Imported { header, summary, log, .. } in sessions {
            match store.session(&header.id) {
                Ok(stored) if stored.summary.updated < summary.updated && stored.length < log.len() => {
                    self.behind.push(header.id.clone());
                }
                Ok(_) => {}
                Err(counsel_store::Error::NotFound(_)) => {
                    new.push(NewSession { header, summary, entries: log.entries() });
                }
                Err(error) => return Err(error.into()),
            }
        }
        self.present += sessions.len() - new.len();
        if !new.is_empty() {
            store.create_all(&new)?;
            self.added += new.len();
            self.projects.extend(new.iter().map(|session| session.header.project.clone()));
            self.left_out.extend(left_out);
        }
        Ok(())
    }

    pub fn notices(&self) -> Vec<Notice> {
        let mut notes = Vec::new();
        for project in self.projects.iter().filter(|project| !Path::new(project).is_dir()) {
            notes.push(format!(
                "{project} no longer exists. Its sessions can be continued anywhere, with `--session ID`."
            ));
        }
        for id in &self.behind {
            notes.push(format!("{id} has grown since it was imported. To replace it, run `counsel session delete {id}` first."));
        }
        if !self.left_out.is_empty() {
            notes.push(format!("Not imported: {}.", self.left_out));
        }
        notes.into_iter().map(Notice::info).collect()
    }
}
