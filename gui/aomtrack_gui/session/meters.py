"""Measured rates and times. The pipeline's thread and the canvas note events, and the panels read."""

import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aomtrack.landmarks import Points, jitter
from aomtrack.outputs.base import Result
from aomtrack_gui.session.shot import Shot

RATE_SECONDS = 1.0
FIT_COUNT = 30
JITTER_COUNT = 90
_MOST_EVENTS = 4096


class Standing(NamedTuple):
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
    rivals: tuple[Standing, ...] = ()


class Score:
    """One tracker's recent cost and steadiness."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=FIT_COUNT)
        self._track: deque[Points] = deque(maxlen=JITTER_COUNT)

    def note(self, result: Result, fresh: bool) -> None:
        if result.fit_time:
            self._times.append(result.fit_time)
        if not result.faces:
            self._track.clear()
        elif fresh:
            self._track.append(result.faces[0].points)

    @property
    def fit_time(self) -> float | None:
        times = list(self._times)
        return sum(times) / len(times) if times else None

    @property
    def jitter(self) -> float | None:
        track = list(self._track)
        return jitter(np.array(track)) if len(track) >= JITTER_COUNT // 3 else None


class Meters:
    """For one source. Appending to a deque and copying it are atomic, so there is no lock."""

    def __init__(self) -> None:
        self._score = Score()
        self._rival_scores: list[Score] = []
        self._arrivals: deque[tuple[float, int]] = deque(maxlen=_MOST_EVENTS)  # When, and frames so far.
        self._paints: deque[tuple[float, float]] = deque(maxlen=_MOST_EVENTS)  # When, and the frame's age.
        self._fitted = self._unread = self._unpainted = self._last_painted = 0

    def note_fit(self, result: Result, rivals: Sequence[Result], fresh: bool) -> None:
        if fresh:
            self._fitted += 1
            self._unread = result.frame.dropped
            self._arrivals.append((result.frame.arrival, self._fitted + self._unread))
        self._score.note(result, fresh)
        if len(self._rival_scores) != len(rivals):
            self._rival_scores = [Score() for _ in rivals]
        for score, rival in zip(self._rival_scores, rivals, strict=True):
            score.note(rival, fresh)

    def forget_rivals(self) -> None:
        self._rival_scores = []

    def note_paint(self, shot: Shot) -> None:
        if shot.number > self._last_painted:
            now = time.perf_counter()
            self._unpainted += shot.number - self._last_painted - 1
            self._last_painted = shot.number
            self._paints.append((now, now - shot.result.frame.arrival))

    def note_unwanted(self, shot: Shot) -> None:
        """A frame that passed while the picture was frozen was not dropped."""
        self._last_painted = shot.number

    def read(self) -> Reading:
        arrivals, paints = _recent(self._arrivals), _recent(self._paints)
        return Reading(
            source_rate=_rate(arrivals, arrivals[-1][1] - arrivals[0][1]) if arrivals else None,
            display_rate=_rate(paints, len(paints) - 1),
            fit_time=self._score.fit_time,
            frame_age=float(np.median([age for _, age in paints])) if paints else None,
            dropped=self._unread + self._unpainted,
            rivals=tuple(Standing(score.fit_time, score.jitter) for score in self._rival_scores),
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
