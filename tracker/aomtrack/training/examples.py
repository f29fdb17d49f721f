"""The pictures that every part of the model learns from."""

from collections.abc import Sequence

import cv2
import numpy as np

from aomtrack import landmarks
from aomtrack.landmarks import as_complex
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.sources.images import read_image
from aomtrack.training.labels import LabelledFace
from aomtrack.training.parallel import each, each_random
from aomtrack.training.spoiling import spoil
from aomtrack.training.warping import Example, Warper

_REACH = 4.0  # How much of the photo is kept on each side of a face, in rms.
_MOST_DENSITY = 80.0  # Pixels per rms; the kernels use no more.


def load_examples(faces: Sequence[LabelledFace]) -> list[Example]:
    """Each face in grey, followed by its mirror image."""
    return [
        example for pair in each(lambda index: _load(faces[index], index), len(faces)) for example in pair
    ]


def _load(face: LabelledFace, person: int) -> tuple[Example, Example]:
    centre, size = face.points.mean(axis=0), float(landmarks.radius(face.points))
    left, top = np.maximum(centre - _REACH * size, 0).astype(int)
    right, bottom = np.maximum(centre + _REACH * size, 1).astype(int)
    grey = cv2.cvtColor(read_image(face.image)[top:bottom, left:right], cv2.COLOR_BGR2GRAY)
    points = face.points - (left, top)
    if (scale := _MOST_DENSITY / size) < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        points = (points + 0.5) * scale - 0.5
    frame = np.asarray(grey, np.uint8)[:, :, None]
    mirror = Example(frame[:, ::-1].copy(), as_complex(landmarks.mirrored(points, frame.shape[1])), person)
    return Example(frame, as_complex(points), person), mirror


def augment(
    originals: Sequence[Example], model: ShapeModel, warper: Warper, count: int, random: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """`count` warped and spoiled copies, and a fifth as many that are only warped. Rare poses get more."""
    leading = slice(SIMILARITY_MODES, SIMILARITY_MODES + 4)
    parameters = model.parameters(np.array([example.shape for example in originals]))
    rarity = np.minimum(((parameters / np.maximum(model.deviations, 1e-9))[:, leading] ** 2).mean(axis=1), 4)
    shares = np.cumsum(1 + rarity)

    def copies(count: int, spoiled: bool) -> list[Example]:
        sources = random.permutation(
            np.searchsorted(shares, np.linspace(0, shares[-1], count, endpoint=False))
        )

        def copy(index: int, random: np.random.Generator) -> Example:
            warped = warper.warp(originals[sources[index]], random)
            return (
                spoil(warped, originals[int(random.integers(len(originals)))], random) if spoiled else warped
            )

        return each_random(copy, count, random)

    return copies(count, spoiled=True), copies(count // 5, spoiled=False)
