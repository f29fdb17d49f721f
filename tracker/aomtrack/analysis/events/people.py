"""Each person's events, and the two tables that are made of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.events import eyes, head, mouth
from aomtrack.analysis.events.spans import Reading, Span, lasting
from aomtrack.analysis.events.traces import Columns, Traces, traces_of
from aomtrack.errors import AomtrackError

SHORTEST_HIDDEN = 0.2
"""Seconds."""
_DISTINCT_TIMES = 0.9  # Of the frames. With fewer, a spreadsheet has rounded the timestamps.
Table = dict[str, NDArray[Any]]


class Kind(StrEnum):
    BLINK = "blink"
    EYES_CLOSED = "eyes_closed"
    SMILE = "smile"
    TALKING = "talking"
    NOD = "nod"
    SHAKE = "shake"
    HIDDEN = "hidden"


class Person(NamedTuple):
    """One person in one recording."""

    input: str
    id: int
    name: str
    traces: Traces
    readings: Mapping[Kind, Reading]

    @property
    def label(self) -> str:
        return self.name or f"Face {self.id}"

    def seconds_readable(self, kind: Kind) -> float:
        return float(self.traces.durations[self.readings[kind].readable].sum())


class NotARecording(AomtrackError):
    """The results of separate photos."""


def people_in(columns: Columns, input: str, names: Mapping[int, str]) -> list[Person]:
    """`columns` has those of `traces.HEADERS` that the results have, and `file` if they are of images."""
    if "timestamp" not in columns or not np.isfinite(columns["timestamp"]).all():
        raise AomtrackError(f"the results of {input} need a timestamp in every row, to time events")
    if len(np.unique(columns["timestamp"])) < _DISTINCT_TIMES * len(np.unique(columns["frame"])):
        raise AomtrackError(
            f"in the results of {input}, frames share a timestamp: save it with all its decimals"
        )
    if "file" in columns and (columns["timestamp"] == columns["frame"] - 1).all():
        raise NotARecording(f"{input} is separate photos, which have no events")
    return [
        Person(input, id, names.get(id, ""), traces, _readings(traces))
        for id, traces in traces_of(columns).items()
    ]


def _readings(traces: Traces) -> dict[Kind, Reading]:
    closures, turned = eyes.long_closures(traces), head.turning(traces)
    return {
        Kind.BLINK: eyes.blinks(traces, closures.spans),
        Kind.EYES_CLOSED: closures,
        Kind.SMILE: mouth.smiles(traces),
        Kind.TALKING: mouth.talking(traces),
        Kind.NOD: head.gestures(traces, turned, head.NOD),
        Kind.SHAKE: head.gestures(traces, turned, head.SHAKE),
        Kind.HIDDEN: Reading(_hidden(traces), np.ones(len(traces.times), bool)),
    }


def _hidden(traces: Traces) -> list[Span]:
    """Between the person's first and last frames: untracked, or with the mouth or both eyes covered."""
    clear = ~traces.covered
    starts = np.r_[traces.times[0], (traces.times + traces.durations)[clear]]
    ends = np.r_[traces.times[clear], traces.times[-1] + traces.durations[-1]]
    apart = ends - starts > SHORTEST_HIDDEN / 2
    return lasting(list(zip(starts[apart], ends[apart], strict=True)), SHORTEST_HIDDEN)


def events_table(people: Sequence[Person]) -> Table:
    """By person, and then in order of time."""
    rows = [
        (person.input, person.id, person.name, kind.value, *span)
        for person in people
        for span, kind in sorted((span, kind) for kind in Kind for span in person.readings[kind].spans)
    ]
    return _table(_WHO | {"event": object, "start": float, "end": float}, rows)


def people_table(people: Sequence[Person]) -> Table:
    rows = [(each.input, each.id, each.name, *(read(each) for read in _MEASURES.values())) for each in people]
    return _table(_WHO | dict.fromkeys(_MEASURES, float), rows)


def _table(types: Mapping[str, type], rows: Sequence[tuple[Any, ...]]) -> Table:
    columns: Table = {name: np.array([row[at] for row in rows], types[name]) for at, name in enumerate(types)}
    return {name: values.round(3) if types[name] is float else values for name, values in columns.items()}


def _count(person: Person, kind: Kind) -> float:
    """Like the measures below, it is NaN if that kind of event could never have been seen."""
    return len(person.readings[kind].spans) if person.seconds_readable(kind) else math.nan


def _seconds(person: Person, kind: Kind) -> float:
    spans = person.readings[kind].spans
    return sum(end - start for start, end in spans) if person.seconds_readable(kind) else math.nan


def _per_minute(person: Person, kind: Kind) -> float:
    return 60 * _count(person, kind) / (person.seconds_readable(kind) or math.nan)


def _share(person: Person, kind: Kind) -> float:
    return float(np.minimum(_seconds(person, kind) / (person.seconds_readable(kind) or math.nan), 1))


def _mean_seconds(person: Person, kind: Kind) -> float:
    return _seconds(person, kind) / (_count(person, kind) or math.nan)


def _of(measure: Callable[[Person, Kind], float], kind: Kind) -> Callable[[Person], float]:
    return lambda person: measure(person, kind)


_WHO: dict[str, type] = {"input": object, "face_id": int, "name": object}
_MEASURES: dict[str, Callable[[Person], float]] = {
    "first_seen": lambda person: person.traces.times[0],
    "last_seen": lambda person: person.traces.times[-1] + person.traces.durations[-1],
    "seconds_in_view": lambda person: person.traces.durations.sum(),
    "seconds_hidden": _of(_seconds, Kind.HIDDEN),
    "blinks": _of(_count, Kind.BLINK),
    "blinks_per_minute": _of(_per_minute, Kind.BLINK),
    "mean_blink_seconds": _of(_mean_seconds, Kind.BLINK),
    "seconds_eyes_closed": _of(_seconds, Kind.EYES_CLOSED),
    "smiles": _of(_count, Kind.SMILE),
    "smiles_per_minute": _of(_per_minute, Kind.SMILE),
    "seconds_smiling": _of(_seconds, Kind.SMILE),
    "share_smiling": _of(_share, Kind.SMILE),
    "seconds_talking": _of(_seconds, Kind.TALKING),
    "share_talking": _of(_share, Kind.TALKING),
    "nods": _of(_count, Kind.NOD),
    "nods_per_minute": _of(_per_minute, Kind.NOD),
    "shakes": _of(_count, Kind.SHAKE),
    "shakes_per_minute": _of(_per_minute, Kind.SHAKE),
    "seconds_blinks_readable": _of(Person.seconds_readable, Kind.BLINK),
    "seconds_smiles_readable": _of(Person.seconds_readable, Kind.SMILE),
    "seconds_talking_readable": _of(Person.seconds_readable, Kind.TALKING),
}
