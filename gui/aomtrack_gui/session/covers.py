"""A close-up of a face, and things to lay over it that make it hard to fit: a shadow, a patch and a hand."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import Points, radius
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.images import Image, to_bgra

SIDE, FACE_RADIUS = 480, 96
"""Of the close-up, in its pixels."""
_SWEEP_SECONDS = 7.0
_SHADOW_LIGHT = 0.2
_PENUMBRA = 0.25
_PATCH_SIDE = 1.15
"""Both in face radii."""
_HAND_SIDE = 200
# Each bone's two ends and its thickness, in the hand's own picture: the wrist, palm, thumb and fingers.
_BONES = (
    *(((102, 170), (104, 215), 58), ((88, 118), (92, 152), 44), ((116, 120), (112, 152), 44)),
    *(((80, 156), (52, 132), 25), ((52, 132), (38, 106), 21)),
    *(((78, 108), (64, 38), 20), ((96, 104), (94, 22), 20), ((113, 106), (123, 32), 19)),
    ((128, 116), (150, 60), 17),
)
_GLOVE = np.array([235, 150, 60, 255], np.float32)


class CloseUp(NamedTuple):
    bgra: Image
    points: Points

    @classmethod
    def of(cls, shown: DisplayFrame, points: Points) -> "CloseUp":
        zoom = FACE_RADIUS / float(radius(points))
        shift = SIDE / 2 - zoom * points.mean(axis=0)
        reduction = shown.result.frame.size[0] / shown.picture.shape[1]
        placing = np.column_stack([zoom * reduction * np.eye(2), shift])
        bgr = cv2.warpAffine(shown.picture, placing, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        return cls(to_bgra(np.asarray(bgr, np.uint8)), zoom * points + shift)


def phase_at(seconds: float) -> float:
    """Each cover goes once round its course as the phase goes round."""
    return 2 * np.pi * seconds / _SWEEP_SECONDS


def cast_shadow(bgra: Image, phase: float) -> None:
    """Its edge is slanted, and sweeps from cheek to cheek."""
    coarse = np.linspace(-0.5, 0.5, SIDE // 8, dtype=np.float32) * SIDE / FACE_RADIUS
    across = coarse + 0.5 * coarse[:, None] - 0.7 * np.sin(phase)
    light = np.interp(across, (-_PENUMBRA / 2, _PENUMBRA / 2), (255 * _SHADOW_LIGHT, 255)).astype(np.uint8)
    shade = cv2.cvtColor(cv2.resize(light, (SIDE, SIDE)), cv2.COLOR_GRAY2BGRA)
    cv2.multiply(bgra, shade, bgra, scale=1 / 255)


def lay_patch(bgra: Image, phase: float) -> None:
    """It circles over the cheeks, the mouth and the eyes."""
    patch = _patch()
    centre = SIDE / 2 + 0.7 * FACE_RADIUS * np.array([np.cos(phase + 1), np.sin(phase + 1)])
    left, top = np.rint(centre - len(patch) / 2).astype(int)
    bgra[top : top + len(patch), left : left + len(patch)] = patch


def lay_hand(bgra: Image, phase: float) -> None:
    """It waves from one cheek, over the mouth, to the other."""
    (hand, opacity), sway = _hand(), np.sin(phase)
    placing = cv2.getRotationMatrix2D((_HAND_SIDE / 2, _HAND_SIDE / 2), 20 * sway, 1.0)
    placing[:, 2] += (SIDE - _HAND_SIDE) / 2 + FACE_RADIUS * np.array([0.65 * sway, 0.75 - 0.3 * abs(sway)])
    hand, opacity = (cv2.warpAffine(each, placing, (SIDE, SIDE)) for each in (hand, opacity))
    bgra[:] = cv2.blendLinear(hand, bgra, opacity, 1 - opacity)


@cache
def _hand() -> tuple[np.ndarray, np.ndarray]:
    """BGRA and opacity. It wears a blue glove, so that nobody takes it for the speaker's."""
    outline = np.zeros((_HAND_SIDE + 50, _HAND_SIDE), np.uint8)
    for start, end, thickness in _BONES:
        cv2.line(outline, start, end, (255,), thickness)
    depth = cv2.GaussianBlur(cv2.distanceTransform(outline, cv2.DIST_L2, 5), (0, 0), 1.5)
    light = 0.45 + 0.55 * np.sqrt(np.minimum(depth / 14, 1)) + 0.12 * np.gradient(depth, axis=1)
    hand = np.minimum(light[..., None] * _GLOVE, 255).astype(np.uint8)
    hand[..., 3] = 255
    return hand, np.clip(depth - 0.5, 0, 1)


@cache
def _patch() -> NDArray[np.uint8]:
    """Dark marble: it has edges of its own, as a real occluder does."""
    side = round(_PATCH_SIDE * FACE_RADIUS)
    noise = np.random.default_rng(0).integers(0, 170, (9, 9), np.uint8)
    veins = cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.cvtColor(cv2.applyColorMap(veins, cv2.COLORMAP_OCEAN), cv2.COLOR_BGR2BGRA))
