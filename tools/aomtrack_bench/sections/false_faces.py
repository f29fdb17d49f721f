"""Faces reported where there are none.

The photos are shown upright and upside down, and a face in any of the six updates counts. The real frames are
a clip of cars, also turned by 90° and 180°, and the end of `face_then_none.mov`. The generated ones pan over
flat grey, clutter, clouds, print, rows of windows and shuffled pieces of faces.
"""

import functools
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from aomtrack.sources.base import Image
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import FIND_FACES, TRACKER, Bench, compare, repeated
from aomtrack_bench.footage import backgrounds
from aomtrack_bench.footage.scene import FRAME_SIZE, Scene
from aomtrack_bench.runs import Race, Run, Shot
from aomtrack_bench.table import Row, row

CARS, CUT_TO_NO_FACE = "no_face.mp4", "face_then_none.mov"
_PICTURES, _PAN_FRAMES, _PAN_STEP = 12, 15, 3


def rows(bench: Bench) -> Iterator[Row]:
    yield _photos_row(bench)

    def turned_cars(turn: int) -> Iterator[Shot]:
        return (shot._replace(image=cv2.rotate(shot.image, turn)) for shot in bench.data.clip(CARS))

    real = [bench.follow_clip(CARS), bench.follow_clip(CUT_TO_NO_FACE)]
    real += [bench.follow(turned_cars, turn) for turn in (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180)]
    yield _frames_row("real", real)
    pieces = [face.image for face in bench.data.portraits(20)]
    painters: list[Callable[..., Image]] = [
        *(backgrounds.flat, backgrounds.leaves, backgrounds.clouds, backgrounds.print_page),
        *(backgrounds.windows, functools.partial(backgrounds.jigsaw, photos=pieces)),
    ]
    seeds = bench.data.sample(range(_PICTURES))
    yield _frames_row("generated", [bench.follow(_pans, paint, seeds) for paint in painters])


def _photos_row(bench: Bench) -> Row:
    """A face in any of a tracker's updates counts."""
    paths = bench.data.sample(sorted((bench.data.folder / "no_faces" / "test").glob("*.jpg")))
    counts, find = {TRACKER: 0, FIND_FACES: 0}, bench.finder()
    for image in map(read_image, paths):
        for photo in (Shot(image, 0), Shot(cv2.rotate(image, cv2.ROTATE_180), 0)):
            counts[FIND_FACES] += bool(find([photo])[0].ids)
            for name, run in bench.follow(repeated, photo).items():
                counts[name] = counts.get(name, 0) + bool(run.counts.any())
    return row(f"Photos with a false face, of {2 * len(paths)}", counts, "{}")


def _frames_row(kind: str, races: Sequence[Race]) -> Row:
    frames = sum(int(np.sum(~each[TRACKER].present.any(axis=1))) for each in races)
    return compare(f"Frames with a false face, of {frames:,} {kind} ones", races, _false_frames, "{}")


def _false_frames(runs: Sequence[Run]) -> float:
    return sum(int(np.count_nonzero(run.counts[~run.present.any(axis=1)])) for run in runs)


def _pans(paint: Callable[..., Image], seeds: Sequence[int]) -> Iterator[Shot]:
    scene, (width, height) = Scene(0), FRAME_SIZE
    for seed in seeds:
        picture = paint(np.random.default_rng(seed), (width + _PAN_FRAMES * _PAN_STEP, height + _PAN_FRAMES))
        for frame in range(_PAN_FRAMES):
            scene.background = picture[frame : frame + height, frame * _PAN_STEP : frame * _PAN_STEP + width]
            yield scene.shoot()
