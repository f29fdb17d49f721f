"""How a face looks, as one vector, and the score that two looks are one person's.

A look holds the face's quality, its traits, its upright shape and its signature, in that order. The mean of
several looks in one view is a look too.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared, view
from aomtrack.kernels.linearisation import Floats, Subspace, dot, reconstruct
from aomtrack.kernels.memory import on_stack
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.products import multiply
from aomtrack.kernels.shapes import Shape, extent, inverse
from aomtrack.landmarks import CHIN, LEFT_BROW, MIRROR, NOSE_BRIDGE, NOSE_TIP, POINT_COUNT
from aomtrack.model.head import STEADY_POINTS
from aomtrack.model.same_person import Dense, SamePersonModel

Planes = tuple[NDArray[np.uint8], NDArray[np.uint8], bool]
"""A `Chroma`, whose planes are empty for a frame that has none."""
PLANES = types.Tuple([*[types.Array(types.uint8, 2, "A", readonly=True)] * 2, types.boolean])

# Patches of colour on the image's left. Each is a share of the way between two landmarks, and then moved up
# by a share of the face's height, and back by a share of the way from the brow to the ear.
_PATCHES = {
    "forehead": (20, 20, 0, 0.14, 0.12),
    "cheek": (2, 31, 0.6, 0, 0),
    "brow": (19, 18, 0.4, 0, 0),
    "lid": (18, 37, 0.55, 0, 0.05),
    "eye": (37, 41, 0.5, 0, 0),
    "lower lip": (58, 59, 0.3, 0.015, 0),
    "chin": (58, 6, 0.55, 0, 0),
    "under the nose": (49, 31, 0.5, 0, 0),
    "hairline": (19, 19, 0, 0.45, 0.4),
    "crown": (20, 20, 0, 0.62, 0.6),
    "temple": (0, 0, 0, 0.36, -0.1),
}
_ENDS = np.array([patch[:2] for patch in _PATCHES.values()], np.int64)
_SHARES = np.array([patch[2:] for patch in _PATCHES.values()])
_SIDES = np.array([np.arange(POINT_COUNT), MIRROR])
_PATCH_STEP = 0.06  # In rms, between a patch's 3 by 3 samples.
_BLACK = 4.0  # Grey levels added before the log, so that noise does not rule a dark patch.
_HEIGHTS = np.array([NOSE_TIP, 33, 51, 57, 21])  # The nose's tip and base, the lips and the brow.
_EAR, _CHEEK, _TOP, _BROW = 0, 2, NOSE_BRIDGE[0], LEFT_BROW[0]
_EVERY_POINT = np.arange(POINT_COUNT)
_BANDS = 4  # From the brows to the chin. A hand or a grimace spoils some, and a stranger all.
_CLEAREST, _SHARPEST = 20.0, 50.0  # A logit, and pixels per rms, past which a face is no easier to know.
_TINY = 1e-6

COLOURS = 3 * len(_PATCHES)
TRAIT_COUNT = COLOURS + len(_HEIGHTS)
"""The log blue, green and red of each patch, and then heights on the face. No turn changes these much."""
_CORRELATION, _IN_VIEW, _LOGIT, _SIZE, _BRIGHTNESS, _SATURATION, TRAITS = range(7)
"""The places of a look's qualities, and where its traits start."""
SHAPE = TRAITS + TRAIT_COUNT
SIGNATURE = SHAPE + 2 * POINT_COUNT

COMPARISON = (
    *["likeness"] * (_BANDS + 2),
    "turn",
    "deformation",
    "traits",
    "relit traits",
    *["loss"] * _SIZE,
)
"""What is measured between two looks. The likenesses are each band's, the best band's and the whole's.

The losses are of the first qualities.
"""
REFERENCES = 3
"""A face is compared with a person's last look, with a recent one, and with their usual one."""
EVIDENCE = (*COMPARISON * REFERENCES, *["quality"] * TRAITS, "steadiness", "distance", "gap")
"""What is weighed. The steadiness is the length of the usual signature."""
_COMPARED, _EVIDENCE = len(COMPARISON), len(EVIDENCE)
_LONGEST_GAP = 3.0  # Seconds. Anything can happen in so long.


@inlined
def _pixel(plane: NDArray[np.uint8], x: float, y: float) -> float:
    return plane[min(max(int(y), 0), plane.shape[0] - 1), min(max(int(x), 0), plane.shape[1] - 1)]


