"""What the blendshape model learns from: real and rendered copies of portraits, fitted as in tracking."""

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
from aomtrack.landmarks import MIRROR, as_points, mirrored_shape
from aomtrack.model.shape import ShapeModel
from aomtrack.training.examples import Image, read_grey
from aomtrack.training.expressions import Weights, of_eyes, random_expression, random_turn, with_hard_case
from aomtrack.training.occlusion import draw_beard, draw_glasses, shade_lips
from aomtrack.training.photometric import degrade
from aomtrack.training.rendering import Rendering, RestingFace

NO_PAIR = np.full(2, np.nan * (1 + 1j))

_SIDE = 4.2  # Of a copy, in rms.
_RESOLUTIONS, _TINY_RESOLUTIONS, _TINY_SHARE = (26.0, 66.0), (13.0, 26.0), 0.15
_CLEAN_SHARE = 0.45
_MOST_ERROR = 0.12  # In rms: a fit this far from the labels is on something else.
_MOST_RESOLUTION, _NOD_GAIN = 56.0, 1.35  # Of a rendering.
_SHUT, _OPEN = (
    0.1,
    0.25,
)  # Shares of the gap between the lids at rest. An eye between the two is not labelled.
_BLINKS = of_eyes("eyeBlink")
_LOOKS = [index for name, index in blendshapes.INDICES.items() if name.startswith("eyeLook")]
# The shapes whose labels at rest differ from person to person.
_PERSONAL = np.array(
    [not name.startswith(("jaw", "mouthSmile", "eyeBlink", "eyeLook")) for name in blendshapes.NAMES]
)
_EYE_SHAPES = [blendshapes.INDICES[name] for name in signals.EYE_SHAPES]
_MOUTH_SHAPES = [blendshapes.INDICES[name] for name in signals.MOUTH_SHAPES]


class Labels(NamedTuple):
    """Pairs have the image's left eye first, and a label that is not known is NaN."""

    shape: Shape
    weights: NDArray[np.float64]
    """(52,) blendshapes."""
    shut: NDArray[np.float64]
    """(2,) 0 or 1."""
    pupils: NDArray[np.complex128]
    gaze: NDArray[np.complex128]
    """(2,) x + iy of each eye's unit vector."""
    exact: bool = False
    """Whether they are those of a rendering."""

    def mirrored(self, width: int) -> "Labels":
        return self._replace(
            shape=mirrored_shape(self.shape, width),
            weights=self.weights[blendshapes.MIRROR],
            shut=self.shut[::-1],
            pupils=width - 1 - self.pupils[::-1].conj(),
            gaze=-self.gaze[::-1].conj(),
        )


class Portrait(NamedTuple):
    """A photo of one face."""

    image: Path
    labels: Labels
    copies: int = 1
    renderings: int = 0
    """Further copies with random expressions, which are made only if the face is at rest."""


class Sample(NamedTuple):
    crop: CropPyramid
    shape: Shape
    targets: tuple[NDArray[np.float64], NDArray[np.float64]]
    """The signals of the image's left eye, and of the mouth. A hidden part's are NaN."""
    exact: bool


def samples_of(
    portrait: Portrait, fitter: CascadeFitter, model: ShapeModel, random: np.random.Generator
) -> Iterator[Sample]:
    """Each copy and its mirror image."""
    for original in _originals(portrait, random):
        frame, labels = _varied(*original, random)
        fit = fitter.follow(frame, labels.shape)
        if fit.logit > 0 and abs(fit.shape - labels.shape)[17:].mean() < _MOST_ERROR * fit.region.radius:
            labels, flipped = labels._replace(shape=fit.shape), cv2.flip(frame, 1).reshape(frame.shape)
            yield _sample(frame, labels, fit.visibility, model)
            yield _sample(np.asarray(flipped), labels.mirrored(len(frame)), fit.visibility[MIRROR], model)


