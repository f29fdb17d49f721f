"""Drawing the inside of a mouth that a warp has opened."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LOWER_LIP, UPPER_LIP
from aomtrack.training.occlusion import FloatImage, soft_region

_ALONG = np.linspace(-1, 1, 17)
# From the inner lips' eight points to a smooth loop, which is as round at the corners as the mouth is open.
_LOOP = CubicSpline(np.arange(9), np.eye(8)[np.arange(9) % 8], bc_type="periodic")
_UPPER, _LOWER = _LOOP(2 + 2 * _ALONG), _LOOP(6 - 2 * _ALONG)
# Shares of the mouths that pass for closed ones. With many more, a real lower lip passes for a tongue.
_FULL_TONGUES, _CLENCHED = 0.15, 0.15


def draw_open_mouth(grey: NDArray[np.uint8], shape: Shape, drop: float, random: np.random.Generator) -> None:
    """Fill the gap that a jaw opens by dropping `drop` pixels, where the warp has only stretched the lips."""
    lips, room = shape[48:], 0.15 * shape.std()
    left, top = (max(int(part.min() - room), 0) for part in (lips.real, lips.imag))
    window = grey[top : max(int(lips.imag.max() + room), 0), left : max(int(lips.real.max() + room), 0)]
    if min(window.shape) < 2:
        return
    skin = float(np.median(cv2.getRectSubPix(grey, (9, 9), (shape[29].real, shape[29].imag))))
    mouth = _Mouth(window.astype(np.float32), shape - complex(left, top), skin, random)
    luck = random.random()
    if luck < _FULL_TONGUES:
        mouth.fill_with_tongue()
    elif luck < _FULL_TONGUES + _CLENCHED and mouth.gap < 0.4 * shape.std():
        mouth.fill_with_teeth()
    else:
        mouth.gape(shown=(1 - min(drop / mouth.gap, 1)) * 0.8)
    window[:] = mouth.image.clip(0, 255)


class _Mouth:
    """Shades are shares of the skin's, and softnesses are in rms."""

    def __init__(self, image: FloatImage, shape: Shape, skin: float, random: np.random.Generator) -> None:
        self.image, self._shape, self._size, self._skin, self._random = (
            image,
            shape,
            shape.std(),
            skin,
            random,
        )
        self.gap = abs(shape[LOWER_LIP] - shape[UPPER_LIP]) + 1e-6
        self._upper, self._lower = _UPPER @ shape[60:], _LOWER @ shape[60:]
        self._gaps, self._inside = self._lower - self._upper, np.ones_like(image)

    def gape(self, shown: float) -> None:
        """What the photo showed between the lips stays, as upper teeth, in this share of the gap."""
        random, tooth = self._random, min(0.12 * self._size / self.gap, 0.45)
        self._darken(shown)
        if random.random() < 0.8:
            height, shade = random.uniform(0.25, 1.0) * (1 - shown), random.uniform(0.35, 1.15)
            self._paint(self._tongue(height, random.uniform(-0.1, 0.15)), shade, random.uniform(0.012, 0.05))
        if shown < tooth / 2 and random.random() < 0.6:
            self._teeth(self._upper, tooth * random.uniform(0.5, 1.2), random.uniform(0.7, 1.3))
        if random.random() < 0.5:
            self._teeth(self._lower, -tooth * random.uniform(0.4, 1.1), random.uniform(0.6, 1.2))

    def fill_with_tongue(self) -> None:
        """Rounded, lit and ringed with shadow, it looks just like the lower lip of a closed mouth."""
        random, tooth = self._random, min(0.1 * self._size / self.gap, 0.35)
        self._darken(0)
        if random.random() < 0.5:
            self._teeth(self._lower, -tooth * random.uniform(0.6, 1.2), random.uniform(0.6, 1.3))
        lift, shade = random.uniform(-0.1, tooth), random.uniform(0.6, 1.05)
        height = random.uniform(0.75, 1) - lift
        tongue = self._tongue(height, lift)
        self._paint(tongue, shade * random.uniform(0.6, 0.9), random.uniform(0.01, 0.025))
        middle = tongue.mean() + self._gaps[8] * random.normal(0, 0.1)
        self._paint(middle + (tongue - middle) * random.uniform(0.5, 0.85), shade, 0.04)
        if random.random() < 0.3:
            self._teeth(self._upper, tooth * random.uniform(0.3, 0.9), random.uniform(0.7, 1.3))

    def fill_with_teeth(self) -> None:
        random = self._random
        share, shade = random.uniform(0.35, 0.65), random.uniform(0.9, 1.5)
        self._darken(0)
        self._teeth(self._lower, (share - 1) * random.uniform(0.6, 0.95), shade * random.uniform(0.8, 1))
        self._teeth(self._upper, share, shade)

    def _darken(self, shown: float) -> None:
        opening = np.r_[self._upper + self._gaps * shown, self._lower[::-1]]
        self._paint(opening, self._random.uniform(0.05, 0.4), 0.015)
        self._inside = soft_region(self.image, opening, 0.012 * self._size)

    def _tongue(self, height: float, lift: float) -> Shape:
        """A dome, in shares of the gap."""
        middle, width = self._random.normal(0, 0.15), self._random.uniform(0.55, 1.1)
        dome, base = (
            np.sqrt(np.maximum(1 - ((_ALONG - middle) / width) ** 2, 0)),
            self._lower - self._gaps * lift,
        )
        rise = self._gaps * height
        return np.r_[base - rise * dome, (base - 0.3 * rise * (1 - dome))[::-1]]

    def _teeth(self, lip: Shape, length: float, shade: float) -> None:
        reach = abs(_ALONG - self._random.normal(0, 0.15)) < self._random.uniform(0.5, 0.95)
        roots, tips = lip[reach], (lip + self._gaps * length)[reach]
        self._paint(np.r_[roots, tips[::-1]], shade, 0.012)
        for root, tip in zip(roots[1::2], tips[1::2], strict=True):
            self._paint(np.array([root, tip, tip + 0.01 * self._size]), 0.6 * shade, 0.008, 0.5)

    def _paint(self, outline: Shape, shade: float, softness: float, opacity: float = 1) -> None:
        knots = 1 + self._random.standard_normal((6, 6), np.float32) * self._random.uniform(0.03, 0.2)
        mottle = cv2.resize(knots, self.image.shape[::-1], interpolation=cv2.INTER_CUBIC)
        share = soft_region(self.image, outline, softness * self._size) * self._inside * opacity
        self.image += (self._skin * shade * mottle - self.image) * share
