//! The namespaces that a project's commands share, and the process that keeps them.
//!
//! The keeper is process 1 of a PID namespace. It is a `cat` that reads a socket of counsel's, so it ends when
//! counsel does, however that happens. The kernel then kills every other process in the namespace.

use std::fs::{self, File};
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::process::{getegid, geteuid};

use super::system;
use crate::paths::find_program;

#[derive(Debug)]
pub struct Keeper {
    lifeline: UnixStream,
    /// The user namespace comes first, since it gives the right to enter the others.
    shared: Vec<Arc<File>>,
    network: Arc<File>,
    /// The namespaces' own `/proc` and `/dev/pts`.
    pub processes: File,
    pub terminals: File,
}

impl Keeper {
    #[allow(unsafe_code)]
    pub fn start() -> io::Result<Self> {
        let (lifeline, keepers_end) = UnixStream::pair()?;
        let cat = find_program("cat", &["/bin".into(), "/usr/bin".into()]).ok_or(io::ErrorKind::NotFound)?;
        let mut command = Command::new(cat);
        command.env_clear().current_dir("/").process_group(0);
        command.stdin(OwnedFd::from(keepers_end)).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: the function only makes system calls. It neither allocates nor locks.
        unsafe { command.pre_exec(make_namespaces) };
        // This is the keeper's parent, which is needed only as the way to the namespaces.
        let mut parent = command.spawn()?;
        let keeper = Self::open(&Path::new("/proc").join(parent.id().to_string()), lifeline);
        parent.kill()?;
        parent.wait()?;
        keeper
    }

    fn open(process: &Path, lifeline: UnixStream) -> io::Result<Self> {
        fs::write(process.join("setgroups"), "deny")?;
        map_ids(process, "uid_map", geteuid().as_raw())?;
        map_ids(process, "gid_map", getegid().as_raw())?;
        let open = |name: &str| File::open(process.join(name));
        let mut shared = Vec::new();
        for name in ["ns/user", "ns/mnt", "ns/ipc", "ns/pid_for_children"] {
            shared.push(Arc::new(open(name)?));
        }
        lifeline.set_nonblocking(true)?;
        Ok(Self {
            lifeline,
            shared,
            network: Arc::new(open("ns/net")?),
            processes: open("root/proc")?,
            terminals: open("root/dev/pts")?,
        })
    }

    /// Those that a command enters, in order. One that may use the network stays in counsel's.
    pub fn namespaces(&self, network: bool) -> Vec<Arc<File>> {
        let mut namespaces = self.shared.clone();
        if !network {
            namespaces.push(self.network.clone());
        }
        namespaces
    }

    pub fn is_alive(&self) -> bool {
        (&self.lifeline).read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    /// Whether any process runs beside the keeper.
    pub fn holds_processes(&self) -> bool {
        let Ok(entries) = fs::read_dir(format!("/proc/self/fd/{}", self.processes.as_raw_fd())) else {
            return false;
        };
        entries
            .flatten()
            .any(|entry| entry.file_name().to_string_lossy().parse().is_ok_and(|pid: u32| pid > 1))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // Closing would not do: a child that is just starting has a copy of the socket.
        self.lifeline.shutdown(Shutdown::Both).ok();
    }
}

/// Runs in the child, which becomes the keeper's parent. Both go on to `exec`.
fn make_namespaces() -> io::Result<()> {
    let kinds = libc::CLONE_NEWNS | libc::CLONE_NEWIPC | libc::CLONE_NEWPID | libc::CLONE_NEWNET;
    system::unshare(libc::CLONE_NEWUSER | kinds)?;
    system::raise_loopback()?;
    system::mount(
        c"devpts",
        c"/dev/pts",
        libc::MS_NOSUID | libc::MS_NOEXEC,
        c"newinstance,ptmxmode=666,mode=620",
    )?;
    if system::fork()?.is_some() {
        return Ok(());
    }
    system::let_children_be_reaped();
    let mounted = system::mount(c"proc", c"/proc", libc::MS_NOSUID | libc::MS_NODEV | libc::MS_NOEXEC, c"");
    if mounted.is_err() {
        // `spawn` reports the error only once the parent has ended.
        system::end_input();
    }
    mounted
}

/// Inside, everyone keeps their number. Only root may map more than itself, and needs to for others' files.
fn map_ids(process: &Path, map: &str, own: u32) -> io::Result<()> {
    let mut everyone = String::new();
    for line in fs::read_to_string(Path::new("/proc/self").join(map))?.lines() {
        if let [first, _, count] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            everyone += &format!("{first} {first} {count}\n");
        }
    }
    let map = process.join(map);
    fs::write(&map, everyone).or_else(|_| fs::write(&map, format!("{own} {own} 1")))
}
