"""Moved photos, with exact truth"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from aomtrack_bench.bench import OURS, Bench, Race, compare
from aomtrack_bench.footage.scene import Placement, Scene
from aomtrack_bench.runs import Run, finite_mean, mean_error, share_held
from aomtrack_bench.table import Row, Target, at_least, at_most

FRAMES = 60
TOP_SPEED = 0.2
"""Face widths a frame."""
TOP_ROLL = 45.0
TOP_ZOOM = 2.0
LOWEST_LIGHT = 0.15

_REST = Placement()
_SWING = 180.0
_JERK_FRAMES, _PAUSE_FRAMES = 4, 6
_SETTLED_FRAMES = 10

Motion = Callable[[int], tuple[Placement, float]]
"""The place and the light in each frame."""


def _rise(frame: int) -> float:
    """From 0 to 1 and back, smoothly."""
    return math.sin(math.pi * frame / FRAMES) ** 2


def sweep(frame: int, width: float = _REST.width) -> tuple[Placement, float]:
    """To and fro along a slope, reaching the top speed in the middle."""
    offset = _SWING * math.cos(frame * TOP_SPEED * width / _SWING)
    return Placement(_REST.x + 0.96 * offset, _REST.y + 0.28 * offset), 1.0


def jerks(frame: int) -> tuple[Placement, float]:
    """Round a square, from rest to the top speed and back with no warning."""
    side, step = divmod(frame, _PAUSE_FRAMES + _JERK_FRAMES)
    corner = (-1 - 1j) * 1j**side * _JERK_FRAMES / 2
    offset = (corner + 1j**side * max(step + 1 - _PAUSE_FRAMES, 0)) * TOP_SPEED * _REST.width
    return Placement(_REST.x + offset.real, _REST.y + offset.imag), 1.0


def roll(frame: int) -> tuple[Placement, float]:
    return Placement(roll=TOP_ROLL * math.sin(2 * math.pi * frame / FRAMES)), 1.0


def zoom(frame: int) -> tuple[Placement, float]:
    return Placement(width=130 * TOP_ZOOM ** _rise(frame)), 1.0


def dim(frame: int) -> tuple[Placement, float]:
    return Placement(x=_REST.x + 40 * _rise(frame)), LOWEST_LIGHT ** min(2 * frame / FRAMES, 1)


def all_at_once(frame: int) -> tuple[Placement, float]:
    width = 110.0
    place = sweep(frame, width)[0]._replace(width=width * TOP_ZOOM ** _rise(frame), roll=roll(frame)[0].roll)
    return place, LOWEST_LIGHT ** _rise(frame)


MOTIONS: tuple[Motion, ...] = (sweep, jerks, roll, zoom, dim, all_at_once)


def rows(bench: Bench) -> Iterator[Row]:
    everything = []
    for motion in MOTIONS:
        races = _film(bench, motion)
        everything += races
        yield held_row(bench, motion.__name__.replace("_", " "), races, detail=True)
    yield compare("Frames within NME 8", everything, share_held, "{:.1%}", at_least(0.98))
    yield compare("NME", everything, mean_error, "{:.2f}", at_most(3.8))
    still = _film(bench, lambda frame: (_REST, 1.0))
    yield compare("NME of the same photos held still", still, mean_error, "{:.2f}")
    yield compare("Drift: its rise over 60 frames", still, _drift, "{:+.2f}", at_most(0.1))


def held_row(
    bench: Bench,
    measure: str,
    races: Sequence[Race],
    target: Target | None = None,
    *,
    start: int = 0,
    detail: bool = False,
) -> Row:
    """The share of frames held, over one race for each portrait. A detail row names the worst photo."""
    runs = [each[OURS] for each in races]
    found = np.mean([np.isfinite(run.errors[start:]) for run in runs])
    note = f"NME {mean_error(runs, start):.2f}, {found:.1%} reported"
    if detail:
        shares = [share_held([run], start) for run in runs]
        note += f"; worst {bench.portraits[int(np.argmin(shares))].name} {min(shares):.0%}"
    return compare(
        measure, races, lambda runs: share_held(runs, start), "{:.1%}", target, note=note, detail=detail
    )


def _film(bench: Bench, motion: Motion) -> list[Race]:
    races = []
    for seed, face in enumerate(bench.portraits):
        scene = Scene(seed)
        moments = map(motion, range(FRAMES))
        races.append(bench.follow(scene.shoot((face, place), light=light) for place, light in moments))
    return races


def _drift(runs: Sequence[Run]) -> float:
    return finite_mean(
        np.array([finite_mean(run.errors[-_SETTLED_FRAMES:]) - run.errors[0, 0] for run in runs])
    )
