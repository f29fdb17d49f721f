"""The first paper's argument, live: a face under a shadow or a patch, fitted on brightness and by the AOM."""

from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting import fitter_for
from aomtrack.landmarks import Points, as_complex, as_points, nme, radius
from aomtrack_gui.session.images import Image

if TYPE_CHECKING:
    from aomtrack.model.model import Model

FITTERS = ("aam", "project-out")
"""The paper's AAM-PO and AOM-PO, which differ only in their features."""
SIDE, FACE_RADIUS = 480, 96
"""Of the close-up, in its pixels."""
_SWEEP_SECONDS = 7.0
_SHADOW_LIGHT = 0.2
_PENUMBRA = 0.25
_PATCH_SIDE = 1.15
"""Both in face radii."""


class Cover(Enum):
    SHADOW = "Shadow"
    PATCH = "Patch"


class ShadowTrial(NamedTuple):
    bgra: Image
    """A close-up of the face, with the cover over it."""
    start: Points
    """The tracker's fit of the clean picture, from which both fitters start."""
    fits: tuple[Points, ...]
    """One for each of FITTERS."""

    @property
    def errors(self) -> list[float]:
        """In % of the eye span."""
        return [float(nme(fit, self.start)) for fit in self.fits]


def shadow_trial(bgra: Image, points: Points, cover: Cover, seconds: float, model: "Model") -> ShadowTrial:
    zoom = FACE_RADIUS / float(radius(points))
    shift = SIDE / 2 - zoom * points.mean(axis=0)
    placing, start = np.column_stack([zoom * np.eye(2), shift]), zoom * points + shift
    close_up = np.asarray(
        cv2.warpAffine(bgra, placing, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE), np.uint8
    )
    phase = 2 * np.pi * seconds / _SWEEP_SECONDS
    (_cast_shadow if cover == Cover.SHADOW else _lay_patch)(close_up, phase)
    fits = [fitter_for(name, model).fit(close_up, as_complex(start)).shape for name in FITTERS]
    return ShadowTrial(close_up, start, tuple(map(as_points, fits)))


def _cast_shadow(bgra: Image, phase: float) -> None:
    """Its edge is slanted, and sweeps from cheek to cheek."""
    coarse = np.linspace(-0.5, 0.5, SIDE // 8, dtype=np.float32) * SIDE / FACE_RADIUS
    across = coarse + 0.5 * coarse[:, None] - 0.7 * np.sin(phase)
    light = np.interp(across, (-_PENUMBRA / 2, _PENUMBRA / 2), (255 * _SHADOW_LIGHT, 255)).astype(np.uint8)
    shade = cv2.cvtColor(cv2.resize(light, (SIDE, SIDE)), cv2.COLOR_GRAY2BGRA)
    cv2.multiply(bgra, shade, bgra, scale=1 / 255)


def _lay_patch(bgra: Image, phase: float) -> None:
    """It circles over the cheeks, the mouth and the eyes."""
    patch = _patch()
    centre = SIDE / 2 + 0.7 * FACE_RADIUS * np.array([np.cos(phase + 1), np.sin(phase + 1)])
    left, top = np.rint(centre - len(patch) / 2).astype(int)
    bgra[top : top + len(patch), left : left + len(patch)] = patch


@cache
def _patch() -> NDArray[np.uint8]:
    """Dark marble: it has edges of its own, as a real occluder does."""
    side = round(_PATCH_SIDE * FACE_RADIUS)
    noise = np.random.default_rng(0).integers(0, 170, (9, 9), np.uint8)
    veins = cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.cvtColor(cv2.applyColorMap(veins, cv2.COLORMAP_OCEAN), cv2.COLOR_BGR2BGRA))
