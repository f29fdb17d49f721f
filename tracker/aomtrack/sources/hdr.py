"""Tone mapping: HLG and PQ pictures (ITU-R BT.2100) for an ordinary screen."""

from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.sources.base import Image

PQ, HLG = HDR_TRANSFERS = 16, 18
"""Transfer characteristics, as ITU-T H.273 numbers them."""
BT2020 = 9
"""Colour primaries, in the same way."""
REFERENCE_WHITE = 203.0
"""In cd/m² (BT.2408)."""
KNEE = 0.6
"""The share of reference white above which highlights are compressed."""
DISPLAY_GAMMA = 2.4
_BT2020_TO_BT709 = np.array(
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]], np.float32
)
"""For BGR."""


def tone_map(image: Image, transfer: int, primaries: int) -> Image:
    """`image` is full-range grey or BGR."""
    curve = _curve(transfer)
    if image.ndim == 2 or primaries != BT2020:
        return cast(Image, cv2.LUT(image, np.rint(255 * curve).astype(np.uint8)))
    # The primaries are converted between a square and a square root, as in BT.2087.
    linear = cv2.transform(cv2.LUT(image, curve**2), _BT2020_TO_BT709)
    cv2.threshold(linear, 0, 0, cv2.THRESH_TOZERO, dst=linear)
    return cast(Image, cv2.convertScaleAbs(cv2.sqrt(linear, dst=linear), alpha=255))


@cache
def _curve(transfer: int) -> NDArray[np.float32]:
    """The standard signal, from 0 to 1, for each of the 256 HDR levels."""
    signal = np.linspace(0, 1, 256)
    light = (_pq_luminance(signal) if transfer == PQ else _hlg_luminance(signal)) / REFERENCE_WHITE
    excess = np.maximum(light - KNEE, 0)
    compressed = np.minimum(light, KNEE) + excess / (1 + excess / (1 - KNEE))
    return (compressed ** (1 / DISPLAY_GAMMA)).astype(np.float32)


def _pq_luminance(signal: NDArray[np.floating]) -> NDArray[np.floating]:
    """BT.2100, table 4."""
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)


def _hlg_luminance(signal: NDArray[np.floating]) -> NDArray[np.floating]:
    """BT.2100, table 5, on a display of 1000 cd/m², with the system gamma applied to each channel."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
