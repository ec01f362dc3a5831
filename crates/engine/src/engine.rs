//! What the directories of one process share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use counsel_api::{Lineup, Result, Workspace};
use counsel_config::Environment;
use counsel_provider::Client;
use counsel_session::Log;
use counsel_store::Store;
use futures_util::future::join_all;

use crate::project::Project;
use crate::workspace::Handle;
use crate::{catalog, lineup, lock, refused, store_error};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Trusts the project's config for as long as this process runs.
    pub trust: bool,
    pub attendance: Attendance,
    /// A model, or `off`, in place of the configured advisor.
    pub advisor: Option<String>,
}

/// Whether anyone can answer a question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Attendance {
    #[default]
    Attended,
    /// A turn that needs the user stops. `auto` approves permissions, and never decisions.
    Headless { auto: bool },
}

#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    projects: Arc<Mutex<Projects>>,
}

type Projects = HashMap<(PathBuf, Options), Arc<Project>>;

pub(crate) struct Shared {
    pub environment: Environment,
    pub client: Client,
    store: OnceLock<Store>,
}

impl Shared {
    pub fn store(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = Store::open(&self.environment.data_dir()).map_err(store_error)?;
        Ok(self.store.get_or_init(|| store))
    }
}

impl Engine {
    /// Opens nothing yet.
    pub fn new(environment: Environment) -> Self {
        let shared = Shared { environment, client: Client::new(), store: OnceLock::new() };
        Self { shared: Arc::new(shared), projects: Arc::default() }
    }

    /// The workspace of `directory`, whose config is loaded on first use.
    pub fn open(&self, directory: &Path, options: Options) -> Result<Arc<dyn Workspace>> {
        Ok(Arc::new(Handle(self.project(directory, options)?)))
    }

    /// Who would answer as each agent of `directory`, subagents included, or why nobody could.
    pub fn lineups(&self, directory: &Path) -> Result<Vec<Result<Lineup>>> {
        let project = self.project(directory, Options::default())?;
        let shown = |lineup| catalog::lineup(&lineup, &Log::default());
        Ok(lineup::of_agents(&project).into_iter().map(|lineup| lineup.map(shown)).collect())
    }

    fn project(&self, directory: &Path, options: Options) -> Result<Arc<Project>> {
        let key = (counsel_config::Project::find(directory).map_err(refused)?.directory, options);
        let mut projects = lock(&self.projects);
        let project = match projects.get(&key) {
            Some(project) => project.clone(),
            None => Arc::new(Project::open(self.shared.clone(), &key.0, key.1.clone())?),
        };
        projects.insert(key, project.clone());
        Ok(project)
    }

    pub fn store(&self) -> Result<&Store> {
        self.shared.store()
    }

    /// Cancels every turn, waits until each is closed in its log, and stops the MCP servers.
    pub async fn shutdown(&self) {
        let projects: Vec<_> = lock(&self.projects).values().cloned().collect();
        join_all(projects.iter().map(|project| project.shutdown())).await;
    }
}
