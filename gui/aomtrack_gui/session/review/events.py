"""The events of a report, in frames, for the lanes and the keys."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.events.people import Kind, Person
from aomtrack.results.table import Results

Events = Mapping[int, Mapping[Kind, NDArray[np.intp]]]
"""By face id and kind, (n, 2) frames: the first of each event, and the one after its last."""


def events_of(results: Results) -> Events:
    return {person.id: {kind: _frames(person, kind) for kind in Kind} for person in results.findings("")}


def _frames(person: Person, kind: Kind) -> NDArray[np.intp]:
    traces = person.traces
    times = np.r_[traces.times, traces.times[-1] + traces.durations[-1]]
    spans = np.reshape(person.readings[kind].spans, (-1, 2))
    return np.interp(spans, times, np.r_[traces.frames, traces.frames[-1] + 1]).round().astype(np.intp)
