"""Blendshapes, pupils and gaze against exact truth, on rendered copies of people who were not trained on.

The 33 studio people who were not trained on are given known expressions. We learned from the same renderer,
so this flatters us: read it with the real clips above. Face Landmarker gives no gaze, so it is worked out
from its pupils and `eyeLook` shapes. Each shape is made alone at 0.7. Its cell has the mean error, and then
the largest leak into it from another shape, a turn or nod of 20°, or a look down.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

import aomtrack
from aomtrack import signals
from aomtrack.blendshapes import INDICES, NAMES, opposite
from aomtrack.landmarks import as_complex
from aomtrack.sources.photo import read_image
from aomtrack.training.expressions import Weights, look_weights, random_turn
from aomtrack.training.rendering import Rendering, RestingFace
from aomtrack_bench.bench import PEER, TRACKER, Bench, repeated
from aomtrack_bench.runs import Shot
from aomtrack_bench.scores import Values
from aomtrack_bench.sections.eyes import FRONT, started_peers, studio_photos
from aomtrack_bench.table import Row, row
from aomtrack_bench.teacher import gaze_of

WEIGHT = 0.7
_TURNS = {"a nod down": (0.35, 0, 0), "a nod up": (-0.35, 0, 0), "a turn": (0, 0.35, 0)}
_LOOKS, _MOST_LOOK = 8, (0.45, 0.3)
_FOV = 5.0  # Degrees. The renderer has no perspective.
# Of each pair the performer's left is made alone, so that the right shows as a leak.
_READ = [name for name in (*map(opposite, signals.EYE_SHAPES), *signals.MOUTH_SHAPES) if "Right" not in name]
_LOOK_SHAPES = [name for name in _READ if name.startswith("eyeLook")]
_SHAPES = [name for name in _READ if name not in _LOOK_SHAPES]


class _Readings(NamedTuple):
    """One contender's, with a row for each picture. They are NaN where it gives none."""

    weights: Values
    pupils: np.ndarray
    gaze: np.ndarray
    """x + iy of a unit vector."""


_NOTHING = (np.full(len(NAMES), np.nan), np.full(2, np.nan + 0j), np.nan + 0j)
_Reader = Callable[[Sequence[Rendering]], _Readings]


def rows(bench: Bench) -> Iterator[Row]:
    images = map(read_image, studio_photos(bench, ["neutral"], FRONT))
    people = [RestingFace(image, as_complex(aomtrack.find_faces(image)[0].points)) for image in images]
    with started_peers(bench) as peers:
        readers = {TRACKER: lambda made: _read(made, lambda shot: _ours(bench, shot))}
        if peers:
            read = peers.reader(video=False)

            def theirs(shot: Shot) -> tuple[object, ...]:
                if (reading := read(shot)) is None:
                    return _NOTHING
                return reading.weights, as_complex(reading.pupils), gaze_of(reading).mean()

            readers[PEER] = lambda made: _read(made, theirs)
        yield from _gaze_rows(people, readers)
        yield from _shape_rows(people, readers)


def _read(made: Sequence[Rendering], read: Callable[[Shot], tuple[object, ...]]) -> _Readings:
    return _Readings(*map(np.array, zip(*(read(Shot(each.image, 0)) for each in made), strict=True)))


def _ours(bench: Bench, shot: Shot) -> tuple[object, ...]:
    for face in bench.track(repeated(shot), fov=_FOV).reports[-1].faces[:1]:
        vectors = face.gaze.vectors[np.isfinite(face.gaze.vectors[:, 0])]
        gaze = complex(*vectors[0, :2]) if len(vectors) else np.nan + 0j
        return face.blendshapes.weights, as_complex(face.pupils), gaze
    return _NOTHING


def _gaze_rows(people: Sequence[RestingFace], readers: dict[str, _Reader]) -> Iterator[Row]:
    random = np.random.default_rng(0)
    made = [
        person.render(look_weights(*random.uniform(-1, 1, 2) * _MOST_LOOK), random_turn(random), random)
        for person in people
        for _ in range(_LOOKS)
    ]
    found = {name: read(made) for name, read in readers.items()}
    pupils, gaze = np.array([each.pupils for each in made]), _unit(np.array([each.gaze for each in made]))
    cosines = {name: (_unit(each.gaze) * gaze).sum(axis=0).clip(-1, 1) for name, each in found.items()}
    degrees = {name: np.degrees(np.arccos(np.nan_to_num(each, nan=-1))) for name, each in cosines.items()}
    yield row(
        "Gaze while the head turns: median error", {n: np.median(d) for n, d in degrees.items()}, "{:.1f}°"
    )
    apart = abs(pupils[:, 0] - pupils[:, 1])
    errors = {name: abs(each.pupils - pupils).max(axis=1) / apart for name, each in found.items()}
    medians = {name: float(np.nanmedian(each)) for name, each in errors.items()}
    yield row("The worse pupil: median error over the distance between them", medians, "{:.1%}")
    looks = [INDICES[name] for name in _LOOK_SHAPES]
    truth = np.array([each.weights[looks] for each in made])
    means = {name: float(np.nanmean(abs(each.weights[:, looks] - truth))) for name, each in found.items()}
    yield row("`eyeLook…`: mean error", means, "{:.2f}")


def _unit(flat: np.ndarray) -> Values:
    return np.array([flat.real, flat.imag, -np.sqrt(1 - abs(flat).clip(0, 1) ** 2)])


def _shape_rows(people: Sequence[RestingFace], readers: dict[str, _Reader]) -> Iterator[Row]:
    random, rest = np.random.default_rng(0), np.zeros(len(NAMES))
    trials: dict[str, tuple[Weights, Sequence[float]]] = {"rest": (rest, (0, 0, 0))}
    trials |= {name: (_alone(name), (0, 0, 0)) for name in _SHAPES}
    trials |= {name: (rest, turn) for name, turn in _TURNS.items()}
    trials["a look down"] = look_weights(0, 0.35), (0, 0, 0)
    found: dict[str, dict[str, Values]] = {name: {} for name in readers}
    for trial, (weights, turn) in trials.items():
        made = [person.render(weights, np.array(turn, float), random, own_eyes=True) for person in people]
        for name, read in readers.items():
            found[name][trial] = np.nan_to_num(read(made).weights)

    def cell(shape: str, readings: dict[str, Values]) -> str:
        own, other = INDICES[shape], INDICES[shape.replace("Left", "Right")]
        rises = {
            trial if at == own else trial.replace("Left", "Right"): (each - readings["rest"])[:, at].mean()
            for at in (other, own)
            for trial, each in readings.items()
            if not trials[trial][0][at] and (at == own or "Left" in trial)
        }
        cause = max(rises, key=rises.__getitem__)
        leak = f"{rises[cause]:.2f} from {cause}" if rises[cause] >= 0.005 else "none"
        return f"{abs(readings[shape][:, own] - WEIGHT).mean():.2f}; {leak}"

    for shape in _SHAPES:
        yield Row(f"`{shape}`", {name: cell(shape, each) for name, each in found.items()})


def _alone(name: str) -> Weights:
    weights = np.zeros(len(NAMES))
    weights[INDICES["jawOpen"]] = WEIGHT * (name == "mouthClose")  # It shuts the lips of an open jaw.
    weights[INDICES[name]] = WEIGHT
    return weights
