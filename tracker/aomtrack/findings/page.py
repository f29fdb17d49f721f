"""The report as one page that needs no network. Plotly draws the charts, and is never given a user's text."""

import base64
import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import numpy as np
import orjson

from aomtrack.analysis.events import eyes, mouth
from aomtrack.analysis.events.people import Person, Table
from aomtrack.analysis.events.traces import LONGEST_DROPOUT, Array
from aomtrack.findings.study import Recording
from aomtrack.pose import yaw_pitch_roll

MAX_POINTS = 10_000
"""Of a trace. A longer one keeps the least and the greatest value of each short stretch."""
_NOBODY = "No face was found"
_COLUMNS = {
    "seconds_in_view": ("In view, s", "{:,.1f}"),
    "seconds_hidden": ("Hidden, s", "{:,.1f}"),
    "blinks": ("Blinks", "{:,.0f}"),
    "blinks_per_minute": ("Blinks a minute", "{:.1f}"),
    "seconds_eyes_closed": ("Eyes closed, s", "{:,.1f}"),
    "smiles": ("Smiles", "{:,.0f}"),
    "share_smiling": ("Smiling", "{:.0%}"),
    "share_talking": ("Talking", "{:.0%}"),
    "nods": ("Nods", "{:,.0f}"),
    "shakes": ("Shakes", "{:,.0f}"),
}


class Section(NamedTuple):
    """All that the page keeps of a recording."""

    input: str
    people: Table
    labels: list[str]
    figures: list[str]
    """The HTML of each person."""


def section_of(recording: Recording, people: Table) -> Section:
    end = float(people["last_seen"].max(initial=0))
    figures = [
        _figure(person, end, (recording.portraits or {}).get(person.id)) for person in recording.people
    ]
    return Section(recording.input, people, [person.label for person in recording.people], figures)


def page_of(sections: Sequence[Section], left_out: Sequence[str]) -> str:
    from plotly.offline import get_plotlyjs

    rows, bodies = [], []
    for number, section in enumerate(sections):
        input = escape(section.input)
        bodies.append(f"<h2>{input}</h2>")
        if not section.labels:
            rows.append(
                f'<tr><td class="text">{input}<td class="text" colspan="{len(_COLUMNS) + 1}">{_NOBODY}'
            )
            bodies.append(f"<p>{_NOBODY}.</p>")
        for place, (label, figure) in enumerate(zip(section.labels, section.figures, strict=True)):
            anchor = f"person-{number}-{place}"
            cells = "".join(_cell(section.people[key][place], form) for key, (_, form) in _COLUMNS.items())
            rows.append(
                f'<tr><td class="text">{input}<td class="text"><a href="#{anchor}">{escape(label)}</a>{cells}'
            )
            bodies.append(f'<section id="{anchor}">{figure}</section>')
    return Template((files("aomtrack.findings") / "page.html").read_text("utf-8")).substitute(
        headings="".join(f"<th>{title}" for title, _ in _COLUMNS.values()),
        rows="\n".join(rows),
        left_out="".join(f'<p class="fault">Left out: {escape(each)}</p>' for each in left_out),
        recordings="\n".join(bodies),
        plotly=get_plotlyjs(),
    )


def _cell(value: float, form: str) -> str:
    return '<td class="unread">not read' if math.isnan(value) else f"<td>{form.format(value)}"


def _figure(person: Person, end: float, portrait: bytes | None) -> str:
    traces = person.traces
    yaw, pitch, _ = np.degrees(yaw_pitch_roll(traces.rotations)).T
    values = {
        "closure": eyes.closure(traces),
        "smile": mouth.smiling(traces),
        "lips": traces.lip_gap,
        "yaw": yaw,
        "pitch": pitch,
    }
    breaks = np.flatnonzero(traces.times[1:] - (traces.times + traces.durations)[:-1] > LONGEST_DROPOUT) + 1
    times = np.insert(traces.times, breaks, traces.times[breaks])
    starts = None
    if len(times) > MAX_POINTS:
        # Each gap is a stretch of its own, so that it still breaks the line.
        gaps = breaks + np.arange(len(breaks))
        starts = np.union1d(
            np.arange(0, len(times), math.ceil(2 * len(times) / MAX_POINTS)), [gaps, gaps + 1]
        )
    chart: dict[str, Any] = {
        "end": end,
        "times": (times if starts is None else times[starts].repeat(2)).round(3),
        "traces": {
            name: _outline(np.insert(each, breaks, np.nan), starts).round(2) for name, each in values.items()
        },
        "events": {kind.value: np.round(reading.spans, 3) for kind, reading in person.readings.items()},
    }
    data = orjson.dumps(chart, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    image = (
        f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(portrait).decode()}">' if portrait else ""
    )
    return (
        f"<h3>{image}{escape(person.label)}{f' <small>face {person.id}</small>' * bool(person.name)}</h3>"
        f'<div class="chart"></div><script type="application/json">{data}</script>'
    )


def _outline(values: Array, starts: np.ndarray | None) -> Array:
    if starts is None:
        return values
    return np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]).ravel()
