"""How well faces are found and fitted in labelled photos, overall and by group."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.head_pose import estimate_pose
from aomtrack.landmarks import POINT_COUNT, Points, eye_span, nme, radius
from aomtrack.model.head import Head
from aomtrack.pose import Camera
from aomtrack.sources.base import Image
from aomtrack.sources.photo import read_image
from aomtrack.training.labels import LabelledFace

FAILURE_NME = 8.0
BRIGHTNESS_EDGES = (40, 55, 70)
"""CIE L* of the cheeks as photographed, so lighting counts as well as skin tone."""
YAW_EDGES = (10, 20, 30)

_SAME_FACE_SIZE_RATIO = 2.0
_CHEEKS = ([2, 31, 41], [14, 35, 46])
_CHEEK_PATCH_SHARE = 0.15
_PORTRAIT_FOCAL_RADII = 40.0


class Score(NamedTuple):
    faces: int
    found: int
    mean: float
    """NME over the faces found."""
    median: float
    failure_rate: float
    """The share of all faces that were missed, or fitted worse than `FAILURE_NME`."""

    @classmethod
    def of(cls, errors: NDArray[np.float64]) -> "Score":
        found = errors[np.isfinite(errors)]
        if not found.size:
            return cls(errors.size, 0, math.nan, math.nan, 1.0)
        failure_rate = 1 - float(np.mean(errors <= FAILURE_NME))
        return cls(errors.size, found.size, float(found.mean()), float(np.median(found)), failure_rate)


class Evaluation(NamedTuple):
    """One value for each labelled face, in their order."""

    errors: NDArray[np.float64]
    """NME, or NaN if the face was not found."""
    brightness: NDArray[np.float64]
    yaw: NDArray[np.float64]
    """Degrees either way, from the labels."""

    @property
    def score(self) -> Score:
        return Score.of(self.errors)

    def by_brightness(self) -> dict[str, Score]:
        return self._grouped("skin L*", self.brightness, BRIGHTNESS_EDGES, "")

    def by_yaw(self) -> dict[str, Score]:
        return self._grouped("yaw", self.yaw, YAW_EDGES, "°")

    def _grouped(self, title: str, values: np.ndarray, edges: Sequence[int], unit: str) -> dict[str, Score]:
        between = (f"{low} to {high}" for low, high in itertools.pairwise(edges))
        names = [f"under {edges[0]}", *between, f"over {edges[-1]}"]
        groups = np.digitize(values, edges)
        return {f"{title} {names[n]}{unit}": Score.of(self.errors[groups == n]) for n in np.unique(groups)}


def evaluate(
    faces: Sequence[LabelledFace],
    find: Callable[[Image], Iterable[Points]],
    head: Head,
    progress: Callable[[float], None] | None = None,
) -> Evaluation:
    """Run `find` once on each image. Faces found beyond the labelled ones are not counted against it."""
    results = np.empty((len(faces), 3))
    for path, run in itertools.groupby(enumerate(faces), key=lambda numbered: numbered[1].image):
        image = read_image(path)
        found = np.reshape(list(find(image)), (-1, POINT_COUNT, 2))
        for index, (_, truth) in run:
            match = matching_face(found, truth)
            error = math.nan if match is None else nme(found[match], truth)
            results[index] = error, skin_brightness(image, truth), abs(labelled_yaw(truth, head))
            if progress:
                progress((index + 1) / len(faces))
    return Evaluation(*results.T)


def on_same_face(found: Points, truth: Points) -> NDArray[np.bool_]:
    """Whether shapes are centred within the truth's radius, at between half and twice its size."""
    offset = np.linalg.norm(found.mean(axis=-2) - truth.mean(axis=-2), axis=-1)
    size, true_size = radius(found), radius(truth)
    alike = np.maximum(size, true_size) < _SAME_FACE_SIZE_RATIO * np.minimum(size, true_size)
    return alike & (offset < true_size)


def matching_face(found: Points, truth: Points) -> int | None:
    """The index of the shape in `found` (n, 68, 2) that best fits `truth`, if any is on that face."""
    candidates = np.flatnonzero(on_same_face(found, truth))
    return int(candidates[nme(found[candidates], truth).argmin()]) if candidates.size else None


def skin_brightness(image: Image, points: Points) -> float:
    """The median CIE L* (0 to 100) of a patch on each cheek of a BGR image."""
    side = max(round(_CHEEK_PATCH_SHARE * float(eye_span(points))), 1)
    centres = np.clip([points[cheek].mean(axis=0) for cheek in _CHEEKS], 0, np.array(image.shape[1::-1]) - 1)
    patches = np.concatenate([cv2.getRectSubPix(image, (side, side), tuple(centre)) for centre in centres])
    return float(np.median(cv2.cvtColor(patches, cv2.COLOR_BGR2Lab)[..., 0])) * 100 / 255


def labelled_yaw(points: Points, head: Head) -> float:
    """Degrees of turn away from the line of sight. A photo's lens is unknown, so take a portrait lens."""
    camera = Camera(_PORTRAIT_FOCAL_RADII * float(radius(points)), *points.mean(axis=0))
    return math.degrees(math.asin(np.clip(estimate_pose(points, head, camera).rotation[2, 0], -1, 1)))
