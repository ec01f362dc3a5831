//! What the confined commands of one project share: a loopback, a temporary folder, and the watch on its settings.

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use rustix::process::Pid;
use tempfile::TempDir;

use super::layout::{Access, Layout};
use super::level::{GUARDS_SOCKETS, Level, Unavailable};
use super::mechanism::Mechanism;
use super::policy::Policy;
use super::private_folder;
use super::sentry::Record;
use crate::lock::lock;
use crate::process;

/// It sets nothing up until it is first used. Dropping it ends what runs in its namespaces.
#[derive(Debug, Default)]
pub struct Enclosure {
    avoids_namespaces: bool,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    mechanism: Option<Mechanism>,
    temporary: Option<TempDir>,
    has_made_caches: bool,
    /// Present while a confined process may run.
    watch: Option<Watch>,
    /// What the watch has undone, and nobody has been told.
    findings: Vec<String>,
}

#[derive(Debug)]
struct Watch {
    policy: Policy,
    record: Record,
    groups: Vec<Pid>,
}

impl Enclosure {
    /// One that keeps to Linux's weaker level.
    pub fn without_namespaces() -> Self {
        Self { avoids_namespaces: true, state: Mutex::default() }
    }

    /// Tries the sandbox, unless it is known to work.
    pub fn level(&self) -> Result<Level, Unavailable> {
        let mut state = lock(&self.state);
        let (mechanism, _) = state.start(self.avoids_namespaces)?;
        Ok(mechanism.level.clone())
    }

    /// Undoes changes to guarded settings, and gives a sentence for each that has not been reported yet.
    pub fn inspect(&self) -> Vec<String> {
        let mut state = lock(&self.state);
        state.enforce();
        std::mem::take(&mut state.findings)
    }

    /// Undoes changes to guarded settings, and leaves them to be reported later.
    pub fn enforce(&self) {
        lock(&self.state).enforce();
    }

    /// Takes the guarded settings as they are now for right, because the user has changed them or let them change.
    pub fn accept_changes(&self) {
        if let Some(watch) = &mut lock(&self.state).watch {
            watch.record.renew();
        }
    }

    /// Ends what runs in the namespaces, removes the temporary folder, and inspects a last time.
    pub fn close(&self) -> Vec<String> {
        let mut state = lock(&self.state);
        state.mechanism = None;
        state.temporary = None;
        drop(state);
        self.inspect()
    }

    pub(super) fn temporary(&self) -> Option<PathBuf> {
        Some(lock(&self.state).temporary.as_ref()?.path().to_owned())
    }

    /// For a command that is given nothing guarded to write, and so needs no watch.
    pub(super) fn confine(&self, command: Command, policy: &Policy) -> io::Result<Command> {
        let (command, _) = lock(&self.state).confine(command, policy, self.avoids_namespaces)?;
        Ok(command)
    }

    /// Confines the command, has `start` start it, and watches the guarded settings for as long as it runs.
    pub(super) fn run(
        &self,
        command: Command,
        policy: &Policy,
        start: impl FnOnce(Command) -> io::Result<(tokio::process::Child, process::Guard)>,
    ) -> io::Result<(tokio::process::Child, process::Guard)> {
        let mut state = lock(&self.state);
        state.enforce();
        let (command, layout) = state.confine(command, policy, self.avoids_namespaces)?;
        // Under a policy that watches nothing, as in planning, an earlier command's watch goes on.
        if state.watch.is_none() || !policy.read_only {
            let groups = state.watch.take().map(|watch| watch.groups).unwrap_or_default();
            let record = Record::take(layout.watched.clone(), state.locked(&layout));
            state.watch = Some(Watch { policy: policy.clone(), record, groups });
        }
        let (child, guard) = start(command)?;
        if let Some(watch) = &mut state.watch {
            watch.groups.extend(guard.group());
        }
        Ok((child, guard))
    }
}

impl State {
    /// Gives the mechanism and the temporary folder, and makes each if it is missing or has gone.
    fn start(&mut self, avoids_namespaces: bool) -> Result<(&Mechanism, PathBuf), Unavailable> {
        let folder = match self.temporary.take() {
            Some(folder) if folder.path().is_dir() => folder,
            _ => private_folder::make().map_err(|error| {
                Unavailable::new(
                    format!("it has no temporary folder ({error})"),
                    "Set TMPDIR to a writable folder",
                )
            })?,
        };
        let folder = self.temporary.insert(folder).path().to_owned();
        let mechanism = match self.mechanism.take() {
            Some(mechanism) if mechanism.is_alive() => mechanism,
            _ => Mechanism::find(&folder, !avoids_namespaces)?,
        };
        Ok((self.mechanism.insert(mechanism), folder))
    }

    fn confine(
        &mut self,
        mut command: Command,
        policy: &Policy,
        avoids_namespaces: bool,
    ) -> io::Result<(Command, Layout)> {
        if !policy.own_caches && !std::mem::replace(&mut self.has_made_caches, true) {
            policy.places.make_caches();
        }
        let (mechanism, temporary) = self.start(avoids_namespaces).map_err(io::Error::other)?;
        let mut layout = Layout::of(policy, Some(&temporary));
        if matches!(mechanism.level, Level::Namespaces { landlock } if landlock < GUARDS_SOCKETS) {
            for socket in &policy.places.daemon_sockets {
                layout.hide_unless_named(socket);
            }
        }
        for name in &policy.secrets {
            command.env_remove(name);
        }
        // The runtime folder is hidden, and programs that are not told of it use the temporary one.
        command
            .env_remove("XDG_RUNTIME_DIR")
            .env("TMPDIR", &temporary)
            .env("TMPPREFIX", temporary.join("zsh"));
        if policy.own_caches {
            command
                .env("XDG_CACHE_HOME", temporary.join("cache"))
                .env("npm_config_cache", temporary.join("npm"));
        }
        let command = mechanism.confine(command, &layout, policy.network, &temporary)?;
        Ok((command, layout))
    }

    /// The guarded paths that the kernel itself keeps as they are.
    fn locked(&self, layout: &Layout) -> Vec<PathBuf> {
        if self.mechanism.as_ref().is_none_or(|mechanism| matches!(mechanism.level, Level::Landlock { .. })) {
            return Vec::new();
        }
        layout.paths(Access::Guarded).filter(|path| path.exists()).map(PathBuf::from).collect()
    }

    fn enforce(&mut self) {
        let Some(watch) = &mut self.watch else { return };
        // Asked first: a process that ends after the comparison could still have changed something.
        watch.groups.retain(|group| process::is_alive(*group));
        let is_busy =
            !watch.groups.is_empty() || self.mechanism.as_ref().is_some_and(Mechanism::holds_processes);
        self.findings.extend(watch.record.enforce(Layout::newly_watched(&watch.policy)));
        if !is_busy {
            self.watch = None;
        }
    }
}
