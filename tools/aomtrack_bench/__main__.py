"""Measure aomtrack beside MediaPipe on the same frames, and print Markdown tables."""

import argparse
import contextlib
import importlib
import inspect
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
from aomtrack_bench.data import Data
from aomtrack_bench.table import refreshed, table
from aomtrack_cli.console import complain, prepare_kernels, say

ACCURACY = (
    *("photos", "turned", "sweeps", "diverse", "framing", "false-faces", "cuts", "clips", "motion", "moved"),
    *(
        "occlusion",
        "expressions",
        "eyes",
        "blendshapes",
        "rendered",
        "pose",
        "confidence",
        "visibility",
        "identity",
        "continuity",
        "primary",
        "crowds",
        "hindsight",
        "findings",
        "blur",
    ),
)
TIMING = ("speed", "start", "command", "recordings", "window", "cost", "review", "soak")
EXPERIMENTS = ("fitters", "ensembles", "personal")
"""They print their own tables, which the manual does not hold."""
GROUPS = {"accuracy": ACCURACY, "timing": TIMING, "experiments": EXPERIMENTS}

_ROOT = Path(__file__).resolve().parents[2]
PAGE = _ROOT / "docs" / "performance.md"
_CACHE = platformdirs.user_cache_path("aomtrack-benchmark")
_ON_SCREEN = ("window", "cost", "review", "soak")
_WHOLE_PROGRAMS = {"start", "command", "recordings", *_ON_SCREEN}
"""They track the demo, so they need no data, and they keep their usual threads."""


def main(words: list[str] | None = None) -> int:
    arguments = _arguments(words)
    try:
        with contextlib.closing(_bench(arguments)) as bench:
            for name in arguments.sections:
                started = time.perf_counter()
                threads = None if name in _WHOLE_PROGRAMS else 1
                cv2.setNumThreads(threads or -1)
                with threadpool_limits(threads):
                    _run(name, bench, arguments.write)
                say(f"({name} took {time.perf_counter() - started:.0f} s)")
    except (aomtrack.AomtrackError, OSError) as error:
        complain(error)
        return 1
    return 0


def _arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    add = parser.add_argument
    listing = "; ".join(f"{group} ({', '.join(names)})" for group, names in GROUPS.items())
    add(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"groups or their sections: {listing}. Default: accuracy",
    )
    add("--quick", action="store_true", help="a quarter of the photos and scenes, and short clips and runs")
    add("--no-peers", action="store_true", help="measure aomtrack alone")
    add("--write", action="store_true", help="also refresh the figures in docs/performance.md")
    add("--model", type=Path, metavar="FILE", help="in place of the shipped model")
    add("--fitter", choices=FITTER_NAMES, default=FITTER_NAMES[0])
    add("--faces", type=Path, metavar="DATA", help="labelled faces in place of 300-W's test sets, for tuning")
    add("--pictures", type=Path, metavar="DIR", help="save overlays, and the experiments' curves, here")
    for option, default, purpose in (
        ("--data", _ROOT.parent / "shared" / "data", "the test data"),
        ("--peers", _CACHE / "peers", "MediaPipe's environment, made on first use"),
        ("--cache", _CACHE / "results", "MediaPipe's saved results"),
    ):
        add(option, type=Path, default=default, metavar="DIR", help=f"{purpose} (default: %(default)s)")
    given = parser.parse_intermixed_args(words)
    names = (name for word in given.sections or ["accuracy"] for name in GROUPS.get(word, [word]))
    given.sections = list(dict.fromkeys(names))
    for name in given.sections:
        if name not in (*ACCURACY, *TIMING, *EXPERIMENTS):
            parser.error(f"there is no section {name!r}. Choose from {listing}")
    changes = ("quick", "no_peers", "model", "fitter", "faces")
    if given.write and any(getattr(given, name) != parser.get_default(name) for name in changes):
        parser.error(
            "--write takes full runs with default settings: the page says that its figures are those"
        )
    return given


def _bench(given: argparse.Namespace) -> Bench:
    if not (given.data / "clips").is_dir() and set(given.sections) - _WHOLE_PROGRAMS:
        raise aomtrack.AomtrackError(f"{given.data} has no clips folder: see CONTRIBUTING.md and --data")
    model, data = aomtrack.load_model(given.model), Data(given.data, given.faces, given.quick)
    prepare_kernels()
    peers = None if given.no_peers else given.peers
    return Bench(data, model, given.fitter, peers, given.cache, given.pictures)


def module_of(name: str) -> str:
    package = "experiments" if name in EXPERIMENTS else "gui" if name in _ON_SCREEN else "sections"
    return f"aomtrack_bench.{package}.{name.replace('-', '_')}"


def _run(name: str, bench: Bench, write: bool) -> None:
    module = importlib.import_module(module_of(name))
    if name in EXPERIMENTS:
        module.run(bench)
        return
    block = table(rows := list(module.rows(bench)))
    if name in TIMING:
        block += f"\n\n{_machine()}"
    print(f"\n### {name}\n\n{inspect.getdoc(module)}\n\n{block}", flush=True)
    if write:
        PAGE.write_text(refreshed(PAGE.read_text("utf-8"), name, rows), "utf-8")


def _machine() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    software = f"{platform.system()}, Python {platform.python_version()} and Numba {version('numba')}"
    return f"Measured on {named[1] if named else platform.machine()}, with {software}."


if __name__ == "__main__":
    sys.exit(main())
