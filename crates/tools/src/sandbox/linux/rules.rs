//! The Landlock rules for a layout. Landlock only grants, so a path is withheld by granting all that lies beside it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, make_bitflags,
};
use rustix::fs::{FileType, Mode, OFlags, fstat, open};

use super::keeper::Keeper;
use crate::sandbox::layout::{Access, Layout};

/// What an older kernel lacks of it is left out, and the level says so.
const NEWEST: ABI = ABI::V9;
const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | Execute});
const USE_DEVICE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev});
/// The others are withheld even from reading, since a disk's device shows root every file.
const DEVICES: [&str; 7] = ["null", "zero", "full", "random", "urandom", "tty", "ptmx"];

/// Mounts hide and guard paths. These rules add what mounts leave open: devices, sockets and other processes.
pub fn beside_namespaces(layout: &Layout, keeper: &Keeper, network: bool) -> io::Result<OwnedFd> {
    // Abstract sockets belong to a network namespace.
    let mut rules = Rules::new(if network { Some(Scope::AbstractUnixSocket.into()) } else { None })?;
    rules.grant_around("/".as_ref(), READ, &["/dev".as_ref()])?;
    rules.add(&keeper.processes, READ)?;
    rules.add(&keeper.terminals, USE_DEVICE)?;
    for (path, _) in layout.entries().filter(|(path, _)| path.starts_with("/dev")) {
        rules.grant(path, READ)?;
    }
    for path in layout.paths(Access::Write) {
        // What lies in a writable folder has its rights already, and a command could swap it for a link.
        if path.parent().is_none_or(|parent| layout.access(parent) != Access::Write) {
            rules.grant(path, all())?;
        }
    }
    rules.finish()
}

pub fn alone(layout: &Layout) -> io::Result<OwnedFd> {
    let mut rules = Rules::new(Some(Scope::AbstractUnixSocket | Scope::Signal))?;
    let mut unreadable: Vec<&Path> = layout.paths(Access::Hidden).filter(|path| path.exists()).collect();
    let unwritable: Vec<&Path> = unreadable.iter().copied().chain(layout.paths(Access::Read)).collect();
    unreadable.push("/dev".as_ref());
    for path in layout.paths(Access::Read).chain(["/".as_ref()]) {
        rules.grant_around(path, READ, &unreadable)?;
    }
    for path in layout.paths(Access::Write) {
        if path.parent().is_none_or(|parent| layout.access(parent) != Access::Write) {
            rules.grant_around(path, all(), &unwritable)?;
        }
    }
    rules.grant("/dev/pts".as_ref(), USE_DEVICE)?;
    rules.grant_around("/dev/shm".as_ref(), all() & !AccessFs::ResolveUnix, &unwritable)?;
    rules.finish()
}

fn all() -> BitFlags<AccessFs> {
    AccessFs::from_all(NEWEST) & !(AccessFs::MakeBlock | AccessFs::MakeChar)
}

struct Rules(RulesetCreated);

impl Rules {
    fn new(scopes: Option<BitFlags<Scope>>) -> io::Result<Self> {
        let mut ruleset =
            Ruleset::default().handle_access(AccessFs::from_all(NEWEST)).map_err(io::Error::other)?;
        if let Some(scopes) = scopes {
            ruleset = ruleset.scope(scopes).map_err(io::Error::other)?;
        }
        let mut rules = Self(ruleset.create().map_err(io::Error::other)?);
        rules.grant("/".as_ref(), AccessFs::ReadDir.into())?;
        for device in DEVICES {
            rules.grant(&Path::new("/dev").join(device), USE_DEVICE)?;
        }
        Ok(rules)
    }

    /// Grants `path`, but for the `holes` in it. The folders on the way to a hole get nothing themselves.
    fn grant_around(&mut self, path: &Path, rights: BitFlags<AccessFs>, holes: &[&Path]) -> io::Result<()> {
        if holes.contains(&path) {
            return Ok(());
        }
        // Each hole with the entry of this folder that leads to it.
        let mut ways: BTreeMap<OsString, Vec<&Path>> = BTreeMap::new();
        for hole in holes {
            if let Some(entry) = hole.strip_prefix(path).ok().and_then(|rest| rest.iter().next()) {
                ways.entry(entry.into()).or_default().push(hole);
            }
        }
        if ways.is_empty() {
            return self.grant(path, rights);
        }
        // A folder that cannot be listed may still be passed through.
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if !ways.contains_key(&entry.file_name()) {
                self.grant(&entry.path(), rights)?;
            }
        }
        for (entry, holes) in ways {
            self.grant_around(&path.join(entry), rights, &holes)?;
        }
        Ok(())
    }

    /// Passes over what is missing, and links: where a link leads is judged by its own place.
    fn grant(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        let Ok(file) = open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) else {
            return Ok(());
        };
        match fstat(&file).map(|status| FileType::from_raw_mode(status.st_mode)) {
            Ok(FileType::Symlink) | Err(_) => Ok(()),
            Ok(FileType::Directory) => self.add(file, rights),
            Ok(_) => self.add(file, rights & AccessFs::from_file(NEWEST)),
        }
    }

    fn add(&mut self, file: impl AsFd, rights: BitFlags<AccessFs>) -> io::Result<()> {
        (&mut self.0).add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
        Ok(())
    }

    fn finish(self) -> io::Result<OwnedFd> {
        Option::from(self.0).ok_or_else(|| io::Error::other("the kernel made no Landlock ruleset"))
    }
}
