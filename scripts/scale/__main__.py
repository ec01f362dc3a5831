"""Measures how counsel scales. Needs Linux, git, openssl and GNU time.

Usage: python3 scripts/scale BINARY [https] [files] [sessions] [streams] [evaluation]
"""

import ssl
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import trials
from model import STREAM, STREAM_DELTAS, WORK, Model
from sandbox import Sandbox, sandbox

RUNS = 11
SYSTEM_ROOTS = Path("/etc/ssl/certs/ca-certificates.crt")


def typical(measure: Callable[..., float], *arguments: str) -> float:
    return median(measure(*arguments) for _ in range(RUNS))


def report(subject: str, **figures: float) -> None:
    print(f"{subject:<16}", *(f"{name} {value:.1f} " for name, value in figures.items()), flush=True)


def https(binary: Path) -> None:
    """Start-up with a test certificate, trusted beside all of the system's roots."""
    with sandbox(binary, Model()) as plain:
        key, certificate, roots = (plain.root / name for name in ("key.pem", "certificate.pem", "roots.pem"))
        plain.execute(
            *("openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
            *("-keyout", key, "-out", certificate),
        )
        roots.write_text(SYSTEM_ROOTS.read_text() + certificate.read_text())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        with sandbox(binary, Model(tls)) as secure:
            secure.environment["SSL_CERT_FILE"] = str(roots)
            for name, place in (("http", plain), ("https", secure)):
                report(
                    name,
                    first_request_ms=typical(place.first_request_ms, "run", "Hello"),
                    peak_mb=place.peak_mb("run", "Hello"),
                )


def fill(place: Sandbox, count: int) -> None:
    for number in range(count):
        path = place.project / f"folder_{number // 100}" / f"file_{number % 100}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"Line of file {number}.\n" * 50 + ("needle\n" if number == count - 1 else ""))
    place.execute("git", "add", ".")


def files(binary: Path) -> None:
    """A turn that greps, globs and changes a file, and so takes a snapshot before and after."""
    for count in (500, 5000, 50_000):
        with sandbox(binary, Model()) as place:
            fill(place, count)
            report(
                f"{count} files",
                first_request_ms=typical(place.first_request_ms, "run", "Hello"),
                first_turn_ms=place.wall_ms("run", WORK),
                later_turn_ms=typical(place.wall_ms, "run", WORK),
                peak_mb=place.peak_mb("run", WORK),
            )


def sessions(binary: Path) -> None:
    """A store of one project's sessions, each of one turn."""
    with sandbox(binary, Model()) as place:
        for earlier, count in ((0, 100), (100, 1000), (1000, 10_000)):
            with place.serve() as server, ThreadPoolExecutor(4) as pool:
                list(pool.map(server.turn, ["Hello"] * (count - earlier)))
            report(
                f"{count} sessions",
                continue_ms=typical(place.first_request_ms, "run", "--continue", "Hello"),
                list_20_ms=typical(place.wall_ms, "session", "list", "-n", "20"),
                stats_ms=typical(place.wall_ms, "stats"),
                peak_mb=place.peak_mb("run", "--continue", "Hello"),
            )


def listen(port: int, ready: threading.Event) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/event")
    events = connection.getresponse()
    ready.set()
    while events.read1():
        pass


def streams(binary: Path) -> None:
    """Sessions that all stream at once through one server, while one client takes every event."""
    for count in (50, 100, 200):
        with sandbox(binary, Model()) as place, place.serve() as server, ThreadPoolExecutor(count) as pool:
            ready = threading.Event()
            threading.Thread(target=listen, args=(server.port, ready), daemon=True).start()
            ready.wait()
            started = time.perf_counter()
            if any(len(answer.split()) != STREAM_DELTAS for answer in pool.map(server.turn, [STREAM] * count)):
                sys.exit("an answer is incomplete")
            report(
                f"{count} streams",
                wall_ms=(time.perf_counter() - started) * 1e3,
                cpu_ms=server.cpu_seconds() * 1e3,
                peak_mb=server.peak_mb(),
            )


def evaluation(binary: Path) -> None:
    """A trial is a fresh copy, the turn of `files`, and grading in another copy."""
    for file_count, trial_count in ((5000, 10), (50, 10), (50, 500)):
        with sandbox(binary, Model()) as place:
            fill(place, file_count)
            trials.mine(place)
            started = time.perf_counter()
            peak_mb = place.peak_mb(*trials.run(place, trial_count))
            trial_ms = (time.perf_counter() - started) * 1e3 / trial_count
            if trials.solved(place) != trial_count:
                sys.exit("a trial did not solve its task")
            report(f"{file_count} files, {trial_count} trials", trial_ms=trial_ms, peak_mb=peak_mb)


def main() -> None:
    measurements = {measure.__name__: measure for measure in (https, files, sessions, streams, evaluation)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= measurements.keys():
        sys.exit(__doc__)
    for name in sys.argv[2:] or measurements:
        measurements[name](Path(sys.argv[1]).resolve())


if __name__ == "__main__":
    main()
