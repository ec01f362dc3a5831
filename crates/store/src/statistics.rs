//! What many sessions spent and asked. No log is read, and nothing is collected.

use std::ops::ControlFlow;

use counsel_session::record::Consultation;
use counsel_session::{Millis, Spend, Tally};
use serde::Deserialize;

use crate::columns::json;
use crate::derived::charges::{self, OwnCharge};
use crate::derived::consultations;
use crate::{Result, Store};

/// The parts of sessions' summaries that add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub spend: Spend,
    pub verified: Tally,
}

impl Store {
    /// Passes on each charge made at or after `since`, in one project or in all. `each` must not use the store.
    pub fn charges(
        &self,
        project: Option<&str>,
        since: Millis,
        each: impl FnMut(OwnCharge<'_>),
    ) -> Result<()> {
        self.database.read(|connection| charges::each(connection, project, since, each))
    }

    /// Passes on the project's consultations, oldest first, each after the id of its session. One that has ended
    /// comes without its steps, and one that runs without their results. `each` must not use the store.
    pub fn consultations(
        &self,
        project: &str,
        each: impl FnMut(&str, &Consultation<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.database.read(|connection| consultations::each(connection, project, each))
    }

    /// The sum over all of the project's sessions.
    pub fn totals(&self, project: &str) -> Result<Totals> {
        self.database.read(|connection| {
            // The rows are read in the order in which they are stored, which is not always that of the index.
            let mut select = connection.prepare_cached(
                "SELECT summary FROM sessions WHERE key IN (SELECT key FROM sessions WHERE project = ?1)",
            )?;
            let mut rows = select.query([project])?;
            let mut totals = Totals::default();
            while let Some(row) = rows.next()? {
                let Totals { spend, verified } = json(row, 0)?;
                totals.spend += spend;
                totals.verified += verified;
            }
            Ok(totals)
        })
    }
}
