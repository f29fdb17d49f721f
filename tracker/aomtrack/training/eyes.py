"""Drawing the white above the iris of an eye that a warp has widened."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LEFT_EYE, RIGHT_EYE
from aomtrack.training.occlusion import soft_region

_WIDENED = 1.15  # Times the eye's opening in the photo.
_WIDE = 0.36  # The gap between the lids, over the width.
_LEAST_GAP = 2.5  # Pixels.
_SHARE = 0.8


def draw_stare(grey: NDArray[np.uint8], shape: Shape, original: Shape, random: np.random.Generator) -> None:
    """The warp only stretches the iris. In a real stare its top shows, and would pass for the lid."""
    for points in (LEFT_EYE, RIGHT_EYE) if random.random() < _SHARE else ():
        eye, opening = shape[points], _opening(shape[points])
        gaps, growth = eye[[5, 4]] - eye[[1, 2]], opening / (_opening(original[points]) + 1e-6)
        if growth < _WIDENED or opening < _WIDE or abs(gaps).mean() < _LEAST_GAP:
            continue
        image, softness = grey.astype(np.float32), 0.04 * float(abs(gaps).mean()) + 0.3
        inside = soft_region(image, eye, softness) > 0.5
        if inside.any():
            lid = eye[[1, 2]] + 0.06 * gaps
            iris = lid + gaps * min(1 - 1 / growth, 0.4) * random.uniform(0.6, 1.1)
            white = np.percentile(image[inside], 92) * random.uniform(0.95, 1.25)
            band = soft_region(image, np.r_[eye[0], lid, eye[3], iris[::-1]], softness)
            grey[:] = (image + np.maximum(white - image, 0) * band).clip(0, 255)


def _opening(eye: Shape) -> float:
    return float(abs(eye[4:].mean() - eye[1:3].mean()) / (abs(eye[3] - eye[0]) + 1e-6))