@shared
def _patch_mean(plane: NDArray[np.uint8], frame: NDArray[np.uint8], centre: complex, step: float) -> float:
    """Of 3 by 3 samples round a place in `frame`, from a plane that covers it at any resolution."""
    wide, high, total = plane.shape[1] / frame.shape[1], plane.shape[0] / frame.shape[0], 0.0
    for down in range(-1, 2):
        for across in range(-1, 2):
            x, y = centre.real + across * step + 0.5, centre.imag + down * step + 0.5
            total += _pixel(plane, x * wide, y * high)
    return total / 9


@inlined
def _patch_colour(
    frame: NDArray[np.uint8], chroma: Planes, centre: complex, step: float
) -> tuple[float, float, float]:
    """A patch's blue, green and red. ITU-R BT.601 serves every video, since only differences count."""
    first, (blues, reds, is_full_range) = _patch_mean(frame[:, :, 0], frame, centre, step), chroma
    if frame.shape[2] > 1:
        return (
            first,
            _patch_mean(frame[:, :, 1], frame, centre, step),
            _patch_mean(frame[:, :, 2], frame, centre, step),
        )
    if not blues.size:
        return first, first, first
    black, gain = (0.0, 1.0) if is_full_range else (16.0, 255 / 219)
    grey = gain * (first - black)
    blue, red = (
        gain * (_patch_mean(blues, frame, centre, step) - 128),
        gain * (_patch_mean(reds, frame, centre, step) - 128),
    )
    return grey + 1.772 * blue, grey - 0.344 * blue - 0.714 * red, grey + 1.402 * red


@inlined
def _fill_colours(frame: NDArray[np.uint8], chroma: Planes, shape: Shape, step: float, out: Floats) -> None:
    """Each patch's log colour, into zeros. Of the face's two sides, the wider one counts for more."""
    up, nose = shape[_TOP] - shape[CHIN] + _TINY, shape[NOSE_TIP]
    widths = abs(nose - shape[_CHEEK]) ** 2 + _TINY, abs(nose - shape[MIRROR[_CHEEK]]) ** 2 + _TINY
    for side in range(2):
        points, weight = _SIDES[side], widths[side] / (widths[0] + widths[1])
        back = 1j * up * ((shape[points[_EAR]] - shape[points[_BROW]]) * inverse(up)).imag
        for patch in range(len(_ENDS)):
            start, end = shape[points[_ENDS[patch, 0]]], shape[points[_ENDS[patch, 1]]]
            place = (
                start + _SHARES[patch, 0] * (end - start) + _SHARES[patch, 1] * up + _SHARES[patch, 2] * back
            )
            colour = _patch_colour(frame, chroma, place, step)
            for channel in range(3):
                out[3 * patch + channel] += weight * max(colour[channel], 0.0)
    for at in range(COLOURS):
        out[at] = np.log(out[at] + _BLACK)


@view
def _fill_signature(subspaces: tuple[Subspace, Subspace], features: Floats, out: Floats) -> float:
    """Returns ‖Φ_Zᵀz‖."""
    explained, square = np.empty(len(out), np.float32), 0.0
    for at in range(len(out)):
        out[at] = features[at]
    for subspace in subspaces:
        coefficients = np.empty(len(subspace.codes), np.float32)
        multiply(subspace.codes, subspace.scales, features, coefficients)
        square += float(dot(coefficients, coefficients))
        for at in range(len(coefficients)):
            coefficients[at] *= subspace.scales[at]
        reconstruct(subspace, coefficients, explained)
        for at in range(len(out)):
            out[at] -= explained[at]
    scale = np.float32(1 / np.sqrt(max(1 - square, _TINY)))
    for at in range(len(out)):
        out[at] *= scale
    return np.sqrt(square)


@kernel
def look_of(
    frame: NDArray[np.uint8],
    chroma: Planes,
    shape: Shape,
    visibility: Floats,
    logit: float,
    subspaces: Pinned[tuple[Subspace, Subspace]],
    number: int,
    features: Floats,
) -> Floats:
    """The look of a fit whose z is `features`, in the view with this `number`. Its Φ_Z comes in two parts.

    Its signature is z - Φ_Z Φ_Zᵀz at unit length: what the generic appearance model leaves unexplained.
    """
    look, (_, _, _, _, centre, radius) = np.empty(SIGNATURE + len(features), np.float32), extent(shape)
    for at in range(SHAPE):
        look[at] = 0
    look[_CORRELATION] = _fill_signature(subspaces[number], features, look[SIGNATURE:])
    look[_LOGIT] = min(logit, _CLEAREST)
    look[_SIZE] = np.log(min(radius + _TINY, _SHARPEST))
    for point in range(_BROW, POINT_COUNT):
        look[_IN_VIEW] += visibility[point] / (POINT_COUNT - _BROW)

    _fill_colours(frame, chroma, shape, _PATCH_STEP * radius, look[TRAITS:])
    for first in range(TRAITS, TRAITS + COLOURS, 3):
        look[_BRIGHTNESS] += look[first + 1] / len(_ENDS)
        look[_SATURATION] += abs(look[first + 2] - look[first]) / len(_ENDS)

    to_upright = 1j * inverse(shape[CHIN] - shape[_TOP] + _TINY)
    for at in range(len(_HEIGHTS)):
        look[TRAITS + COLOURS + at] = ((shape[_HEIGHTS[at]] - shape[_TOP]) * to_upright).imag
    for point in range(POINT_COUNT):
        upright = (shape[point] - centre) * to_upright
        look[SHAPE + 2 * point], look[SHAPE + 2 * point + 1] = upright.real, upright.imag
    return look


