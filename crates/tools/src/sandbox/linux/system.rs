//! The system calls that the sandbox needs. But for `c_path`, nothing here allocates or takes a lock, so all of it
//! can run in the child of a process with threads.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_long, c_ulong};
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

use rustix::io::Errno;
use rustix::process::{
    DumpableBehavior, Pid, Signal, WaitOptions, set_dumpable_behavior, set_parent_process_death_signal,
    waitpid,
};

const RECURSIVE: c_int = 0x8000;
/// What root keeps, so that it can work on others' files and serve on a low port: `CAP_CHOWN`, `CAP_DAC_OVERRIDE`,
/// `CAP_FOWNER`, `CAP_FSETID` and `CAP_NET_BIND_SERVICE`. None of them gets past a read-only mount or Landlock.
const KEPT_CAPABILITIES: u32 = 1 | 1 << 1 | 1 << 3 | 1 << 4 | 1 << 10;

fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    let result = result.into();
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

pub fn landlock_version() -> io::Result<u32> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, null::<u8>(), 0usize, ASK_VERSION) };
    Ok(checked(version)? as u32)
}

pub fn unshare(kinds: c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::unshare(kinds) }).map(drop)
}

pub fn enter(namespace: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::setns(namespace.as_raw_fd(), 0) }).map(drop)
}

/// Mounts a new file system of a kind that needs no device.
pub fn mount(kind: &CStr, target: &CStr, flags: c_ulong, options: &CStr) -> io::Result<()> {
    // SAFETY: each pointer is to a string that ends in NUL.
    checked(unsafe {
        libc::mount(kind.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast())
    })
    .map(drop)
}

/// A copy of the mounts at `path` and below, which is attached nowhere.
pub fn copy_tree(path: &CStr) -> io::Result<OwnedFd> {
    let flags = libc::OPEN_TREE_CLONE as c_int | libc::O_CLOEXEC | RECURSIVE | libc::AT_SYMLINK_NOFOLLOW;
    // SAFETY: the path ends in NUL.
    let tree = checked(unsafe { libc::syscall(libc::SYS_open_tree, libc::AT_FDCWD, path.as_ptr(), flags) })?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(tree as c_int) })
}

pub fn attach(tree: OwnedFd, target: &CStr) -> io::Result<()> {
    let (from, flags) = (tree.as_raw_fd(), libc::MOVE_MOUNT_F_EMPTY_PATH);
    // SAFETY: both paths end in NUL.
    checked(unsafe {
        libc::syscall(libc::SYS_move_mount, from, c"".as_ptr(), libc::AT_FDCWD, target.as_ptr(), flags)
    })
    .map(drop)
}

/// Covers the mounts below too, and keeps later ones from arriving writable. An empty `path` means `start` itself.
pub fn make_read_only(start: BorrowedFd<'_>, path: &CStr) -> io::Result<()> {
    // As `struct mount_attr`: the flags to set and to clear, the propagation, and a user namespace.
    let change: [u64; 4] = [libc::MOUNT_ATTR_RDONLY, 0, libc::MS_PRIVATE, 0];
    let (start, flags, size) = (start.as_raw_fd(), RECURSIVE | libc::AT_EMPTY_PATH, size_of_val(&change));
    // SAFETY: the path ends in NUL, and `change` has the size that is passed.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, start, path.as_ptr(), flags, change.as_ptr(), size)
    })
    .map(drop)
}

pub fn raise_loopback() -> io::Result<()> {
    // SAFETY: all zeros is a valid `ifreq`, and the `ioctl` only reads it. The socket closes at `exec`.
    unsafe {
        let socket = checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0))?;
        let mut request: libc::ifreq = zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket as c_int, libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}

/// Gives the parent the child's id. Only for a process with one thread.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the callers have just been forked themselves, so no other thread exists.
    Ok(Pid::from_raw(checked(unsafe { libc::fork() })? as c_int))
}

/// Has the kernel clear away the children that end, also after `exec`.
pub fn let_children_be_reaped() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
}

/// Ends the socket on standard input, for all who share it.
pub fn end_input() {
    // SAFETY: the call takes no pointer.
    unsafe { libc::shutdown(libc::STDIN_FILENO, libc::SHUT_RDWR) };
}

/// Returns only in a new child. This process stays behind, and ends as the child does.
pub fn continue_in_child() -> io::Result<()> {
    // It holds a copy of counsel's memory, which must not end up in a core file.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let Some(child) = fork()? else { return Ok(set_parent_process_death_signal(Some(Signal::KILL))?) };
    // SAFETY: the set is filled before it is used. No descriptor is used after they are all closed, which tells
    // counsel that the start went well and leaves the output pipe to the child.
    unsafe {
        let mut signals: libc::sigset_t = zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, null_mut());
        libc::syscall(libc::SYS_close_range, 0u32, u32::MAX, 0u32);
    }
    let status = loop {
        match waitpid(Some(child), WaitOptions::empty()) {
            Err(Errno::INTR) => {}
            ended => break ended.ok().flatten().map(|(_, status)| status),
        }
    };
    // SAFETY: the set is emptied before it is used, and `_exit` runs none of counsel's code.
    unsafe {
        if let Some(signal) = status.and_then(|status| status.terminating_signal()) {
            let mut signals: libc::sigset_t = zeroed();
            libc::sigemptyset(&mut signals);
            libc::sigaddset(&mut signals, signal);
            libc::signal(signal, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_UNBLOCK, &signals, null_mut());
            libc::raise(signal);
        }
        libc::_exit(status.and_then(|status| status.exit_status()).unwrap_or(1))
    }
}

/// Gives up capabilities and inherited descriptors for good, and applies a Landlock ruleset.
pub fn restrict(ruleset: BorrowedFd<'_>) -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let mut header = [VERSION_3, 0];
    // Effective, permitted and inheritable: first the low 32 capabilities, then the high ones.
    let mut sets = [0u32; 6];
    // SAFETY: both arrays have the sizes that version 3 of the two calls reads and writes. The rest take no pointer.
    unsafe {
        checked(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        let kept = if libc::geteuid() == 0 { sets[1] & KEPT_CAPABILITIES } else { 0 };
        sets = [kept, kept, 0, 0, 0, 0];
        checked(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()))?;
        checked(libc::prctl(
            libc::PR_SET_NO_NEW_PRIVS,
            1 as c_ulong,
            0 as c_ulong,
            0 as c_ulong,
            0 as c_ulong,
        ))?;
        checked(libc::syscall(libc::SYS_close_range, 3u32, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
        checked(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0u32)).map(drop)
    }
}
