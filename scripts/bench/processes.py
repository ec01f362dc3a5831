"""The processes that the benchmark has started. One agent runs at a time, so they are all that agent's."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path

SAMPLE_SECONDS = 0.025
FORKED_WITHOUT_EXEC = 0x40


def read(pid: int, name: str) -> str:
    """A file in /proc, which is empty if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def children(pid: int) -> list[int]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except (FileNotFoundError, ProcessLookupError):
        return []
    return [int(child) for thread in threads for child in read(pid, f"task/{thread}/children").split()]


# A shell can hand down children of its own, such as the `tee` of `> >(tee log)`.
HANDED_DOWN = frozenset(children(os.getpid()))


def started() -> list[int]:
    found = [pid for pid in children(os.getpid()) if pid not in HANDED_DOWN]
    for pid in found:
        found += children(pid)
    return found


def status_bytes(pid: int, field: str) -> int:
    words = read(pid, "status").partition(f"\n{field}:")[2].split()
    return int(words[0]) * 1024 if words else 0


def stat(pid: int) -> list[str]:
    """The fields that follow the program's name."""
    return read(pid, "stat").rpartition(")")[2].split()


def has_own_memory(pid: int) -> bool:
    """Between `fork` and `exec`, a child reports its parent's."""
    fields = stat(pid)
    return bool(fields) and not int(fields[6]) & FORKED_WITHOUT_EXEC


def resident_bytes() -> int:
    return sum(status_bytes(pid, "VmRSS") for pid in started() if has_own_memory(pid))


def cpu_seconds() -> float:
    """User and system time, with that of children that have ended."""
    ticks = sum(int(field) for pid in started() for field in stat(pid)[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def kill() -> None:
    for pid in started():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def clear(patience: float = 0) -> None:
    """Returns when none is left, and kills those that outlast `patience` seconds."""
    deadline = time.monotonic() + patience
    while left := started():
        if time.monotonic() >= deadline:
            kill()
        time.sleep(0.01)
        for pid in left:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)


@contextlib.contextmanager
def limit(seconds: float) -> Iterator[None]:
    """Kills them all if the block takes longer. A timeout in `subprocess` would poll, and so blur the times."""
    timer = threading.Timer(seconds, kill)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextlib.contextmanager
def sampled_memory() -> Iterator[list[int]]:
    samples: list[int] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            samples.append(resident_bytes())

    threading.Thread(target=sample).start()
    try:
        yield samples
    finally:
        done.set()
