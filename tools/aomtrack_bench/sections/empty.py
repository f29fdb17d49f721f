"""No face in view"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from aomtrack.sources.base import Image
from aomtrack.training.evaluation import on_same_face
from aomtrack_bench.bench import OURS, Bench, Race, compare
from aomtrack_bench.footage import backgrounds
from aomtrack_bench.footage.scene import FRAME_SIZE, Placement, Scene, Sprite
from aomtrack_bench.runs import Run, Shot, frames_until
from aomtrack_bench.table import Row, at_most

_PICTURES, _QUICK_PICTURES = 40, 10
_PAN_FRAMES, _PAN_STEP = 15, 3
_SCENE_FRAMES = 20
_DEFAULT_MAX_FACES = 4


def rows(bench: Bench) -> Iterator[Row]:
    yield from _false_faces(bench)
    yield from _cuts(bench)


def _false_faces(bench: Bench) -> Iterator[Row]:
    cars = "no_face.mp4"
    real = {
        cars: bench.follow_clip(cars, _DEFAULT_MAX_FACES),
        "face_then_none.mov": bench.follow_clip("face_then_none.mov", _DEFAULT_MAX_FACES),
    }
    for turn in (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180):
        shots = (shot._replace(image=cv2.rotate(shot.image, turn)) for shot in bench.clip(cars))
        real[f"{cars} turned by {90 * (turn + 1)}°"] = bench.follow(shots, _DEFAULT_MAX_FACES)
    photos = [face.image for face in bench.portraits]
    painters: dict[str, Callable[..., Image]] = {
        "flat": backgrounds.flat,
        "clutter": backgrounds.leaves,
        "clouds": backgrounds.clouds,
        "print": backgrounds.print_page,
        "windows": backgrounds.windows,
        "shuffled pieces of faces": functools.partial(backgrounds.jigsaw, photos=photos),
    }
    count = _QUICK_PICTURES if bench.quick else _PICTURES
    generated = {
        name: bench.follow(_pans(paint, count), _DEFAULT_MAX_FACES) for name, paint in painters.items()
    }
    for title, races in (("real", real), ("generated", generated)):
        for name, each in races.items():
            yield compare(name, [each], _false_frames, "{:.0f}", detail=True)
        frames = sum(int(np.sum(~each[OURS].present.any(axis=1))) for each in races.values())
        measure = f"False frames in {frames:,} of {title} face-free footage"
        yield compare(measure, list(races.values()), _false_frames, "{:.0f}", at_most(0))


def _cuts(bench: Bench) -> Iterator[Row]:
    real = [bench.follow_clip("face_then_none.mov")]
    away = [bench.follow(_cut_away(seed, *pair)) for seed, pair in enumerate(bench.portrait_pairs)]
    across = [bench.follow(_cut_across(seed, *pair)) for seed, pair in enumerate(bench.portrait_pairs)]
    yield compare("Stale frames after a cut, at worst", real + away + across, _stale, "{:.0f}", at_most(1))
    yield compare("Frames with a report on no face, in those scenes", real + away + across, _strays, "{:.0f}")
    yield from delay_rows("a face that is back after a cut", away + across, 5)


def delay_rows(what: str, races: Sequence[Race], limit: int) -> Iterator[Row]:
    """How long the last true face of each race waits to be found."""

    def delays(runs: Sequence[Run]) -> list[float]:
        return [frames_until(np.isfinite(run.errors[run.present[:, -1], -1])) for run in runs]

    ours = np.array(delays([each[OURS] for each in races]))
    note = f"{np.sum(ours <= limit)} of {len(ours)} in time, median {np.median(ours):g}"
    measure = f"Frames to find {what}, at worst"
    yield compare(measure, races, lambda runs: max(delays(runs)), "{:.0f}", at_most(limit), note=note)


def _pans(paint: Callable[..., Image], count: int) -> Iterator[Shot]:
    scene, (width, height) = Scene(0), FRAME_SIZE
    for seed in range(count):
        picture = paint(np.random.default_rng(seed), (width + _PAN_FRAMES * _PAN_STEP, height + _PAN_FRAMES))
        for frame in range(_PAN_FRAMES):
            scene.background = picture[frame : frame + height, frame * _PAN_STEP : frame * _PAN_STEP + width]
            yield scene.shoot()


def _cut_away(seed: int, first: Sprite, second: Sprite) -> Iterator[Shot]:
    """A face, an empty scene whose length differs from seed to seed, then another face."""
    scene = Scene(seed)
    scenes = (
        (Placement(), None, _SCENE_FRAMES),
        (None, None, 5 + 3 * seed % 40),
        (None, _elsewhere(seed), _SCENE_FRAMES),
    )
    for here, there, frames in scenes:
        scene.cut()
        yield from (scene.shoot((first, here), (second, there)) for _ in range(frames))


def _cut_across(seed: int, first: Sprite, second: Sprite) -> Iterator[Shot]:
    """Straight from one face to another elsewhere."""
    scene = Scene(seed)
    for here, there in ((Placement(), None), (None, _elsewhere(seed))):
        scene.cut()
        yield from (scene.shoot((first, here), (second, there)) for _ in range(_SCENE_FRAMES))


def _elsewhere(seed: int) -> Placement:
    random = np.random.default_rng(seed)
    return Placement(random.choice([130, 510]), random.uniform(150, 330), random.uniform(80, 200))


def _false_frames(runs: Sequence[Run]) -> float:
    return sum(int(np.count_nonzero(run.counts[~run.present.any(axis=1)])) for run in runs)


def _stale(runs: Sequence[Run]) -> float:
    """The longest that a report stays where the first face was, after the cut."""

    def lingering(run: Run) -> int:
        cut = int(run.present[:, 0].argmin())
        stays = (on_same_face(report.points, run.truth[cut - 1, 0]).any() for report in run.reports[cut:])
        return len(list(itertools.takewhile(bool, stays)))

    return max(map(lingering, runs))


def _strays(runs: Sequence[Run]) -> float:
    return sum(run.strays for run in runs)
