"""A sampling profiler, for the cost of work that no setting turns off."""

import math
import re
import signal
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

import aomtrack
from aomtrack_bench.runs import Contender, Shot, race

_INTERVAL = 0.0007
_PACKAGE = str(Path(aomtrack.__file__).parent)


def share_of_time(pattern: str, tracker: Contender, shots: Iterable[Shot]) -> float:
    """The share of `Tracker.update` under files or functions whose names match, or NaN if none ever ran.

    A kernel's time goes to its caller, since Python handles the signal when the kernel returns.
    """
    samples: list[bool] = []

    def sample(_signal: int, frame: FrameType | None) -> None:
        codes = [each.f_code for each, _ in traceback.walk_stack(frame)]
        names = [
            f"{code.co_filename.removeprefix(_PACKAGE)} {code.co_qualname}"
            for code in codes
            if code.co_filename.startswith(_PACKAGE)
        ]
        if any(name.endswith(" Tracker.update") for name in names):
            samples.append(bool(re.search(pattern, " ".join(names), re.IGNORECASE)))
        signal.setitimer(signal.ITIMER_REAL, _INTERVAL)

    previous = signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, _INTERVAL)
    try:
        race(shots, {"": tracker})
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)  # Or a last sample could set the timer again.
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return sum(samples) / len(samples) if any(samples) else math.nan
