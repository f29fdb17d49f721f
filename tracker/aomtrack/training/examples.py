"""The pictures that every part of the model learns from."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.reading import read_box
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import MIRROR, POINT_COUNT, as_complex, as_points
from aomtrack.sources.photo import read_image
from aomtrack.training.completion import HeadFits, completed
from aomtrack.training.datasets import Labels
from aomtrack.training.parallel import each

Image = NDArray[np.uint8]
"""Grey, (height, width, 1)."""

_REACH = 3.4  # How much of the photo is kept on each side of a face, in rms.
_MOST_RESOLUTION = 80.0  # Pixels per rms; the kernels use no more.
COMPLETED_WEIGHT = 0.12
_ASSUMED_VISIBLE = 0.97  # Labels that do not say what is covered are seldom covered.
_HIDING_SOFTNESS = np.radians(4)

# The yaw, in degrees, past which the head hides each point on the image's left. The midline stays in view.
_HIDING_YAWS = np.full(POINT_COUNT, 180.0)
_HIDING_YAWS[:8] = 32, 34, 37, 40, 44, 48, 55, 68
_HIDING_YAWS[17:22] = 40, 46, 54, 62, 68
_HIDING_YAWS[31:33] = 44, 56
_HIDING_YAWS[36:42] = 48, 56, 56, 46, 52, 54
_HIDING_YAWS[[48, 49, 50, 58, 59, 60, 61, 67]] = 50, 58, 70, 68, 58, 50, 66, 66


class Convention(IntEnum):
    """Labellers disagree, most of all on the jaw, so training learns how each set differs from the first."""

    COMPLETE = 0
    PARTIAL = 1
    MODEL_LABELLED = 2


class Example(NamedTuple):
    frame: Image
    shape: Shape
    weights: NDArray[np.float32]
    """(68,) how far each point is trusted."""
    visibility: NDArray[np.float32]
    """(68,) from 0 to 1, or NaN where it is not known."""
    yaw: float
    """Radians towards the image's left."""
    convention: Convention

    @property
    def size(self) -> float:
        """In pixels per rms."""
        return float(self.shape.std())

    def mirrored(self) -> "Example":
        shape = landmarks.mirrored_shape(self.shape, self.frame.shape[1])
        frame, weights, visibility = self.frame[:, ::-1], self.weights[MIRROR], self.visibility[MIRROR]
        return Example(frame, shape, weights, visibility, -self.yaw, self.convention)

    def cropped(self, left: float, top: float, right: float, bottom: float) -> "Example":
        """The part of the picture inside a box, which is never less than a pixel."""
        height, width, _ = self.frame.shape
        x, y = int(np.clip(left, 0, width - 1)), int(np.clip(top, 0, height - 1))
        frame = self.frame[y : max(int(bottom), y + 1), x : max(int(right), x + 1)]
        return self._replace(frame=frame.copy(), shape=self.shape - complex(x, y))


def facing_camera(yaw: float) -> NDArray[np.float32]:
    """(68,) from 0 to 1: whether each point is on the side of the head that is seen."""
    limits = np.radians(_HIDING_YAWS if yaw > 0 else _HIDING_YAWS[MIRROR])
    return (0.5 + 0.5 * np.tanh((limits - abs(yaw)) / (2 * _HIDING_SOFTNESS))).astype(np.float32)


def read_grey(path: Path) -> Image:
    return np.asarray(cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY), np.uint8)[:, :, None]


def whole_crop(frame: Image) -> CropPyramid:
    return read_box(frame, 0, 0, frame.shape[1], frame.shape[0], 1)


def load_examples(labels: Labels, fits: HeadFits) -> list[Example]:
    """Each labelled face in grey, with the points that it lacks taken from its fitted head."""
    shapes, known = as_complex(completed(labels.points, fits)), np.isfinite(labels.points[..., 0])
    weights, yaws = np.where(known, 1, COMPLETED_WEIGHT).astype(np.float32), fits.yaws

    def load(index: int) -> Example:
        visibility = facing_camera(yaws[index]) * np.nan_to_num(labels.uncovered[index], nan=_ASSUMED_VISIBLE)
        said = np.isfinite(labels.uncovered[index]).any() or not known[index].all()
        convention = Convention.PARTIAL if said else Convention.COMPLETE
        frame = read_grey(labels.images[index])
        return reduced(Example(frame, shapes[index], weights[index], visibility, yaws[index], convention))

    return each(load, len(shapes))


def reduced(example: Example) -> Example:
    """With no more of the photo, and no more detail, than training uses."""
    centre, reach = example.shape.mean(), _REACH * example.size
    example = example.cropped(
        centre.real - reach, centre.imag - reach, centre.real + reach, centre.imag + reach
    )
    if (scale := _MOST_RESOLUTION / example.size) >= 1:
        return example
    grey = cv2.resize(example.frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    shape = as_complex((as_points(example.shape) + 0.5) * scale - 0.5)
    return example._replace(frame=np.asarray(grey, np.uint8)[:, :, None], shape=shape)


def with_mirrors(examples: Sequence[Example]) -> list[Example]:
    return [side for example in examples for side in (example, example.mirrored())]
