"""Estimates of OpenFace's action units, from the blendshapes and the lips."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.blendshapes import NAMES
from aomtrack.calibration import MAX_REST

Array = NDArray[np.float64]

LIPS_PART, BLINK, LIP_SUCK = "AU25", "AU45", "AU28"
SHAPES = {
    "AU01": "browInnerUp",
    "AU02": "browOuterUp",
    "AU04": "browDown",
    "AU05": "eyeWide",
    "AU06": "cheekSquint",
    "AU07": "eyeSquint",
    "AU09": "noseSneer",
    "AU10": "mouthUpperUp",
    "AU12": "mouthSmile",
    "AU14": "mouthDimple",
    "AU15": "mouthFrown",
    "AU17": "mouthShrugLower",
    "AU20": "mouthStretch",
    "AU23": "mouthPress",
    LIPS_PART: None,
    "AU26": "jawOpen",
    LIP_SUCK: "mouthRoll",
    BLINK: "eyeBlink",
}
"""A unit is the mean of the blendshapes whose names start so."""
UNITS = tuple(SHAPES)
_GRADED = [place for place, unit in enumerate(UNITS) if unit != LIP_SUCK]
INTENSITIES = tuple(f"{UNITS[place]}_r" for place in _GRADED)
PRESENCES = tuple(f"{unit}_c" for unit in UNITS)
"""OpenFace's headers."""

MAX_INTENSITY = 5.0
PRESENT = 1.0
"""The intensity that FACS calls a trace."""
USUAL_QUANTILE = 0.25
"""Of a person's values: their usual face. The median would be a smile in someone who smiles half the time."""
_WIDEST_GAP = 25.0  # Millimetres between the lips at full intensity.
_MEMBERS = np.array(
    [[bool(start and name.startswith(start)) for start in SHAPES.values()] for name in NAMES], np.float64
)
"""(52, 18): 1 where a shape is part of a unit."""


def activations(blendshapes: ArrayLike, mouth_opening: ArrayLike) -> Array:
    """(..., 52) weights and (...) mm -> (..., 18) from 0 to 1. NaN where none of a unit's shapes is read."""
    weights = np.asarray(blendshapes, np.float64)
    is_read = ~np.isnan(weights)
    with np.errstate(invalid="ignore"):
        found = np.where(is_read, weights, 0).dot(_MEMBERS) / is_read.dot(_MEMBERS)
    found[..., UNITS.index(LIPS_PART)] = np.minimum(np.divide(mouth_opening, _WIDEST_GAP), 1)
    return found


def usual_face(found: Array) -> Array:
    """One person's (n, 18) activations -> (18,). It is 0 for a unit that was never read."""
    ordered, counts = np.sort(found, axis=0), np.isfinite(found).sum(axis=0)  # NaN goes last.
    if not len(ordered):
        return np.zeros(len(UNITS))
    usual = ordered[(USUAL_QUANTILE * counts).astype(int), np.arange(len(UNITS))]
    return np.nan_to_num(usual).clip(0, MAX_REST)


def intensities(found: Array, usual: Array | float = 0.0) -> Array:
    """From activations to OpenFace's scale of 0 to 5, on which the `usual` face is 0."""
    return np.maximum(found - usual, 0) * (MAX_INTENSITY / (1 - usual))


def as_columns(intensity: Array, eyes_closed: ArrayLike) -> tuple[Array, Array]:
    """(..., 18) and (..., 2) -> the values under INTENSITIES and PRESENCES. Lowered lids are no blink."""
    present = intensity.round(2) >= PRESENT
    present[..., UNITS.index(BLINK)] = np.any(eyes_closed, axis=-1)
    return intensity[..., _GRADED], np.where(np.isnan(intensity), np.nan, present)
