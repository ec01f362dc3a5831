"""Lists the functions that everyday runs of counsel use, for the linker to put side by side. Needs valgrind and nm.

CARGO_PROFILE_RELEASE_STRIP=false cargo build --release
python3 scripts/bench/hot_code.py target/release/counsel >crates/counsel/hot-code.txt
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import linux
from agents import COUNSEL, Agent
from sandbox import sandbox
from sections import files, https
from turn import take_turn


def one_prompt(agent: Agent) -> None:
    with sandbox(agent) as place:
        take_turn(place)
        take_turn(place, resume=True)


def over_https(agent: Agent) -> None:
    with https.certificate(agent) as (tls, roots):
        https.measure(tls, roots, agent)


def with_tools(agent: Agent) -> None:
    with sandbox(agent) as place:
        take_turn(place, steps=3)
        files.do_work(place, 50)


def functions_run(binary: Path, workload: Callable[[Agent], None]) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        launcher = Path(folder, "counsel")
        options = [
            "--tool=callgrind",
            "--demangle=no",
            "--compress-strings=no",
            f"--callgrind-out-file={folder}/out.%p",
        ]
        launcher.write_text(f'#!/bin/sh\nexec valgrind {shlex.join([*options, str(binary)])} "$@"\n')
        launcher.chmod(0o755)
        workload(Agent("counsel", launcher, COUNSEL))
        profiles = "".join(path.read_text(errors="replace") for path in Path(folder).glob("out.*"))
    return set(re.findall(r"(?m)^fn=([^'\n]+)", profiles))


def pattern(symbol: str) -> str:
    """A Rust symbol holds hashes that differ from build to build."""
    if symbol.startswith("_ZN"):
        return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)
    if symbol.startswith("_R"):
        return re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", symbol.partition(".")[0])
    return symbol


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()
    symbols = subprocess.check_output(["nm", "--defined-only", "--format=just-symbols", binary], text=True).split()
    if not symbols:
        sys.exit(f"{binary} has no symbols. Build it with CARGO_PROFILE_RELEASE_STRIP=false.")
    linux.inherit_daemons()
    print("# Written by scripts/bench/hot_code.py, and read by build.rs.")
    listed: set[str] = set()
    for workload in (one_prompt, over_https, with_tools):
        new = set(map(pattern, functions_run(binary, workload).intersection(symbols))) - listed
        print(f"# {workload.__name__}", *sorted(new), sep="\n")
        listed |= new


if __name__ == "__main__":
    main()
