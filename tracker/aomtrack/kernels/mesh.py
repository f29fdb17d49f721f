"""Piecewise-affine maps between two placings of one triangle mesh."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel

Vertices = NDArray[np.complex128]


@inlined
def cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@inlined
def _mix(first: complex, share: float, second: complex, other_share: float) -> complex:
    """Numba would make the shares complex, and do twice the work."""
    return complex(
        first.real * share + second.real * other_share, first.imag * share + second.imag * other_share
    )


@inlined
def affine(
    source: Vertices, target: Vertices, triangles: NDArray[np.int32], triangle: int
) -> tuple[complex, complex, complex]:
    """(a, b, c) such that the point (x, y) of a source triangle is a + b·x + c·y in the target."""
    first, second = np.uintp(triangles[triangle, 0]), np.uintp(triangles[triangle, 1])
    third = np.uintp(triangles[triangle, 2])
    edge, other_edge = source[second] - source[first], source[third] - source[first]
    image, other_image = target[second] - target[first], target[third] - target[first]
    scale = 1 / cross(edge, other_edge)
    along_x = _mix(image, other_edge.imag * scale, other_image, -edge.imag * scale)
    along_y = _mix(other_image, edge.real * scale, image, -other_edge.real * scale)
    return target[first] - _mix(along_x, source[first].real, along_y, source[first].imag), along_x, along_y


@kernel
def rasterise(
    source: Vertices, target: Vertices, triangles: NDArray[np.int32], height: int, width: int
) -> tuple[NDArray[np.int16], NDArray[np.complex64]]:
    """For each pixel under the source mesh: its triangle (-1 for none), and where it lies in the target.

    Later triangles cover earlier ones. A triangle that has flipped faces away, and is left out.
    """
    owners, positions = np.full((height, width), -1, np.int16), np.zeros((height, width), np.complex64)
    for triangle in range(len(triangles)):
        corners = (
            source[triangles[triangle, 0]],
            source[triangles[triangle, 1]],
            source[triangles[triangle, 2]],
        )
        if not cross(corners[1] - corners[0], corners[2] - corners[0]) > 1e-9:
            continue
        offset, along_x, along_y = affine(source, target, triangles, triangle)
        top = min(corners[0].imag, corners[1].imag, corners[2].imag)
        bottom = max(corners[0].imag, corners[1].imag, corners[2].imag)
        for y in range(max(int(np.ceil(top)), 0), min(int(bottom) + 1, height)):
            left, right = float(width), -1.0
            for corner in range(3):
                start, end = corners[corner], corners[(corner + 1) % 3]
                if start.imag != end.imag and (start.imag - y) * (end.imag - y) <= 0:
                    x_crossed = start.real + (end.real - start.real) * (y - start.imag) / (
                        end.imag - start.imag
                    )
                    left, right = min(left, x_crossed), max(right, x_crossed)
            for x in range(max(int(np.ceil(left - 1e-6)), 0), min(int(np.floor(right + 1e-6)) + 1, width)):
                owners[y, x], positions[y, x] = triangle, offset + along_x * x + along_y * y
    return owners, positions
