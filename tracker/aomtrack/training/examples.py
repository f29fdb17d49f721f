"""The pictures that every part of the model learns from."""

from collections.abc import Sequence

import cv2
import numpy as np

from aomtrack import landmarks
from aomtrack.model.shape import as_complex
from aomtrack.sources.images import read_image
from aomtrack.training.labels import LabelledFace
from aomtrack.training.parallel import each, each_random
from aomtrack.training.spoiling import spoil
from aomtrack.training.warping import Example, Warper

_REACH = 4.0  # How much of the photo is kept on each side of a face, in rms.
_MOST_DENSITY = 80.0  # Pixels per rms; the kernels use no more.


def load_examples(faces: Sequence[LabelledFace]) -> list[Example]:
    """Each face in grey, followed by its mirror image."""
    return [example for pair in each(lambda index: _load(faces[index]), len(faces)) for example in pair]


def _load(face: LabelledFace) -> tuple[Example, Example]:
    centre, size = face.points.mean(axis=0), float(landmarks.radius(face.points))
    left, top = np.maximum(centre - _REACH * size, 0).astype(int)
    right, bottom = np.maximum(centre + _REACH * size, 1).astype(int)
    grey = cv2.cvtColor(read_image(face.image)[top:bottom, left:right], cv2.COLOR_BGR2GRAY)
    points = face.points - (left, top)
    if (scale := _MOST_DENSITY / size) < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        points = (points + 0.5) * scale - 0.5
    frame = np.asarray(grey, np.uint8)[:, :, None]
    mirror = Example(frame[:, ::-1].copy(), as_complex(landmarks.mirrored(points, frame.shape[1])))
    return Example(frame, as_complex(points)), mirror


def augment(
    originals: Sequence[Example], warper: Warper, copies: int, random: np.random.Generator
) -> list[Example]:
    """`copies` rounds of warped and spoiled copies: item i comes from originals[i % len(originals)]."""

    def copy(index: int, random: np.random.Generator) -> Example:
        other = originals[random.integers(len(originals))]
        return spoil(warper.warp(originals[index % len(originals)], random), other, random)

    return each_random(copy, copies * len(originals), random)