@shared
def _procrustes(first: Floats, second: Floats, points: NDArray[np.int64]) -> float:
    """The distance between two looks' shapes at these points, whatever their places, sizes and rolls."""
    mean, other_mean, product, square, other_square = 0j, 0j, 0j, _TINY, _TINY
    for point in points:
        one = complex(first[SHAPE + 2 * point], first[SHAPE + 2 * point + 1])
        other = complex(second[SHAPE + 2 * point], -second[SHAPE + 2 * point + 1])
        mean, other_mean, product = mean + one, other_mean + other, product + one * other
        square, other_square = (
            square + one.real**2 + one.imag**2,
            other_square + other.real**2 + other.imag**2,
        )
    share = 1 / len(points)
    spreads = (square - share * abs(mean) ** 2) * (other_square - share * abs(other_mean) ** 2)
    return np.sqrt(max(1 - abs(product - share * mean * other_mean) ** 2 / spreads, 0))


@shared
def _compare(whitening: NDArray[np.float32], look: Floats, known: Floats, out: Floats) -> float:
    """Fill `out` as COMPARISON says. Returns the length of the `known` signature: under 1 for a mean."""
    size, best, product, square = (len(look) - SIGNATURE) // 2, -1.0, 0.0, 0.0
    for band in range(_BANDS):
        both, own, other = 0.0, _TINY, _TINY
        for first in range(SIGNATURE, len(look), size):  # The cosines, and then the sines.
            start, end = first + band * size // _BANDS, first + (band + 1) * size // _BANDS
            one, two = look[start:end], known[start:end]
            both += float(dot(one, two))
            own, other = own + float(dot(one, one)), other + float(dot(two, two))
        out[band] = both / np.sqrt(own * other)
        best, product, square = max(best, out[band]), product + both, square + other
    out[_BANDS], out[_BANDS + 1] = best, product / np.sqrt(square)
    out[_BANDS + 2] = _procrustes(look, known, STEADY_POINTS)
    out[_BANDS + 3] = _procrustes(look, known, _EVERY_POINT)
    change = on_stack(TRAIT_COUNT, np.float32)
    for at in range(TRAIT_COUNT):
        change[at] = look[TRAITS + at] - known[TRAITS + at]
    for light in range(2):
        distance = 0.0
        for row in range(TRAIT_COUNT):
            distance += float(dot(whitening[light, row], change)) ** 2
        out[_BANDS + 4 + light] = np.log(1 + distance / TRAIT_COUNT)
    for quality in range(_SIZE):
        out[_BANDS + 6 + quality] = known[quality] - look[quality]
    return np.sqrt(square)


@view
def _apply(layer: Dense, inputs: Floats, least: float) -> Floats:
    outputs = np.empty(len(layer.biases), np.float32)
    for unit in range(len(outputs)):
        outputs[unit] = max(dot(layer.weights[unit], inputs) + layer.biases[unit], least)
    return outputs


@kernel
def weigh(
    pinned: Pinned[SamePersonModel],
    looks: tuple[Floats, ...],
    known: tuple[Floats, ...],
    distance: float,
    seconds: float,
) -> tuple[float, Floats]:
    """The log odds that a face is a known person's, and the EVIDENCE for them.

    `known` has that person's REFERENCES, and `looks` has the face's look in the view of each. The person was
    last seen `seconds` ago, and was expected `distance` rms from this face.
    """
    model, evidence = pinned[0], np.empty(_EVIDENCE, np.float32)
    for at in range(REFERENCES):
        evidence[-3] = _compare(model.whitening, looks[at], known[at], evidence[at * _COMPARED :])
    for at in range(TRAITS):
        evidence[REFERENCES * _COMPARED + at] = looks[0][at]
    evidence[-2], evidence[-1] = np.log(1 + distance), np.sqrt(min(seconds / _LONGEST_GAP, 1))
    return _apply(model.last, _apply(model.second, _apply(model.first, evidence, 0.0), 0.0), -np.inf)[
        0
    ], evidence
