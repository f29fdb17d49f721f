"""Drawing a 3D mesh, for the avatar and for training. Tracking needs none of it, so it compiles when used."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel

Floats = NDArray[np.float32]

_OVERLAP = 1e-4  # Of a triangle, so that rounding leaves no crack between two.


@inlined
def _inside(span: tuple[float, float], slope: float, offset: float) -> tuple[float, float]:
    """The part of a span in which slope·x + offset is not negative."""
    (left, right), offset = span, offset + _OVERLAP
    if slope == 0:
        return left, right if offset >= 0 else -np.inf
    return (max(left, -offset / slope), right) if slope > 0 else (left, min(right, -offset / slope))


@kernel
def _sum_normals(vertices: Floats, triangles: NDArray[np.int32], normals: Floats) -> None:
    """Add each triangle's outward normal, times twice its area, to its corners' `normals` (n, 3)."""
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            normal = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            normal -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            for corner in range(3):
                normals[triangles[index, corner], axis] += normal


@kernel
def draw_triangles(
    corners: Floats, triangles: NDArray[np.int32], depths: Floats, image: NDArray[np.uint8 | np.float32]
) -> None:
    """Interpolate values across the triangles that face the viewer, with a depth buffer.

    A row of `corners` is x and y in pixels, a depth, and values for the first channels of `image`.
    """
    height, width = depths.shape
    for index in range(len(triangles)):
        a, b, c = corners[triangles[index, 0]], corners[triangles[index, 1]], corners[triangles[index, 2]]
        ax, ay = a[0], a[1]
        bx, by, cx, cy = b[0] - ax, b[1] - ay, c[0] - ax, c[1] - ay
        area = bx * cy - by * cx
        if not area < -1e-3:
            continue
        # At (x, y) from corner a, the shares of b and c are u = ux·x + uy·y and v = vx·x + vy·y.
        ux, uy, vx, vy = cy / area, -cx / area, -by / area, bx / area
        for row in range(max(int(ay + min(by, cy, 0)), 0), min(int(ay + max(by, cy, 0)) + 1, height)):
            y = np.float32(row) - ay
            span = _inside(_inside((-ax, np.float32(width - 1) - ax), ux, uy * y), vx, vy * y)
            left, right = _inside(span, -ux - vx, np.float32(1) - (uy + vy) * y)
            if not left <= right:
                continue
            for column in range(max(math.ceil(left + ax), 0), min(int(right + ax) + 1, width)):
                x = np.float32(column) - ax
                u, v = ux * x + uy * y, vx * x + vy * y
                depth = a[2] + u * (b[2] - a[2]) + v * (c[2] - a[2])
                if depth < depths[row, column]:
                    depths[row, column] = depth
                    for k in range(3, len(a)):
                        image[row, column, k - 3] = a[k] + u * (b[k] - a[k]) + v * (c[k] - a[k])


def unit_normals(vertices: Floats, triangles: NDArray[np.int32]) -> Floats:
    """(n, 3) outward, at each vertex."""
    normals = np.zeros_like(vertices)
    _sum_normals(vertices, triangles, normals)
    normals /= np.sqrt(np.einsum("va,va->v", normals, normals))[:, None] + 1e-9
    return normals
