//! What the directories of one process share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use counsel_api::{Lineup, VerifyChoice, Workspace};
use counsel_config::{Config, Environment};
use counsel_hosts::caller::Caller;
use counsel_hosts::hook::{Answer, Payload};
use counsel_provider::Client;
use counsel_store::Store;
use futures_util::future::join_all;
use rust_decimal::Decimal;
use tokio_util::sync::CancellationToken;

use super::catalog;
use super::project::Project;
use crate::clients::{Attendance, Clients};
use crate::error::{Result, of_config};
use crate::guard::SavedApprovals;
use crate::host::{self, HostRequest};
use crate::lineup::{AdvisorChoice, Caps, ConfigSource};
use crate::runtime::lock;
use crate::sessions::{Overrides, Sessions, Storage};
use crate::turn::Services;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Trusts the project's config for as long as this process runs.
    pub trust: bool,
    pub attendance: Attendance,
    /// Approves the permissions that the rules ask about, and never a decision.
    pub auto: bool,
    /// A model, or `off`, in place of the configured advisor.
    pub advisor: Option<String>,
    /// Turns the sandbox on or off, whatever the config says.
    pub sandbox: Option<bool>,
    /// With a check or a review here, a turn is verified even if it changed nothing.
    pub verify: VerifyChoice,
    /// US dollars for one turn.
    pub max_cost: Option<Decimal>,
    pub max_time: Option<Duration>,
}

#[derive(Clone)]
pub struct Engine {
    environment: Environment,
    client: Client,
    storage: Arc<Storage>,
    projects: Arc<Mutex<Projects>>,
}

type Projects = HashMap<(PathBuf, Options), Arc<Project>>;

impl Engine {
    /// Opens nothing yet.
    pub fn new(environment: Environment) -> Self {
        let storage = Arc::new(Storage::new(environment.data_dir()));
        Self { environment, client: Client::new(), storage, projects: Arc::default() }
    }

    /// The workspace of `directory`, whose config is loaded on first use.
    pub fn open(&self, directory: &Path, options: Options) -> Result<Arc<dyn Workspace>> {
        Ok(self.project(directory, options)?)
    }

    /// As [`Self::open`], for a caller that sends a prompt at once.
    pub fn open_for_a_prompt(&self, directory: &Path, options: Options) -> Result<Arc<dyn Workspace>> {
        let project = self.project(directory, options)?;
        project.services.look_early();
        Ok(project)
    }

    /// The workspace of a config that the caller has made, such as a trial's.
    pub fn open_with(&self, config: Config, options: Options) -> Arc<dyn Workspace> {
        self.add_project(config, options)
    }

    /// Who would answer as each agent of `directory`, subagents included, or why nobody could.
    pub fn lineups(&self, directory: &Path) -> Result<Vec<Result<Lineup>>> {
        Ok(catalog::lineups(&self.project(directory, Options::default())?.services.sessions))
    }

    /// What a host's hook is to answer. A payload that calls for nothing opens nothing.
    pub async fn answer_hook(&self, payload: &Payload) -> Answer {
        let Some(event) = payload.event() else { return Answer::default() };
        match self.for_host(payload.cwd.as_deref().unwrap_or(Path::new("."))) {
            Ok(services) => host::answer_hook(&services, payload, event).await,
            Err(error) => {
                Answer { for_user: vec![format!("Nothing was checked. {error}")], ..Answer::default() }
            }
        }
    }

    /// The advisor's answer to a call of the MCP server.
    pub async fn advise_host(
        &self,
        directory: &Path,
        caller: &Caller,
        request: HostRequest,
        cancel: &CancellationToken,
    ) -> Result<String> {
        host::answer_request(&self.for_host(directory)?, caller, request, cancel).await
    }

    fn for_host(&self, directory: &Path) -> Result<Arc<Services>> {
        let options = Options { attendance: Attendance::Headless, ..Options::default() };
        Ok(self.project(directory, options)?.services.clone())
    }

    pub fn store(&self) -> Result<&Store> {
        self.storage.store()
    }

    /// Cancels every turn, waits until each is closed in its log, and stops the MCP servers.
    pub async fn shutdown(&self) {
        let projects: Vec<_> = lock(&self.projects).values().cloned().collect();
        join_all(projects.iter().map(|project| project.services.shutdown())).await;
    }

    fn project(&self, directory: &Path, options: Options) -> Result<Arc<Project>> {
        let key = (counsel_config::Project::find(directory).map_err(of_config)?.directory, options);
        if let Some(project) = lock(&self.projects).get(&key) {
            return Ok(project.clone());
        }
        let config = counsel_config::load(&self.environment, &key.0, key.1.trust).map_err(of_config)?;
        Ok(self.add_project(config, key.1))
    }

    fn add_project(&self, config: Config, options: Options) -> Arc<Project> {
        let directory = config.directory.clone();
        let project = Project { services: Arc::new(self.services(config, &options)) };
        lock(&self.projects).entry((directory, options)).or_insert(Arc::new(project)).clone()
    }

    fn services(&self, config: Config, options: &Options) -> Services {
        let clients = Arc::new(Clients::new(options.attendance));
        let advisor = options.advisor.as_deref().map(|name| AdvisorChoice::parse(&config, name));
        let config = ConfigSource::new(config, options.trust, clients.clone());
        let overrides = Overrides {
            advisor: advisor.unwrap_or_default(),
            sandbox: options.sandbox,
            verify: options.verify.clone(),
            caps: Caps { cost: options.max_cost, time: options.max_time },
        };
        let sessions = Sessions::new(self.storage.clone(), clients, config, overrides);
        let approvals = SavedApprovals::new(options.auto).with_lasting(&sessions.config.loaded());
        Services::new(sessions, self.client.clone(), approvals)
    }
}
