//! The sandbox on Linux. counsel prepares everything, and the child applies it between `fork` and `exec`.

mod filter;
mod keeper;
mod mounts;
mod rules;
mod system;

use std::env;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

pub use keeper::Keeper;
use mounts::Mounts;
pub use system::landlock_version;

use super::layout::Layout;

/// With a keeper, the command enters its namespaces. Without one, Landlock and seccomp do what they can.
#[allow(unsafe_code)]
pub fn confine(
    command: &mut Command,
    keeper: Option<&Keeper>,
    layout: &Layout,
    network: bool,
    temporary: &Path,
) -> io::Result<()> {
    let Some(keeper) = keeper else { return confine_in_place(command, layout, network) };
    let ruleset = rules::beside_namespaces(layout, keeper, network)?;
    let namespaces = keeper.namespaces(network);
    let mut mounts = Mounts::plan(layout, temporary)?;
    let directory = match command.get_current_dir() {
        Some(directory) => system::c_path(directory)?,
        None => system::c_path(&env::current_dir()?)?,
    };
    let enter = move || {
        for namespace in &namespaces {
            system::enter(namespace.as_fd())?;
        }
        mounts.apply()?;
        rustix::process::chdir(directory.as_c_str())?;
        // Only a process's children are in the PID namespace that it has entered.
        system::continue_in_child()?;
        system::restrict(ruleset.as_fd())
    };
    // SAFETY: the closure only makes system calls, with data that is prepared above. It neither allocates nor locks.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

#[allow(unsafe_code)]
fn confine_in_place(command: &mut Command, layout: &Layout, network: bool) -> io::Result<()> {
    let ruleset = rules::alone(layout)?;
    let filter = if network { None } else { Some(filter::no_network().map_err(io::Error::other)?) };
    let enter = move || {
        system::restrict(ruleset.as_fd())?;
        match &filter {
            Some(filter) => seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()),
            None => Ok(()),
        }
    };
    // SAFETY: the closure only makes system calls, with data that is prepared above. It neither allocates nor locks.
    unsafe { command.pre_exec(enter) };
    Ok(())
}
