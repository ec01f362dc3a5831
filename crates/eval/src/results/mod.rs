//! What trials leave in `results/`: a folder for each, under its set-up's key and its task's version.

mod record;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use counsel_api::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::record::{Record, State};
use crate::data::Data;
use crate::files::{self, At};
use crate::setup::{Pair, Setup};

/// The set-ups that the next report compares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster {
    pub pair: Pair,
    pub entrants: Vec<Entrant>,
}

/// A set-up with all else that decides how it does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entrant {
    pub setup: Setup,
    /// Equal for two entrants whose trials can stand in for each other, whatever their names.
    pub key: String,
    /// The executor, then any other model that it calls on.
    pub models: Vec<String>,
    pub sandboxed: bool,
}

impl Roster {
    pub fn load(data: &Data) -> Result<Self> {
        Ok(read(&Self::file(data))?.unwrap_or_default())
    }

    pub fn save(&self, data: &Data) -> Result<()> {
        files::write_json(&Self::file(data), self)
    }

    fn file(data: &Data) -> PathBuf {
        data.results().join("setups.json")
    }
}

/// The trials of one set-up on one version of one task. Each is in a folder named by its number, from 1.
pub fn attempts(data: &Data, entrant: &Entrant, task: &str, version: &str) -> PathBuf {
    data.results().join(&entrant.key).join(format!("{task}.{version}"))
}

#[derive(Clone, Debug)]
pub struct TrialFolder(pub PathBuf);

impl TrialFolder {
    pub fn record(&self) -> Result<Option<Record>> {
        read(&self.0.join("trial.json"))
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        files::write_json(&self.0.join("trial.json"), record)
    }

    pub fn trajectory(&self) -> PathBuf {
        self.0.join("trajectory.json")
    }

    pub fn diff(&self) -> PathBuf {
        self.0.join("changes.diff")
    }

    /// What the tests printed in grading.
    pub fn output(&self) -> PathBuf {
        self.0.join("tests.txt")
    }

    /// The files that the trial wrote, kept until it is graded.
    pub fn files(&self) -> PathBuf {
        self.0.join("files")
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = match files::read_text(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        text => text.at(path)?,
    };
    serde_json::from_str(&text).map(Some).map_err(|cause| {
        Error::invalid(format!("{} is damaged: {cause}", path.display()))
            .with_hint("delete that file, and run `counsel eval run` again; other results are kept")
    })
}
