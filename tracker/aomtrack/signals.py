"""The vector that the blendshape model reads from a face's pixels, and what is worked out from it.

It holds the image's left eye, then its right eye as seen in a mirror, then the mouth, then the face's axis.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.blendshapes import INDICES, NAMES, opposite
from aomtrack.landmarks import Points
from aomtrack.pose import Camera

Signals = NDArray[np.float32]

EYE_SHAPES = (
    *NAMES[7:14],
    "browDownRight",
    "browOuterUpRight",
    "browInnerUp",
    "cheekSquintRight",
    "noseSneerRight",
)
"""Those of the eye on the image's left. After them come:"""
SHUT = len(EYE_SHAPES)
"""the logit that the eye is shut,"""
PUPIL = SHUT + 1
"""the pupil's x and y from midway between the eye's corners, in the face's axis,"""
GAZE = PUPIL + 2
"""and the x and y of the gaze's unit vector, for an upright face in the middle of the picture."""
EYE_SIZE = GAZE + 2
MOUTH_SHAPES = tuple(name for name in NAMES if name.startswith(("jaw", "mouth")) and name != "jawForward")
MOUTH = 2 * EYE_SIZE
"""The square roots of their weights. Most weights are small, and their roots are learned better."""
AXIS = MOUTH + len(MOUTH_SHAPES)
"""The face's x axis in the picture, one rms long."""
SIZE = AXIS + 2

UNKNOWN = np.full(SIZE, np.nan, np.float32)
EYE_CORNERS = ((36, 39), (42, 45))
LEAST_VISIBILITY = 0.5

# No turn of the head hides the middle of the lips, so more can be asked of it.
_MIDDLE_OF_LIPS, _LEAST_LIP_VISIBILITY = (51, 62, 66, 57), 0.65
_PARTS = (landmarks.LEFT_EYE, landmarks.RIGHT_EYE, _MIDDLE_OF_LIPS)
_PART_MEANS = np.array([np.isin(range(landmarks.POINT_COUNT), part) / len(part) for part in _PARTS], "f4")
_MOST_GAZE = 0.95  # The sine of its angle from the camera.
_MOST_SWAY = 2.0  # Of one eye over the other's logit.
_NO_VECTOR = (math.nan,) * 3


def _sources() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each blendshape its signal, or else SIZE, and the part of the face that it belongs to."""
    places = {name: (index, 0) for index, name in enumerate(EYE_SHAPES)}
    places |= {opposite(name): (EYE_SIZE + index, 1) for index, name in enumerate(EYE_SHAPES)}
    places |= {name: (MOUTH + index, 2) for index, name in enumerate(MOUTH_SHAPES)}
    signals, parts = np.array([places.get(name, (SIZE, 2)) for name in NAMES]).T
    return signals, parts


_SOURCES, _OWNERS = _sources()
_ALWAYS_ZERO = _SOURCES == SIZE
_ROOTS = slice(INDICES[MOUTH_SHAPES[0]], INDICES[MOUTH_SHAPES[-1]] + 1)
_CEILINGS = np.where(_ALWAYS_ZERO, 0.0, 1.0)
_INNER_BROW, _INNER_BROW_SIGNAL = INDICES["browInnerUp"], EYE_SHAPES.index("browInnerUp")

Seen = tuple[bool, bool, bool]
"""Whether the image's left eye, its right eye and the mouth are in view."""


class Gaze(NamedTuple):
    """Where the eyes look, in the camera's axes, as OpenFace gives it."""

    angles: tuple[float, float]
    """Radians towards the image's right, and down, of the eyes that have a vector; NaN if neither has."""
    vectors: NDArray[np.float64]
    """(2, 3) unit vectors, the image's left eye first, read-only. NaN for an eye that is shut or hidden."""


def parts_seen(visibility: NDArray[np.float32]) -> Seen:
    left, right, mouth = _PART_MEANS.dot(visibility).tolist()
    return left > LEAST_VISIBILITY, right > LEAST_VISIBILITY, mouth > _LEAST_LIP_VISIBILITY


