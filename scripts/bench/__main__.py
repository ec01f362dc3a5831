"""Measures counsel against a scripted model, and prints the tables of docs/performance.md.

Needs Linux, Python 3.11, git, openssl and GNU time, and npm for the other agents. It builds nothing.
Tables go to standard output, and each run's figures to standard error. The exit status is 1 if a run was not valid.
"""

import argparse
import sys
from pathlib import Path

import linux
import npm
from agents import COUNSEL, Agent
from plan import FAULTS, Plan
from sections import evaluation, files, https, interface, peers, sessions, streams

TARGET = Path(__file__).resolve().parents[2] / "target"
SECTIONS = {
    module.__name__.removeprefix("sections."): module
    for module in (peers, interface, https, files, sessions, streams, evaluation)
}


def section(name: str) -> str:
    if name not in SECTIONS:
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(SECTIONS)}")
    return name


def binary(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}; `cargo build --release` makes counsel")
    return Path(text).resolve()


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def arguments() -> argparse.Namespace:
    summaries = [f"  {name:<12}{str(module.__doc__).splitlines()[0]}" for name, module in SECTIONS.items()]
    parser = argparse.ArgumentParser(
        prog="python3 scripts/bench",
        description=__doc__,
        epilog="\n".join(["sections:", *summaries]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", type=section, metavar="SECTION", help="what to measure (default: everything)")
    release = str(TARGET / "release" / "counsel")
    add("--counsel", type=binary, default=release, metavar="PATH", help="default: target/release/counsel")
    add("--baseline", type=binary, metavar="PATH", help="a second counsel, measured side by side")
    add("--runs", type=count, metavar="N", help="how many runs each median is of (default: 5)")
    add("--long-runs", type=int, metavar="N", help="the same for 1,000 steps, which 0 leaves out (default: --runs)")
    add("--size", type=count, metavar="N", help="measure only this many files, sessions or streams")
    add("--smoke", action="store_true", help="one tiny run of each workload, to see that it works")
    others = parser.add_mutually_exclusive_group().add_argument
    others("--peers", type=Path, metavar="FOLDER", help="an npm prefix with the other agents (default: install them)")
    others("--without-peers", action="store_true", help="measure only counsel")
    return parser.parse_intermixed_args()


def find_peers(prefix: Path | None) -> list[Agent]:
    if prefix is None:
        prefix = TARGET / "peers"
        npm.install(prefix)
    return npm.installed(prefix.resolve())


def go_offline(with_peers: bool) -> None:
    try:
        linux.keep_only_loopback()
    except OSError as error:
        if with_peers:
            sys.exit(
                f"Other agents run only in a network namespace, and none could be made ({error}).\n"
                "Run as root, allow unprivileged user namespaces, or give --without-peers."
            )
        print(f"counsel runs with the network in reach, since no namespace could be made ({error}).", file=sys.stderr)


def main() -> None:
    asked = arguments()
    chosen = asked.sections or list(SECTIONS)
    with_peers = not asked.without_peers and not {"peers", "interface"}.isdisjoint(chosen)
    runs = asked.runs or (1 if asked.smoke else 5)
    plan = Plan(
        counsel=Agent("counsel", asked.counsel, COUNSEL),
        baseline=Agent("Baseline", asked.baseline, COUNSEL) if asked.baseline else None,
        peers=find_peers(asked.peers) if with_peers else [],
        runs=runs,
        long_runs=runs if asked.long_runs is None else asked.long_runs,
        size=asked.size,
        smoke=asked.smoke,
    )
    go_offline(with_peers)
    linux.inherit_daemons()
    for name in chosen:
        try:
            for table in SECTIONS[name].tables(plan):
                print(table, end="\n\n", flush=True)
        except FAULTS as fault:
            plan.fail(name, fault)
    if plan.failures:
        sys.exit("\n".join(["These failed, and the tables leave them out:", *plan.failures]))


if __name__ == "__main__":
    main()
