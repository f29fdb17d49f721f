"""One person's course through a file: what the timeline and the plots draw, and the keys jump to."""

from enum import Enum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.events.people import Kind
from aomtrack.pose import Pose
from aomtrack.results.index import DOUBTFUL
from aomtrack.results.people import People
from aomtrack_gui.session.review.events import Events
from aomtrack_gui.session.series import Series


class Event(Enum):
    GAP = "gap"
    DOUBTFUL = "doubtful fit"
    BLINK = "blink"


def column_starts(frame_count: int, columns: int) -> NDArray[np.intp]:
    return np.arange(columns) * frame_count // columns


def _run_starts(flags: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0) > 0)


class Course:
    """With no `person`, it is that of whoever is primary."""

    def __init__(self, people: People, person: int | None, frame_count: int) -> None:
        self.people, self.person = people, person
        self.frame_count = max(frame_count, people.results.frame_count, 1)
        self._own = np.flatnonzero(
            people.faces["primary"] if person is None else people.faces["id"] == person
        )
        self._frames = self._field("frame")
        self._counted: tuple[Events | None, int] | None = None

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        """For each frame: 0 where the person is absent, and NaN where it is not tracked yet."""
        confidence = np.full(self.frame_count, np.nan, np.float32)
        confidence[: self.people.results.frame_count] = 0
        confidence[self._frames] = self._field("confidence")
        return confidence

    def starts_of(self, event: Event, events: Events | None = None) -> NDArray[np.intp]:
        """The first frame of each one. Until there are `events`, any closure of an eye stands for a blink."""
        if event is Event.BLINK and events is None:
            return _run_starts(self._eyes_closed[0] | self._eyes_closed[1])
        if event is Event.BLINK and events is not None:
            blinks = [
                (person, frame) for person in events for frame in events[person][Kind.BLINK][:, 0].tolist()
            ]
            return np.array(sorted(frame for person, frame in blinks if self._ids[frame] == person), np.intp)
        absent = self.confidence == 0
        return _run_starts(absent if event is Event.GAP else ~absent & (self.confidence < DOUBTFUL))

    def blink_count(self, events: Events | None) -> int:
        """It is asked for at each frame that is shown."""
        if self._counted is None or self._counted[0] is not events:
            self._counted = events, len(self.starts_of(Event.BLINK, events))
        return self._counted[1]

    def outline(self, series: Series, centre: Pose | None, columns: int) -> tuple[NDArray, NDArray]:
        """(n,) frames and (curves, n) values: each column's least and greatest, so that a blink is seen."""
        values = np.full((series.width, self.frame_count), np.nan, np.float32)
        values[:, self._frames] = series.of_entries(
            self.people.results, self.people.faces[self._own], centre
        ).T
        if self.frame_count <= 2 * columns:
            return np.arange(self.frame_count), values
        starts = column_starts(self.frame_count, columns)
        extremes = [each.reduceat(values, starts, axis=1) for each in (np.fmin, np.fmax)]
        return starts.repeat(2), np.stack(extremes, axis=-1).reshape(len(values), -1)

    @cached_property
    def _ids(self) -> NDArray[np.intp]:
        """Whose course it is in each frame, or -1."""
        ids = np.full(self.frame_count, -1)
        ids[self._frames] = self._field("id")
        return ids

    @cached_property
    def _eyes_closed(self) -> NDArray[np.bool_]:
        closed = np.zeros((2, self.frame_count), bool)
        closed[:, self._frames] = self._field("eyes_closed").T
        return closed

    def _field(self, name: str) -> NDArray:
        return self.people.faces[name][self._own]
