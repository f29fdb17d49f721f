"""The time from launching `aomtrack track` to its first row.

The time runs from launching `aomtrack track demo -o -` to its first row: the median of five warm starts, and
one start with an empty kernel cache.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator

from aomtrack.errors import AomtrackError
from aomtrack_bench.bench import Bench
from aomtrack_bench.sections.command import TRACK
from aomtrack_bench.table import Row, single

_WARM_STARTS = 5


def rows(bench: Bench) -> Iterator[Row]:
    yield single("A warm start", statistics.median(_first_row() for _ in range(_WARM_STARTS)), "{:.2f} s")
    if not bench.data.quick:
        with tempfile.TemporaryDirectory() as cache:
            yield single("The first start, which compiles", _first_row(NUMBA_CACHE_DIR=cache), "{:.1f} s")


def _first_row(**environment: str) -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        [*TRACK, "demo", "-o", "-"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    ) as process:
        assert process.stdout
        if not (process.stdout.readline() and process.stdout.readline()):
            raise AomtrackError("`aomtrack track demo -o -` ended before its first row")
        seconds = time.perf_counter() - started
        process.terminate()
    return seconds
