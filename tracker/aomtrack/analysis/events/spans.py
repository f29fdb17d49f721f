"""Finding spans of time in a signal: runs above a level, and chains of to-and-fro strokes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.events.traces import Array

Span = tuple[float, float]
"""A start and an end, in seconds."""

_SMOOTHING = 0.02  # Seconds. At a high frame rate, noise would cut a stroke in pieces.


class Reading(NamedTuple):
    """One kind of event, for one person."""

    spans: list[Span]
    readable: NDArray[np.bool_]
    """For each of their frames, whether such an event could have been seen."""


def runs(flags: NDArray[np.bool_]) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]


def rises(times: Array, values: Array, step: float, level: float, below: float = math.inf) -> list[Span]:
    """The peaks from `level` to `below`. Each lasts while `values` are over half of `level`."""
    return [
        (times[run.start], times[run.stop - 1] + step)
        for run in runs(values >= level / 2)
        if level <= values[run].max() < below
    ]


def lasting(spans: list[Span], seconds: float) -> list[Span]:
    return [(start, end) for start, end in spans if round(end - start, 3) >= seconds]


class Strokes(NamedTuple):
    """Movements one way, each from a rest or a turn to the next. They are in order."""

    first: NDArray[np.intp]
    """Where each starts, in the signal."""
    last: NDArray[np.intp]
    sizes: Array
    """With their signs."""

    def only(self, wanted: NDArray[np.bool_]) -> "Strokes":
        return Strokes(self.first[wanted], self.last[wanted], self.sizes[wanted])


def strokes(values: Array, step: float, least: float, slowest: float) -> Strokes:
    """Those of at least the size `least`, that take up to `slowest` seconds."""
    reach = round(2 * _SMOOTHING / step)
    weights = np.exp(-((np.arange(-reach, reach + 1) * step / _SMOOTHING) ** 2) / 2)
    values = np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")
    speeds = np.diff(values) / step
    ways = np.sign(speeds) * (abs(speeds) > least / slowest)
    edges = np.flatnonzero(np.diff(ways, prepend=0, append=0))
    first, last = edges[:-1], edges[1:]
    found = Strokes(first, last, values[last] - values[first])
    return found.only((ways[first] != 0) & (abs(found.sizes) >= least) & ((last - first) * step <= slowest))


def to_and_fro(
    times: Array,
    moves: Strokes,
    longest_pause: float,
    least_strokes: int,
    least_travel: float = 0,
    prepared: bool = False,
) -> list[Span]:
    """The chains of strokes, in which two in a row that go the same way count as one.

    If `prepared`, the first stroke only gets ready, and a span starts at its end.
    """
    starts, ends = times[moves.first], times[moves.last]
    turns = np.diff(np.sign(moves.sizes)) != 0
    return [
        ((ends if prepared else starts)[links.start], ends[links.stop])
        for links in runs(starts[1:] - ends[:-1] <= longest_pause)
        if turns[links].sum() + 1 >= least_strokes
        and abs(moves.sizes[links.start : links.stop + 1]).sum() >= least_travel
    ]
