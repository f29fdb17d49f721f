"""Moved photos, with exact truth.

Twenty photos each go through six motions of 60 frames: a sweep and sudden jerks at 20% of the face's width a
frame, roll to ±45°, 2× zoom, light down to 15% before the noise is added, and all at once. Lag is the points'
error regressed on their true velocity. Drift is the NME of a still photo's last ten frames, less that of its
first.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from aomtrack_bench.bench import Bench, compare
from aomtrack_bench.footage.scene import Placement, Scene, Sprite
from aomtrack_bench.runs import Race, Run, Shot, finite_mean, mean_error, share_held
from aomtrack_bench.scores import error_rows
from aomtrack_bench.table import Row

PORTRAITS = 20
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
    faces = bench.data.sample(bench.data.portraits(PORTRAITS))

    def film(motion: Motion) -> list[Race]:
        return [bench.follow(moving, seed, face, motion) for seed, face in enumerate(faces)]

    races = {motion: film(motion) for motion in MOTIONS}
    for motion, each in races.items():
        title = motion.__name__.replace("_", " ").capitalize()
        yield compare(f"{title}: frames within NME 8", each, share_held, "{:.1%}")
    everything = [each for group in races.values() for each in group]
    errors = {
        name: np.concatenate([each[name].errors[:, 0] for each in everything]) for name in everything[0]
    }
    yield from error_rows("All those frames", errors, "found", "NME")
    yield compare("Lag in the sweep", races[sweep], lambda runs: 1e3 * lag(runs), "{:.1f} ms")
    yield compare("Lag in the zoom", races[zoom], lambda runs: 1e3 * lag(runs), "{:.1f} ms")
    still = film(lambda frame: (_REST, 1.0))
    yield compare("Held still: NME", still, mean_error, "{:.2f}")
    yield compare(f"· drift over {FRAMES} frames", still, _drift, "{:+.2f}")


def moving(seed: int, face: Sprite, motion: Motion) -> Iterator[Shot]:
    scene = Scene(seed)
    return (scene.shoot((face, place), light=light) for place, light in map(motion, range(FRAMES)))


def lag(runs: Sequence[Run]) -> float:
    """Seconds by which the points trail the truth: their error, regressed on the true velocity."""
    trails, velocities = [], []
    for run in runs:
        held = run.held[:, 0]
        if held.any():
            trail = (run.truth - run.points)[held]
            trails.append(trail - trail.mean(axis=0))  # A steady offset from the labels is not lag.
            velocity = np.gradient(run.truth, run.times, axis=0)[held]
            velocities.append(velocity - velocity.mean(axis=0))
    if not trails:
        return math.nan
    trail, velocity = np.concatenate(trails), np.concatenate(velocities)
    return float(np.sum(trail * velocity) / np.sum(velocity**2))


def _drift(runs: Sequence[Run]) -> float:
    """The NME of the last frames, less that of the first frame with a face."""
    found = [run.errors[run.found] for run in runs if run.found.any()]
    return finite_mean(np.array([errors[-_SETTLED_FRAMES:].mean() - errors[0] for errors in found]))
