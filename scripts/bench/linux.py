"""The system calls that Python lacks."""

import ctypes
import os
import socket
from fcntl import ioctl
from pathlib import Path

NEW_USERS = 0x1000_0000
NEW_NETWORK = 0x4000_0000
SET_INTERFACE_FLAGS = 0x8914
SET_SUBREAPER = 36


def call(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*map(ctypes.c_ulong, arguments)) < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def keep_only_loopback() -> None:
    """Moves this process, which must have one thread, into a network of its own. Its children follow."""
    user, group = os.geteuid(), os.getegid()
    if user == 0:
        call("unshare", NEW_NETWORK)
    else:
        call("unshare", NEW_USERS | NEW_NETWORK)
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            Path("/proc/self", name).write_text(text)
    # A `struct ifreq`: the interface's name, and then its flags, of which the first is "up".
    request = (b"lo".ljust(16, b"\0") + bytes(ctypes.c_short(1))).ljust(40, b"\0")
    with socket.socket() as any_socket:
        ioctl(any_socket, SET_INTERFACE_FLAGS, request)


def inherit_daemons() -> None:
    """A process that an agent detaches stays below this one, so it is measured and ended with the agent."""
    call("prctl", SET_SUBREAPER, 1, 0, 0, 0)