def _originals(portrait: Portrait, random: np.random.Generator) -> Iterator[tuple[Image, Labels]]:
    photo, labels = read_grey(portrait.image), portrait.labels
    yield from [(photo, labels)] * portrait.copies
    if (face := RestingFace(photo, labels.shape)).is_frontal():
        # One label at several angles teaches that a nod is no expression.
        for _ in range((portrait.copies + 1) // 2):
            made = _render(face, np.zeros(len(labels.weights)), random)
            yield made.image, labels._replace(shape=made.shape, pupils=NO_PAIR, gaze=NO_PAIR)
    for _ in range(portrait.renderings if face.is_resting() else 0):
        made = _render(face, with_hard_case(random_expression(random), random), random)
        yield made.image, _labels_of(made, labels.weights)


def _render(face: RestingFace, weights: Weights, random: np.random.Generator) -> Rendering:
    turn, resolution = random_turn(random) * (_NOD_GAIN, 1, 1), min(face.shape.std(), _MOST_RESOLUTION)
    return face.render(weights, turn, random, resolution=resolution, side=_SIDE + 0.4, own_eyes=True)


def _labels_of(made: Rendering, own: Weights) -> Labels:
    """The photo's `own` weights are kept, or the network would learn to tell renderings from photos."""
    weights = made.weights + np.nan_to_num(own) * _PERSONAL * (1 - made.weights)
    if np.isnan(made.gaze):
        weights[_LOOKS] = np.nan
    is_shut = (made.openings < _SHUT) & (weights[_BLINKS] > 0.5)
    shut = np.select([made.openings > _OPEN, is_shut], [0, 1], np.nan)
    gaze = np.where(made.openings > _SHUT, made.gaze, NO_PAIR)
    return Labels(made.shape, weights, shut, made.pupils, gaze, exact=True)


def _sample(frame: Image, labels: Labels, visibility: NDArray[np.float32], model: ShapeModel) -> Sample:
    shape, axis = labels.shape, model.placement(labels.shape)[1].item()
    pupil = (labels.pupils[0] - shape[list(signals.EYE_CORNERS[0])].mean()) / axis
    gaze = labels.gaze[0] * abs(axis) / axis
    eye = np.r_[labels.weights[_EYE_SHAPES], labels.shut[0], pupil.real, pupil.imag, gaze.real, gaze.imag]
    eye_seen, _, mouth_seen = signals.parts_seen(visibility)
    mouth = np.sqrt(labels.weights[_MOUTH_SHAPES])
    targets = np.where(eye_seen, eye, np.nan), np.where(mouth_seen, mouth, np.nan)
    return Sample(face_crop(frame, shape), shape, targets, labels.exact)


def _varied(photo: Image, labels: Labels, random: np.random.Generator) -> tuple[Image, Labels]:
    """A square copy: scaled, rolled, a little stretched, and often degraded. The expression is kept."""
    centre, size = labels.shape.mean(), labels.shape.std()
    resolution = random.uniform(*(_TINY_RESOLUTIONS if random.random() < _TINY_SHARE else _RESOLUTIONS))
    side, roll, stretch = int(_SIDE * resolution), np.exp(0.15j * random.normal()), random.normal(0, 0.02, 2)

    def moved(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
        local = (points - centre) / size
        return side * (0.5 + 0.5j) + resolution * roll * (local + complex(*stretch) * local.conj())

    origin, right, down = moved(np.array([0, 1, 1j]))
    matrix = as_points(np.array([right - origin, down - origin, origin])).T
    source = cv2.GaussianBlur(photo, (0, 0), 0.35 * size / resolution) if size > 1.3 * resolution else photo
    grey = np.asarray(cv2.warpAffine(source, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE), np.uint8)
    shape = moved(labels.shape)
    labels = labels._replace(shape=shape, pupils=moved(labels.pupils), gaze=labels.gaze * roll)
    if random.random() < _CLEAN_SHARE:
        return grey[:, :, None], labels
    image = grey.astype(np.float32)
    for draw, chance in ((shade_lips, 0.12), (draw_beard, 0.1), (draw_glasses, 0.12)):
        if random.random() < chance:
            draw(image, shape, resolution, random)
    return degrade(image, resolution, random), labels
