//! Confines what a model runs, with the operating system's own mechanisms.
//!
//! A [`Policy`] becomes a layout: a list of real paths, each writable, readable or hidden. The file tools look their
//! paths up in it. For a command, the strongest [`Level`] that works here has the kernel enforce it.

mod enclosure;
mod git;
mod hint;
mod layout;
mod level;
#[cfg(target_os = "linux")]
mod linux;
mod mechanism;
mod places;
mod policy;
mod private_folder;
mod seatbelt;
mod sentry;
mod view;

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

pub use enclosure::Enclosure;
use layout::Layout;
pub use level::{Level, Unavailable};
pub use places::Places;
pub use policy::Policy;
pub(crate) use view::View;

use crate::paths::resolve;
use crate::process::{self, Guard};

#[derive(Clone, Debug)]
pub struct Sandbox {
    policy: Arc<Policy>,
    pub enclosure: Arc<Enclosure>,
}

/// Starts a program with no input, in the sandbox if there is one.
pub(crate) fn spawn(
    sandbox: Option<&Sandbox>,
    mut command: Command,
    stdout: Stdio,
    stderr: Stdio,
) -> io::Result<(tokio::process::Child, Guard)> {
    let start = |mut command: Command| {
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        process::spawn_detached(&mut command.into())
    };
    match sandbox {
        Some(sandbox) => sandbox.enclosure.run(command, &sandbox.policy, start),
        None => {
            process::detach(&mut command);
            start(command)
        }
    }
}

impl Sandbox {
    pub fn new(policy: Policy, enclosure: Arc<Enclosure>) -> Self {
        Self { policy: Arc::new(policy), enclosure }
    }

    /// Confines one of counsel's own looks at the project, which files there could turn into running a program.
    pub(crate) fn confine_reader(&self, command: Command) -> io::Result<Command> {
        let policy = Policy { read_only: true, network: false, ..Policy::clone(&self.policy) };
        self.enclosure.confine(command, &policy)
    }

    /// A line for the model, if what a command printed looks like the sandbox's doing.
    pub(crate) fn explain(&self, output: &str, failed: bool) -> Option<String> {
        hint::explain(&self.policy, || self.layout(), output, failed)
    }

    /// Whether commands are kept from reading what `path` leads to.
    pub fn hides(&self, path: &Path) -> bool {
        self.view().hides(&resolve(path))
    }

    pub(crate) fn view(&self) -> View {
        View::new(self.layout(), self.policy.read_only)
    }

    fn layout(&self) -> Layout {
        Layout::of(&self.policy, self.enclosure.temporary().as_deref())
    }
}
