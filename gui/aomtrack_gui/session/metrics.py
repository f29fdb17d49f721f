"""Measured rates and times. The pipeline's thread and the picture area record events, and the panels read."""

import statistics
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aomtrack.landmarks import Points, jitter
from aomtrack.outputs.base import Result
from aomtrack_gui.session.display_frame import DisplayFrame

RATE_SECONDS = 1.0
FIT_COUNT = 30
JITTER_COUNT = 90
_MAX_EVENTS = 4096


class TrackerStats(NamedTuple):
    fit_time: float | None
    jitter: float | None
    """In % of the eye span."""


class Reading(NamedTuple):
    """Rates in frames a second and times in seconds; None if there is nothing recent to measure."""

    source_rate: float | None = None
    display_rate: float | None = None
    fit_time: float | None = None
    frame_age: float | None = None
    dropped: int = 0
    comparisons: tuple[TrackerStats, ...] = ()


class RollingStats:
    """One tracker's recent fit times, and its primary face's jitter."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=FIT_COUNT)
        self._track: deque[Points] = deque(maxlen=JITTER_COUNT)
        self._face_id: int | None = None

    def add(self, result: Result, fresh: bool) -> None:
        if result.fit_time:
            self._times.append(result.fit_time)
        face = result.primary
        if face is None or face.id != self._face_id:
            self._track.clear()
        self._face_id = face.id if face else None
        if face and fresh:
            self._track.append(face.points)

    @property
    def fit_time(self) -> float | None:
        times = list(self._times)
        return sum(times) / len(times) if times else None

    @property
    def jitter(self) -> float | None:
        track = list(self._track)
        return jitter(np.array(track)) if len(track) >= JITTER_COUNT // 3 else None


class Metrics:
    """For one source. Appending to a deque and copying it are atomic, so there is no lock."""

    def __init__(self) -> None:
        self._stats = RollingStats()
        self._comparison_stats: list[RollingStats] = []
        self._arrivals: deque[tuple[float, int]] = deque(maxlen=_MAX_EVENTS)  # When, and frames so far.
        self._paints: deque[tuple[float, float]] = deque(maxlen=_MAX_EVENTS)  # When, and the frame's age.
        self._fitted = self._unread = self._unpainted = self._last_painted = 0

    def record_fit(self, result: Result, comparisons: Sequence[Result], fresh: bool) -> None:
        if fresh:
            self._fitted += 1
            self._unread = result.frame.dropped
            self._arrivals.append((result.frame.arrival, self._fitted + self._unread))
        self._stats.add(result, fresh)
        if len(self._comparison_stats) != len(comparisons):
            self._comparison_stats = [RollingStats() for _ in comparisons]
        for stats, comparison in zip(self._comparison_stats, comparisons, strict=True):
            stats.add(comparison, fresh)

    def clear_comparisons(self) -> None:
        self._comparison_stats = []

    def record_paint(self, shown: DisplayFrame) -> None:
        if shown.number > self._last_painted:
            now = time.perf_counter()
            self._unpainted += shown.number - self._last_painted - 1
            self._last_painted = shown.number
            self._paints.append((now, now - shown.result.frame.arrival))

    def record_frozen(self, shown: DisplayFrame) -> None:
        """A frame that passed while the picture was frozen was not dropped."""
        self._last_painted = shown.number

    def read(self) -> Reading:
        arrivals, paints = _recent(self._arrivals), _recent(self._paints)
        return Reading(
            source_rate=_rate(arrivals, arrivals[-1][1] - arrivals[0][1]) if arrivals else None,
            display_rate=_rate(paints, len(paints) - 1),
            fit_time=self._stats.fit_time,
            frame_age=statistics.median(age for _, age in paints) if paints else None,
            dropped=self._unread + self._unpainted,
            comparisons=tuple(TrackerStats(stats.fit_time, stats.jitter) for stats in self._comparison_stats),
        )


def _recent(events: deque) -> list[tuple[float, float]]:
    since = time.perf_counter() - RATE_SECONDS
    while len(events) > 0 and events[0][0] < since:
        events.popleft()
    return list(events)


def _rate(events: Sequence[tuple[float, float]], count: float) -> float | None:
    span = events[-1][0] - events[0][0] if events else 0
    return count / span if span > 0 else None


def milliseconds(seconds: float | None) -> str:
    return "–" if seconds is None else f"{seconds * 1000:.{2 if seconds < 0.01 else 1}f} ms"


def per_second(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:,.{1 if rate < 100 else 0}f} fps"


def rate_allowed(seconds: float | None) -> str:
    return per_second(1 / seconds if seconds else None)
