"""What the blendshape model learns from: varied copies of labelled portraits, fitted as in tracking."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack import blendshapes, signals
from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.frames import face_crop
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import JAW, JAW_DROP, LOWER_LIP, MIRROR, UPPER_LIP, as_points, mirrored_shape
from aomtrack.model.shape import ShapeModel
from aomtrack.training.examples import Image, read_grey
from aomtrack.training.occlusion import draw_beard, draw_glasses, shade_lips
from aomtrack.training.photometric import degrade

_SIDE = 4.2  # Of a copy, in rms.
_RESOLUTIONS, _TINY_RESOLUTIONS, _TINY_SHARE = (26.0, 66.0), (13.0, 26.0), 0.15
_CLEAN_SHARE = 0.45
_MOST_ERROR = 0.12  # In rms: a fit this far from the labels is on something else.
_WIDE_GAP, _HALF_OPENED_SHARE, _SHORTFALLS = 0.22, 0.5, (0.15, 0.7)
_EYE_SHAPES = [blendshapes.INDICES[name] for name in signals.EYE_SHAPES]
_MOUTH_SHAPES = [blendshapes.INDICES[name] for name in signals.MOUTH_SHAPES]


class Portrait(NamedTuple):
    """A photo of one face. Pairs have the image's left eye first, and a label that is not known is NaN."""

    image: Path
    shape: Shape
    weights: NDArray[np.float64]
    """(52,) blendshapes."""
    shut: NDArray[np.float64]
    """(2,) from 0 to 1."""
    pupils: NDArray[np.complex128]
    gaze: NDArray[np.complex128]
    """(2,) x + iy of each eye's unit vector."""
    copies: int = 1

    def mirrored(self, width: int) -> "Portrait":
        return self._replace(
            shape=mirrored_shape(self.shape, width),
            weights=self.weights[blendshapes.MIRROR],
            shut=self.shut[::-1],
            pupils=width - 1 - self.pupils[::-1].conj(),
            gaze=-self.gaze[::-1].conj(),
        )


class Sample(NamedTuple):
    crop: CropPyramid
    shape: Shape
    targets: tuple[NDArray[np.float64], NDArray[np.float64]]
    """The signals of the image's left eye, and of the mouth. A hidden part's are NaN."""


def samples_of(
    portrait: Portrait, fitter: CascadeFitter, model: ShapeModel, random: np.random.Generator
) -> Iterator[Sample]:
    """Each copy and its mirror image."""
    photo = read_grey(portrait.image)
    for _ in range(portrait.copies):
        frame, labels = _varied(photo, portrait, random)
        fit = fitter.follow(frame, labels.shape)
        if fit.logit > 0 and abs(fit.shape - labels.shape)[17:].mean() < _MOST_ERROR * fit.region.radius:
            labels, flipped = labels._replace(shape=fit.shape), cv2.flip(frame, 1).reshape(frame.shape)
            for sample in (
                _sample(frame, labels, fit.visibility, model),
                _sample(np.asarray(flipped), labels.mirrored(len(frame)), fit.visibility[MIRROR], model),
            ):
                yield sample
                yield from _half_opened(sample, random)


def _half_opened(sample: Sample, random: np.random.Generator) -> Iterator[Sample]:
    """A fit can stop short on a wide mouth, as on the tongue, so the picture must count for more than it."""
    gap = sample.shape[LOWER_LIP] - sample.shape[UPPER_LIP]
    if abs(gap) > _WIDE_GAP * sample.shape.std() and random.random() < _HALF_OPENED_SHARE:
        moves = JAW_DROP * gap * random.uniform(*_SHORTFALLS)
        moves[JAW] *= random.random()
        eye, mouth = sample.targets
        yield Sample(sample.crop, sample.shape - moves, (eye * np.nan, mouth))


def _sample(frame: Image, labels: Portrait, visibility: NDArray[np.float32], model: ShapeModel) -> Sample:
    shape, axis = labels.shape, model.placement(labels.shape)[1].item()
    pupil = (labels.pupils[0] - shape[list(signals.EYE_CORNERS[0])].mean()) / axis
    gaze = labels.gaze[0] * abs(axis) / axis
    eye = np.r_[labels.weights[_EYE_SHAPES], labels.shut[0], pupil.real, pupil.imag, gaze.real, gaze.imag]
    eye_seen, _, mouth_seen = signals.parts_seen(visibility)
    mouth = np.sqrt(labels.weights[_MOUTH_SHAPES])
    targets = np.where(eye_seen, eye, np.nan), np.where(mouth_seen, mouth, np.nan)
    return Sample(face_crop(frame, shape), shape, targets)


def _varied(photo: Image, portrait: Portrait, random: np.random.Generator) -> tuple[Image, Portrait]:
    """A square copy: scaled, rolled, a little stretched, and often degraded. The expression is kept."""
    centre, size = portrait.shape.mean(), portrait.shape.std()
    resolution = random.uniform(*(_TINY_RESOLUTIONS if random.random() < _TINY_SHARE else _RESOLUTIONS))
    side, roll, stretch = int(_SIDE * resolution), np.exp(0.15j * random.normal()), random.normal(0, 0.02, 2)

    def moved(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
        local = (points - centre) / size
        return side * (0.5 + 0.5j) + resolution * roll * (local + complex(*stretch) * local.conj())

    origin, right, down = moved(np.array([0, 1, 1j]))
    matrix = as_points(np.array([right - origin, down - origin, origin])).T
    source = cv2.GaussianBlur(photo, (0, 0), 0.35 * size / resolution) if size > 1.3 * resolution else photo
    grey = np.asarray(cv2.warpAffine(source, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE), np.uint8)
    shape = moved(portrait.shape)
    labels = portrait._replace(shape=shape, pupils=moved(portrait.pupils), gaze=portrait.gaze * roll)
    if random.random() < _CLEAN_SHARE:
        return grey[:, :, None], labels
    image = grey.astype(np.float32)
    for draw, chance in ((shade_lips, 0.12), (draw_beard, 0.1), (draw_glasses, 0.12)):
        if random.random() < chance:
            draw(image, shape, resolution, random)
    return degrade(image, resolution, random), labels
