//! Finds the strongest level that works here, and confines commands with it.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::layout::{Access, Layout};
use super::level::{Level, Unavailable};
#[cfg(target_os = "linux")]
use super::linux::{self, Keeper};
use super::seatbelt;
use crate::process;

#[derive(Debug)]
pub struct Mechanism {
    pub level: Level,
    /// Holds the namespaces, at the level that has them.
    #[cfg(target_os = "linux")]
    keeper: Option<Keeper>,
}

impl Mechanism {
    /// Each level is tried with a real command, since a system may grant a namespace and refuse what follows.
    #[cfg(target_os = "linux")]
    pub fn find(temporary: &Path, use_namespaces: bool) -> Result<Self, Unavailable> {
        const REMEDY: &str = "Use Linux 5.13 or later with `landlock` in the kernel's `lsm=` list, and in a container \
            let the Landlock and seccomp calls through";
        let landlock = linux::landlock_version()
            .map_err(|error| Unavailable::new(format!("the kernel offers no Landlock ({error})"), REMEDY))?;
        let keeper =
            if use_namespaces { Keeper::start() } else { Err(io::Error::other("they were not tried")) };
        let strongest = keeper.and_then(|keeper| {
            Self { level: Level::Namespaces { landlock }, keeper: Some(keeper) }.tried(temporary)
        });
        let because = match strongest {
            Ok(mechanism) => return Ok(mechanism),
            Err(error) => error.to_string(),
        };
        let fallback = Self { level: Level::Landlock { landlock, because }, keeper: None }.tried(temporary);
        fallback
            .map_err(|error| Unavailable::new(format!("Landlock or seccomp was refused ({error})"), REMEDY))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn find(temporary: &Path, _use_namespaces: bool) -> Result<Self, Unavailable> {
        Self { level: Level::Seatbelt }.tried(temporary).map_err(|error| {
            Unavailable::new(
                format!("sandbox-exec failed ({error})"),
                "Run counsel on macOS outside any other sandbox",
            )
        })
    }

    fn tried(self, temporary: &Path) -> io::Result<Self> {
        let mut layout = Layout::default();
        layout.add(temporary, Access::Write);
        let mut command = Command::new("/bin/sh");
        command.args(["-c", ": > /dev/null"]).env_clear().current_dir("/");
        let output = self.confine(command, &layout, false, temporary)?.stdin(Stdio::null()).output()?;
        if output.status.success() {
            return Ok(self);
        }
        Err(io::Error::other(format!("{} {}", output.status, String::from_utf8_lossy(&output.stderr).trim())))
    }

    /// The command as it is to be started: detached, and confined from its first instruction.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn confine(
        &self,
        command: Command,
        layout: &Layout,
        network: bool,
        temporary: &Path,
    ) -> io::Result<Command> {
        let mut command =
            if self.level == Level::Seatbelt { seatbelt::wrap(&command, layout, network) } else { command };
        process::detach(&mut command);
        #[cfg(target_os = "linux")]
        linux::confine(&mut command, self.keeper.as_ref(), layout, network, temporary)?;
        Ok(command)
    }

    /// Whether it can still start commands.
    pub fn is_alive(&self) -> bool {
        #[cfg(target_os = "linux")]
        if let Some(keeper) = &self.keeper {
            return keeper.is_alive();
        }
        true
    }

    /// Whether it knows of a confined process that still runs.
    pub fn holds_processes(&self) -> bool {
        #[cfg(target_os = "linux")]
        if let Some(keeper) = &self.keeper {
            return keeper.holds_processes();
        }
        false
    }
}
