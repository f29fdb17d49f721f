"""The iBUG 68-point scheme, and the measures defined on it. "Left" is always the image's left."""

import cmath

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
"""(..., 68, 2) x and y in pixels; (0, 0) is the first pixel's centre."""

POINT_COUNT = 68

JAW = range(0, 17)
LEFT_BROW = range(17, 22)
RIGHT_BROW = range(22, 27)
NOSE_BRIDGE = range(27, 31)
NOSE_BASE = range(31, 36)
LEFT_EYE = range(36, 42)
RIGHT_EYE = range(42, 48)
OUTER_LIPS = range(48, 60)
INNER_LIPS = range(60, 68)

PART_BOUNDS = (
    *(part[0] for part in (JAW, LEFT_BROW, NOSE_BRIDGE, LEFT_EYE, RIGHT_EYE, OUTER_LIPS)),
    POINT_COUNT,
)
"""Between the runs of points that move as one: the jaw, the brows, the nose, each eye and the mouth."""

OPEN_CONTOURS = (JAW, LEFT_BROW, RIGHT_BROW, NOSE_BRIDGE, NOSE_BASE)
CLOSED_CONTOURS = (LEFT_EYE, RIGHT_EYE, OUTER_LIPS, INNER_LIPS)
OUTLINE = np.array([*JAW, *RIGHT_BROW[::-1], *LEFT_BROW[::-1]])
"""The points around the face, in order."""

CHIN, NOSE_TIP = 8, 30
UPPER_INNER_LIP, LOWER_INNER_LIP = [61, 62, 63], [67, 66, 65]  # In facing pairs.
UPPER_LIP, LOWER_LIP = 62, 66  # The middle of each inner edge.
LEFT_EYE_CORNER = 36
RIGHT_EYE_CORNER = 45
LEAST_EYE_SPAN = 1.5
"""In rms. A profile has next to no eye span, so steps are measured against at least this."""

# fmt: off
MIRROR = np.array([
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, 35, 34, 33, 32, 31,
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    54, 53, 52, 51, 50, 49, 48, 59, 58, 57, 56, 55, 64, 63, 62, 61, 60, 67, 66, 65,
])
"""The number that each point takes in a mirror image."""
# fmt: on

# How far each point follows a dropping jaw.
JAW_DROP = np.zeros(POINT_COUNT)
JAW_DROP[:9] = JAW_DROP[16:7:-1] = [0, 0.05, 0.15, 0.3, 0.47, 0.63, 0.77, 0.85, 0.88]
JAW_DROP[48:60] = 0.4, 0.07, -0.03, -0.03, -0.03, 0.07, 0.4, 0.83, 0.98, 1, 0.98, 0.83
JAW_DROP[60:] = 0.4, 0, 0, 0, 0.4, 0.98, 1, 0.98


def eye_span(points: Points) -> NDArray[np.float64]:
    """The distance between the outer eye corners: (..., 68, 2) -> (...)."""
    return np.linalg.norm(points[..., RIGHT_EYE_CORNER, :] - points[..., LEFT_EYE_CORNER, :], axis=-1)


def nme(points: Points, truth: Points) -> NDArray[np.float64]:
    """The mean point error in % of the truth's eye span: (..., 68, 2) -> (...)."""
    return 100 * np.linalg.norm(points - truth, axis=-1).mean(axis=-1) / eye_span(truth)


def jitter(track: Points) -> float:
    """The median over frames of the mean second difference, in % of the eye span. NaN frames are skipped."""
    second_difference = np.linalg.norm(np.diff(track, n=2, axis=0), axis=-1).mean(axis=-1)
    return float(np.nanmedian(100 * second_difference / eye_span(track[1:-1])))


def radius(points: Points) -> NDArray[np.float64]:
    """The root-mean-square radius, "rms": the unit of face size. A face is about 2.9 rms across."""
    return np.sqrt(points.var(axis=-2).sum(axis=-1))


def mirrored(points: Points, width: int) -> Points:
    """The points of the same face in an image `width` wide that is flipped left to right."""
    return points[..., MIRROR, :] * (-1, 1) + (width - 1, 0)


def roll_of(shape: NDArray[np.complex128]) -> complex:
    """The unit complex number that turns an upright face to this one."""
    return cmath.rect(1, cmath.phase(-1j * (shape.item(CHIN) - shape.item(NOSE_BRIDGE[0]))))


def as_complex(points: Points) -> NDArray[np.complex128]:
    """(..., 2) points as x + iy, with no copy where none is needed."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def as_points(shapes: NDArray[np.complex128]) -> Points:
    """The inverse of `as_complex`."""
    return np.ascontiguousarray(shapes, np.complex128)[..., None].view(np.float64)


def mirrored_shape(shape: NDArray[np.complex128], width: int) -> NDArray[np.complex128]:
    """`mirrored` for complex points."""
    return as_complex(mirrored(as_points(shape), width))