def eyes_closed(signals: Signals, seen: Seen) -> tuple[bool, bool]:
    """Eyes mostly shut together, so each one's logit counts for the other, but not enough to hide a wink."""
    left, right = signals.item(SHUT) if seen[0] else 0, signals.item(EYE_SIZE + SHUT) if seen[1] else 0
    return (
        seen[0] and left + min(max(right, -_MOST_SWAY), _MOST_SWAY) > 0,
        seen[1] and right + min(max(left, -_MOST_SWAY), _MOST_SWAY) > 0,
    )


def weights(signals: Signals, seen: Seen, rest: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
    """(52,) blendshapes, each stretched so that it is zero at its `rest`."""
    found = signals.take(_SOURCES, mode="clip").astype(np.float64)
    found[_ROOTS] *= abs(found[_ROOTS])
    brows = [signals.item(eye * EYE_SIZE + _INNER_BROW_SIGNAL) for eye in (0, 1) if seen[eye]]
    if not all(seen):
        found[~np.array(seen)[_OWNERS]] = np.nan
    found[_INNER_BROW] = sum(brows) / len(brows) if brows else np.nan
    if rest is not None:
        found = (found - rest) / (1 - rest)
    return np.minimum(np.maximum(found, 0, out=found), _CEILINGS, out=found)


def pupils(signals: Signals, seen: Seen, points: Points) -> Points:
    axis = complex(signals.item(AXIS), signals.item(AXIS + 1))
    found = [
        _eye_centre(points, eye) + axis * _pair(signals, eye, PUPIL) if seen[eye] else math.nan * (1 + 1j)
        for eye in (0, 1)
    ]
    pixels = np.array([(pupil.real, pupil.imag) for pupil in found])
    pixels.flags.writeable = False
    return pixels


def gaze_offsets(signals: Signals) -> tuple[complex, complex]:
    """How far each eye looks from the camera, as x + iy of its unit vector, with the face upright."""
    return _pair(signals, 0, GAZE), _pair(signals, 1, GAZE)


def gaze(signals: Signals, seen: Seen, points: Points, camera: Camera, rest: tuple[complex, complex]) -> Gaze:
    """`rest` has the `gaze_offsets` at which this person looks into the lens."""
    axis, shut = complex(signals.item(AXIS), signals.item(AXIS + 1)), eyes_closed(signals, seen)
    vectors, (x, y, z) = [_NO_VECTOR, _NO_VECTOR], (0.0, 0.0, 0.0)
    eyes, offsets = (
        [eye for eye in (0, 1) if seen[eye] and not shut[eye] and abs(axis) > 0],
        gaze_offsets(signals),
    )
    # The eyes move together. A difference between them says more about their lids' shape than about the gaze.
    total = sum(offsets[eye] - rest[eye] for eye in eyes)
    for eye in eyes:
        place = (_eye_centre(points, eye) - complex(camera.centre_x, camera.centre_y)) / camera.focal
        vectors[eye] = vector = _gaze_vector(total / len(eyes) * axis / abs(axis), place)
        x, y, z = x + vector[0], y + vector[1], z + vector[2]
    array = np.array(vectors)
    array.flags.writeable = False
    return Gaze((math.atan2(x, -z), math.atan2(y, -z)) if z else (math.nan, math.nan), array)


def _gaze_vector(offset: complex, place: complex) -> tuple[float, float, float]:
    """Turn the gaze of an eye on the optical axis by the least rotation that takes that axis to `place`."""
    offset *= _MOST_GAZE / max(abs(offset), _MOST_GAZE)
    depth, cosine = -math.sqrt(1 - abs(offset) ** 2), 1 / math.hypot(1, abs(place))
    ray = place * cosine
    along = (offset * ray.conjugate()).real
    flat = offset + ray * (depth - along / (1 + cosine))
    return flat.real, flat.imag, cosine * depth - along


def _pair(signals: Signals, eye: int, at: int) -> complex:
    """Two signals of one eye as x + iy, with the right eye's mirroring undone."""
    at += eye * EYE_SIZE
    return complex(-signals.item(at) if eye else signals.item(at), signals.item(at + 1))


def _eye_centre(points: Points, eye: int) -> complex:
    first, second = EYE_CORNERS[eye]
    x, y = points.item(first, 0) + points.item(second, 0), points.item(first, 1) + points.item(second, 1)
    return complex(x / 2, y / 2)
