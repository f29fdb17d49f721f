"""Measure aomtrack beside MediaPipe and dlib, on the same frames, and print Markdown tables."""

import argparse
import contextlib
import importlib
import os
import platform
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path

import cv2
import platformdirs
from threadpoolctl import threadpool_limits

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack_bench.bench import Bench
from aomtrack_bench.sections import NAMES
from aomtrack_bench.table import heading
from aomtrack_cli.console import complain, prepare_kernels, say

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


_PROGRAMS = {"command": "command", "window": "gui.window", "soak": "gui.soak"}


def main() -> int:
    name = sys.argv[1] if sys.argv[1:] else ""
    if name in _PROGRAMS:
        return importlib.import_module(f"aomtrack_bench.{_PROGRAMS[sys.argv.pop(1)]}").main()
    if name in ("fitters", "ensembles"):
        return importlib.import_module("aomtrack_bench.experiments.__main__").main()
    arguments = _arguments()
    try:
        with contextlib.closing(_bench(arguments)) as bench, threadpool_limits(1):
            print(_conditions(arguments))
            verdicts = [
                met for name in arguments.sections or NAMES for met in _run(name, bench, arguments.detail)
            ]
    except aomtrack.AomtrackError as error:
        complain(error)
        return 1
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met.")
    return 0


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    add = parser.add_argument
    peers = os.environ.get("AOMTRACK_PEERS") or platformdirs.user_cache_path("aomtrack-peers")
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(NAMES)} (default: all)")
    add("--quick", action="store_true", help="fewer photos, and only the start of each clip")
    add("--detail", action="store_true", help="add a row for each clip and case")
    add("--no-peers", action="store_true", help="measure our side alone")
    add("--peers", type=Path, default=peers, metavar="DIR", help="their environment (default: %(default)s)")
    add(
        "--data",
        type=Path,
        default=_DATA,
        metavar="DIR",
        help="faces/, clips/ and peers/ (default: %(default)s)",
    )
    add(
        "--faces",
        type=Path,
        metavar="DATA",
        help="labelled faces to use in place of the test sets, for tuning",
    )
    add("--model", type=Path, metavar="FILE")
    add("--fitter", choices=FITTER_NAMES)
    add("--smoothing", type=float, metavar="X")
    add("--cpu-time", action="store_true", help="count processor time, which a busy machine disturbs less")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.sections if name not in NAMES]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(NAMES)}")
    return arguments


def _bench(arguments: argparse.Namespace) -> Bench:
    if not (arguments.data / "clips").is_dir():
        raise aomtrack.AomtrackError(
            f"{arguments.data} has no clips folder: see docs/performance.md and --data"
        )
    settings = {
        name: value for name in ("fitter", "smoothing") if (value := getattr(arguments, name)) is not None
    }
    settings["model"] = aomtrack.load_model(arguments.model)
    prepare_kernels()
    cv2.setNumThreads(1)
    if sys.platform == "linux" and not arguments.no_peers:
        # MediaPipe has no setting for its threads, so both sides get one core: its process inherits ours.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peers = None if arguments.no_peers else arguments.peers
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    return Bench(arguments.data, arguments.faces, peers, arguments.quick, clock, settings)


def _run(name: str, bench: Bench, detail: bool) -> list[bool]:
    """Print a section as its rows come, and return whether each target was met."""
    section = importlib.import_module(f"aomtrack_bench.sections.{name}")
    print(heading(section.__doc__ or name), flush=True)
    started, verdicts = time.perf_counter(), []
    for row in section.rows(bench):
        if detail or not row.detail:
            print(row.markdown(), flush=True)
        if row.target:
            verdicts.append(not row.missed)
    say(f"({name} took {time.perf_counter() - started:.0f} s)")
    return verdicts


def _conditions(arguments: argparse.Namespace) -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    processor = named[1] if named else platform.machine()
    clock = "processor" if arguments.cpu_time else "wall-clock"
    return (
        f"{processor}, {platform.system()}, Python {platform.python_version()},"
        f" Numba {version('numba')}; {clock} time"
        f"{'; quick mode' if arguments.quick else ''}."
    )


if __name__ == "__main__":
    sys.exit(main())
