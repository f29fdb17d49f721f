"""Repeat a paper's experiment, and print Markdown tables. Times are processor time on one thread."""

import argparse
import contextlib
import sys
import time
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

import aomtrack
from aomtrack_bench.bench import Bench
from aomtrack_cli.console import complain, prepare_kernels

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    add = parser.add_argument
    add("name", choices=("fitters", "ensembles"), help="the first paper's, or the second's")
    add("--model", type=Path, metavar="FILE", help="in place of the shipped model")
    add("--data", type=Path, default=_DATA, metavar="DIR", help="the data sets (default: %(default)s)")
    add("--faces", type=Path, metavar="DATA", help="labelled faces in place of the test sets, for tuning")
    add("--plots", type=Path, default=Path("build"), metavar="DIR", help="for the curves (default: build)")
    add("--peers", type=Path, metavar="DIR", help="time MediaPipe too, in this environment")
    add("--quick", action="store_true", help="fewer faces and frames")
    given = parser.parse_args()
    try:
        if not (given.data / "clips").is_dir():
            raise aomtrack.AomtrackError(f"{given.data} has no clips folder: see docs/performance.md")
        settings = {"model": aomtrack.load_model(given.model), "smoothing": 0}
        given.plots.mkdir(parents=True, exist_ok=True)
        prepare_kernels()
        from aomtrack_bench.experiments import ensembles, fitters, personal

        cv2.setNumThreads(1)
        bench = Bench(given.data, given.faces, given.peers, given.quick, time.process_time, settings)
        with contextlib.closing(bench), threadpool_limits(1):
            if given.name == "fitters":
                fitters.run(bench, given.plots)
            else:
                ensembles.run(bench, given.plots)
                personal.run(bench)
    except (aomtrack.AomtrackError, OSError) as error:
        complain(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
