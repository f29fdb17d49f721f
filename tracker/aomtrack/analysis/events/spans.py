"""Finding spans of time in a signal: runs above a level, and chains of to-and-fro strokes."""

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


def rises(times: Array, values: Array, step: float, level: float) -> list[Span]:
    """The peaks that reach `level`. Each lasts while `values` are over half of it."""
    return [
        (times[run.start], times[run.stop - 1] + step)
        for run in runs(values >= level / 2)
        if values[run].max() >= level
    ]


def lasting(spans: list[Span], seconds: float) -> list[Span]:
    return [(start, end) for start, end in spans if round(end - start, 3) >= seconds]


def apart_from(spans: list[Span], others: list[Span]) -> list[Span]:
    """Those that overlap none of the `others`, which are in order and do not overlap each other."""
    starts, ends = np.reshape(others, (-1, 2)).T
    return [
        (start, end) for start, end in spans if starts.searchsorted(end) == ends.searchsorted(start, "right")
    ]


class Strokes(NamedTuple):
    """Movements one way, each from a rest or a turn to the next. They are in order."""

    first: NDArray[np.intp]
    """Where each starts, in the signal."""
    last: NDArray[np.intp]
    sizes: Array
    """With their signs."""

    def only(self, wanted: NDArray[np.bool_] | slice) -> "Strokes":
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


def to_and_fro(moves: Strokes, step: float, longest_pause: float, least_strokes: int) -> list[Strokes]:
    """The chains of strokes. Two in a row that go the same way count as one."""
    turns = np.diff(np.sign(moves.sizes)) != 0
    return [
        moves.only(slice(links.start, links.stop + 1))
        for links in runs((moves.first[1:] - moves.last[:-1]) * step <= longest_pause)
        if turns[links].sum() + 1 >= least_strokes
    ]
