//! What every command starts from. Making it reads no file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use counsel_api::Workspace;
use counsel_config::{Config, Environment, Project};
use counsel_engine::{Attendance, Engine, Options};

use crate::error::Result;

pub struct Context {
    pub environment: Environment,
    pub engine: Engine,
}

impl Context {
    pub fn new() -> Self {
        let environment = Environment::from_process();
        Self { engine: Engine::new(environment.clone()), environment }
    }

    pub fn log_file(&self) -> PathBuf {
        self.environment.state_dir().join("counsel.log")
    }

    /// The config of the working directory.
    pub fn config(&self) -> Result<Config> {
        Ok(counsel_config::load(&self.environment, &folder(None)?, false)?)
    }

    /// The working directory, for a command that runs no turn.
    pub fn workspace(&self) -> Result<Arc<dyn Workspace>> {
        unattended(&self.engine)
    }

    /// The working directory without the project's config, so that a mistake in that hides no session.
    pub fn history(&self) -> Result<Arc<dyn Workspace>> {
        unattended(&Engine::new(self.environment.clone().with("OPENCODE_DISABLE_PROJECT_CONFIG", "1")))
    }

    /// Opens the folders that a server's clients name. `--trust` covers one folder, and not whichever they ask for.
    pub fn opener(
        &self,
        trusted: Option<PathBuf>,
        sandbox: Option<bool>,
    ) -> impl Fn(&Path) -> counsel_api::Result<Arc<dyn Workspace>> + Send + Sync + use<> {
        let engine = self.engine.clone();
        move |directory| {
            let trust = trusted.is_some() && trusted == directory.canonicalize().ok();
            engine.open(
                directory,
                Options { trust, sandbox, attendance: Attendance::Attended, ..Options::default() },
            )
        }
    }
}

fn unattended(engine: &Engine) -> Result<Arc<dyn Workspace>> {
    let options = Options { attendance: Attendance::Headless, ..Options::default() };
    Ok(engine.open(&folder(None)?, options)?)
}

/// The project around `path`, or around the working directory.
pub fn project(path: Option<&Path>) -> Result<Project> {
    Ok(Project::find(path.unwrap_or(Path::new(".")))?)
}

/// `path` or the working directory, absolute and with links resolved.
pub fn folder(path: Option<&Path>) -> Result<PathBuf> {
    Ok(project(path)?.directory)
}
