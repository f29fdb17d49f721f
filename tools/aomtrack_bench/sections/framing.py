"""Faces at any roll, larger than the frame, very dark, and very small.

Whole photos are turned in steps of 2°, or enlarged until the box from brows to chin is taller than the frame.
Every start is cold. The close-ups are softer than real ones.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from aomtrack.training.labels import LabelledFace
from aomtrack_bench.bench import Bench
from aomtrack_bench.data import Data, labelled_photo
from aomtrack_bench.footage.scene import FRAME_SIZE, HD, Placement, Scene, Sprite
from aomtrack_bench.runs import Shot
from aomtrack_bench.scores import delay_row, fitted_errors, share
from aomtrack_bench.table import Row, row

CLOSE_UP = 1.3
"""The height of the labels' box over the frame's."""
SMALL_WIDTH, SMALL_SECONDS = 48, 2
DARK_GAIN, DARK_NOISE = 0.06, 2
_ROLLED_HEIGHT = 160
_ROLLS, _CLOSE_UPS, _DARK_FACES, _SMALL_FACES = 180, 100, 100, 40


def rows(bench: Bench) -> Iterator[Row]:
    data = bench.data
    turns = data.sample(list(enumerate(data.spaced_faces(_ROLLS))))
    rolled = (reframed(face, _ROLLED_HEIGHT, 360 * index / _ROLLS) for index, face in turns)
    for title, photos in (
        ("Any roll", rolled),
        (f"{CLOSE_UP} times the frame's height", close_ups(data)),
        (f"At a gain of {DARK_GAIN}", darkened(data, 0)),
        (f"· with noise of {DARK_NOISE} grey levels", darkened(data, DARK_NOISE)),
    ):
        fitted = {name: np.isfinite(fitted_errors(run)) for name, run in bench.look(photos).items()}
        count = len(next(iter(fitted.values())))
        yield row(
            f"{title}: fitted, of {count}", {name: share(each) for name, each in fitted.items()}, "{:.1%}"
        )
    races = [bench.follow(small_face, *each) for each in enumerate(data.sample(data.portraits(_SMALL_FACES)))]
    yield delay_row(f"{SMALL_WIDTH} px wide in 720p", races, SMALL_SECONDS)


def close_ups(data: Data) -> Iterator[Shot]:
    return (reframed(face, CLOSE_UP * FRAME_SIZE[1]) for face in data.sample(data.spaced_faces(_CLOSE_UPS)))


def darkened(data: Data, noise: float) -> Iterator[Shot]:
    random = np.random.default_rng(0)
    for face in data.sample(data.spaced_faces(_DARK_FACES)):
        shot = reframed(face, _ROLLED_HEIGHT)
        image = shot.image * DARK_GAIN + random.normal(0, noise, (*shot.image.shape[:2], 1))
        yield shot._replace(image=image.round().clip(0, 255).astype(np.uint8))


def reframed(face: LabelledFace, height: float, roll: float = 0) -> Shot:
    """The whole photo at 480p, scaled so that the labels' box is `height` tall, and turned about it."""
    low, high = face.points.min(axis=0), face.points.max(axis=0)
    matrix = cv2.getRotationMatrix2D(tuple((low + high) / 2), -roll, height / (high - low)[1])
    matrix[:, 2] += (FRAME_SIZE - low - high) / 2
    image = cv2.warpAffine(labelled_photo(face).image, matrix, FRAME_SIZE, borderMode=cv2.BORDER_REPLICATE)
    return Shot(image, 0, face.points[None] @ matrix[:, :2].T + matrix[:, 2])


def small_face(seed: int, face: Sprite) -> Iterator[Shot]:
    x, y = np.random.default_rng(seed).uniform(SMALL_WIDTH, np.subtract(HD, SMALL_WIDTH))
    return Scene(seed, HD).hold(SMALL_SECONDS, (face, Placement(x, y, SMALL_WIDTH)))
