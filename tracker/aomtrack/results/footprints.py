"""Where a face was, frame by frame. Unlike an id, that means the same after tracking with other settings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.results.index import SAME_FACE, Index

_TOLERANCE = SAME_FACE / 4
"""In radii: how far the straight lines between a footprint's places may be from the face."""

Place = tuple[int, float, float, float]
"""A frame from 0, the x and y of a face's middle, and its radius."""


@dataclass(frozen=True)
class Footprint:
    runs: tuple[tuple[Place, ...], ...]
    """For each stretch of frames with no gap: its ends, and the places between where the path bends."""

    @classmethod
    def of(cls, entries: Index) -> "Footprint":
        """`entries` are one person's, in order."""
        path = np.column_stack([entries["frame"], _places(entries)])
        runs = np.split(path, np.flatnonzero(np.diff(entries["frame"]) != 1) + 1)
        return cls.from_lists([run[_bends(run)].round(1).tolist() for run in runs])

    @classmethod
    def from_lists(cls, runs: Any) -> "Footprint":
        """Raises ValueError, TypeError or OverflowError if they are not a footprint's."""
        footprint = cls(
            tuple(tuple((int(at), float(x), float(y), float(r)) for at, x, y, r in run) for run in runs)
        )
        if not (runs and all(runs) and np.isfinite(path := footprint._path).all()):
            raise ValueError("a face has no places")
        if (np.diff(path[:, 0], prepend=-1) <= 0).any() or (path[:, 3] <= 0).any():
            raise ValueError("a face's frames do not rise, or it has no size")
        return footprint

    @property
    def first(self) -> int:
        return self.runs[0][0][0]

    @property
    def last(self) -> int:
        return self.runs[-1][-1][0]

    @property
    def frame_count(self) -> int:
        return sum(run[-1][0] - run[0][0] + 1 for run in self.runs)

    def reaches(self, frames: NDArray[np.integer], margin: int = 0) -> NDArray[np.bool_]:
        """Whether each of the frames is one of its own, or within `margin` of one."""
        starts, ends = np.array([(run[0][0] - margin, run[-1][0] + margin) for run in self.runs]).T
        run = starts.searchsorted(frames, "right") - 1
        return (run >= 0) & (frames <= ends[run])

    def match(self, entries: Index) -> NDArray[np.intp]:
        """The entries that are this face, in order: in each of its frames the nearest, if that is near."""
        chosen = np.flatnonzero(self.reaches(entries["frame"]))
        frames, places = entries["frame"][chosen], _places(entries[chosen])
        expected = _interpolated(self._path, frames)
        distances = np.linalg.norm(places - expected, axis=1) / np.minimum(places[:, 2], expected[:, 2])
        order = np.lexsort((distances, frames))
        order = order[distances[order] < SAME_FACE]
        return chosen[order[np.unique(frames[order], return_index=True)[1]]]

    @cached_property
    def _path(self) -> NDArray[np.float64]:
        return np.array([place for run in self.runs for place in run])


def _places(entries: Index) -> NDArray[np.float64]:
    return np.column_stack([entries["middle"].real, entries["middle"].imag, entries["radius"]]).astype(float)


def _interpolated(path: NDArray[np.float64], frames: NDArray[Any]) -> NDArray[np.float64]:
    return np.column_stack([np.interp(frames, path[:, 0], values) for values in path[:, 1:].T])


def _bends(run: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which places to keep. Each round halves every straight line that strays too far from the path."""
    kept = np.zeros(len(run), bool)
    kept[[0, -1]] = True
    while True:
        errors = np.linalg.norm(_interpolated(run[kept], run[:, 0]) - run[:, 1:], axis=1) / run[:, 3]
        if not (strays := (errors > _TOLERANCE) & ~kept).any():
            return kept
        knots = np.flatnonzero(kept)
        after = np.unique(knots.searchsorted(np.flatnonzero(strays)))
        kept[(knots[after - 1] + knots[after]) // 2] = True
