//! A command's own view of the files: everything read-only, with the layout mounted on top.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::fs::{CWD, Mode, mkdir};

use super::system::{self, c_path};
use crate::sandbox::layout::{Access, Layout};

pub struct Mounts {
    is_root_writable: bool,
    /// A folder comes before what it holds.
    steps: Vec<Step>,
}

enum Step {
    /// Shows `source` at `target`. `copy` is made before anything covers the source or makes it read-only.
    Bind { source: CString, target: CString, writable: bool, copy: Option<OwnedFd> },
    /// Covers a folder with one that holds only `ways`, the folders that lead to what is visible inside.
    Cover { target: CString, ways: Vec<CString> },
}

impl Mounts {
    pub fn plan(layout: &Layout, temporary: &Path) -> io::Result<Self> {
        let mut layers: BTreeMap<&Path, Access> =
            layout.entries().filter(|(path, _)| path.exists()).collect();
        // A mount point cannot be renamed.
        layers.extend(layout.pinned().into_iter().map(|folder| (folder, Access::Write)));
        let is_root_writable = layout.access("/".as_ref()) == Access::Write;
        layers.remove(Path::new("/"));

        let mut steps = Vec::new();
        let shared_memory = Path::new("/dev/shm");
        if shared_memory.is_dir() && !layers.keys().any(|path| path.starts_with(shared_memory)) {
            steps.push(Step::bind(temporary, shared_memory, true)?);
        }
        for (path, access) in &layers {
            let is_covered = path.parent().is_some_and(|parent| layout.access(parent) == Access::Hidden);
            steps.push(match access {
                Access::Hidden if is_covered => continue,
                Access::Hidden if path.is_dir() => {
                    let visible = layers.iter().filter(|(_, access)| **access != Access::Hidden);
                    Step::cover(path, visible.map(|(inner, _)| *inner))?
                }
                Access::Hidden => Step::bind("/dev/null".as_ref(), path, false)?,
                _ if is_covered && !path.is_dir() => continue,
                _ => Step::bind(path, path, *access == Access::Write)?,
            });
        }
        Ok(Self { is_root_writable, steps })
    }

    /// Runs in the child, and allocates nothing.
    pub fn apply(&mut self) -> io::Result<()> {
        system::unshare(libc::CLONE_NEWNS)?;
        for step in &mut self.steps {
            if let Step::Bind { source, writable, copy, .. } = step {
                let tree = copy.insert(system::copy_tree(source)?);
                if !*writable {
                    system::make_read_only(tree.as_fd(), c"")?;
                }
            }
        }
        if !self.is_root_writable {
            system::make_read_only(CWD, c"/")?;
        }
        for step in &mut self.steps {
            match step {
                Step::Bind { target, copy, .. } => {
                    system::attach(copy.take().ok_or(io::ErrorKind::NotFound)?, target)?;
                }
                Step::Cover { target, ways } => {
                    system::mount(c"tmpfs", target, libc::MS_NOSUID | libc::MS_NODEV, c"mode=755")?;
                    for way in ways {
                        mkdir(way.as_c_str(), Mode::RWXU)?;
                    }
                    system::make_read_only(CWD, target)?;
                }
            }
        }
        Ok(())
    }
}

impl Step {
    fn bind(source: &Path, target: &Path, writable: bool) -> io::Result<Self> {
        Ok(Self::Bind { source: c_path(source)?, target: c_path(target)?, writable, copy: None })
    }

    fn cover<'a>(hidden: &Path, visible: impl Iterator<Item = &'a Path>) -> io::Result<Self> {
        let is_inside = |path: &&Path| path.starts_with(hidden) && *path != hidden;
        let mut ways = BTreeSet::new();
        for folder in visible.filter(|path| is_inside(path) && path.is_dir()) {
            ways.extend(folder.ancestors().take_while(is_inside));
        }
        Ok(Self::Cover {
            target: c_path(hidden)?,
            ways: ways.into_iter().map(c_path).collect::<io::Result<_>>()?,
        })
    }
}
