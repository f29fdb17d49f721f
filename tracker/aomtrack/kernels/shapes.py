"""The linear shape model. Points are complex numbers here, so that a similarity is z ↦ origin + axis·z."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.lanes import total
from aomtrack.kernels.memory import load_wide, on_stack, store
from aomtrack.landmarks import POINT_COUNT

Shape = NDArray[np.complex128]
"""(68,) points."""

ShapeBasis = NDArray[np.float32]
"""(1 + modes, 136): the mean shape and then the orthonormal modes, with x and y interleaved."""

_COORDINATES = 2 * POINT_COUNT
_HYSTERESIS = 0.7  # Or a face between two views would flicker from one to the other.


@inlined
def mean_point(modes: ShapeBasis, point: int) -> complex:
    return complex(modes[0, 2 * point], modes[0, 2 * point + 1])


@shared
def placement(modes: ShapeBasis, shape: Shape) -> tuple[complex, complex]:
    """The (origin, axis) that take the mean shape to `shape`, as `ShapeModel.placement` gives them."""
    origin, axis, unit = 0j, 0j, 0.0
    for point in range(POINT_COUNT):
        gauge = complex(modes[1, 2 * point], -modes[1, 2 * point + 1])
        origin += shape[point]
        axis += shape[point] * gauge
        unit += (mean_point(modes, point) * gauge).real
    return origin * (1 / POINT_COUNT), axis * (1 / unit)


@inlined
def inverse(axis: complex) -> complex:
    """1 / axis, without the exception that complex division raises for a collapsed shape."""
    return axis.conjugate() * (1 / (axis.real**2 + axis.imag**2))


@shared
def to_parameters(
    modes: ShapeBasis, shape: Shape, origin: complex, axis: complex, out: NDArray[np.float32]
) -> None:
    """The first len(out) parameters of `shape` as seen from a placement."""
    back, flat = inverse(axis), on_stack(_COORDINATES, np.float32)
    for point in range(POINT_COUNT):
        upright = (shape[point] - origin) * back
        flat[2 * point], flat[2 * point + 1] = upright.real, upright.imag
    offsets = load_wide(flat, 0, _COORDINATES) - load_wide(modes, 0, _COORDINATES)
    for mode in range(len(out)):
        out[mode] = total(load_wide(modes, (mode + 1) * _COORDINATES, _COORDINATES) * offsets)


@shared
def to_shape(
    modes: ShapeBasis, parameters: NDArray[np.float32], origin: complex, axis: complex, out: Shape
) -> None:
    """The shape with these leading parameters, at a placement."""
    upright, flat = load_wide(modes, 0, _COORDINATES), on_stack(_COORDINATES, np.float32)
    for mode in range(len(parameters)):
        upright += load_wide(modes, (mode + 1) * _COORDINATES, _COORDINATES) * parameters[mode]
    store(flat, 0, upright)
    for point in range(POINT_COUNT):
        out[point] = origin + axis * complex(flat[2 * point], flat[2 * point + 1])


@kernel
def simplify(modes: ShapeBasis, shape: Shape, count: int) -> Shape:
    """`shape` cut to its first `count` parameters."""
    parameters, simple = (
        np.empty(min(count, len(modes) - 1), np.float32),
        np.empty(POINT_COUNT, np.complex128),
    )
    origin, axis = placement(modes, shape)
    to_parameters(modes, shape, origin, axis, parameters)
    to_shape(modes, parameters, origin, axis, simple)
    return simple


@kernel
def extent(shape: Shape) -> tuple[float, float, float, float, complex, float]:
    """A shape's left, top, right and bottom, its centroid, and its radius: finite if the shape is."""
    left = right = shape[0].real
    top = bottom = shape[0].imag
    centre, spread = 0j, 0.0
    for point in shape:
        left, right = min(left, point.real), max(right, point.real)
        top, bottom = min(top, point.imag), max(bottom, point.imag)
        centre += point * (1 / len(shape))
    for point in shape:
        spread += (point - centre).real ** 2 + (point - centre).imag ** 2
    return left, top, right, bottom, centre, np.sqrt(spread / len(shape))


@kernel
def nearest_view(means: NDArray[np.complex128], shape: Shape, last: int) -> int:
    """Which of the (views, 68) mean shapes is nearest by Procrustes distance. The `last` is favoured."""
    _, _, _, _, _, radius = extent(shape)
    nearest, least = 0, np.inf
    for view in range(len(means)):
        product = 0j
        for point in range(POINT_COUNT):
            product += shape[point] * means[view, point].conjugate()
        distance = (1 - (abs(product) / POINT_COUNT / radius) ** 2) * (_HYSTERESIS if view == last else 1)
        if distance < least:
            nearest, least = view, distance
    return nearest
