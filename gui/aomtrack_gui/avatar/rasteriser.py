"""The avatar's kernels. Only the window needs them, so they are compiled when its view is first opened."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel

Floats = NDArray[np.float32]
Plane = tuple[float, float, float]

_OVERLAP = 1e-4  # Of a triangle, so that rounding leaves no crack between two.


@inlined
def _plane(
    corners: Floats, a: int, b: int, c: int, k: int, ux: float, uy: float, vx: float, vy: float
) -> Plane:
    """Column k's value at corner a, and its slopes in x and y."""
    to_b, to_c = corners[b, k] - corners[a, k], corners[c, k] - corners[a, k]
    return corners[a, k], ux * to_b + vx * to_c, uy * to_b + vy * to_c


@inlined
def _at(plane: Plane, x: float, y: float) -> float:
    return plane[0] + plane[1] * x + plane[2] * y


@inlined
def _inside(span: tuple[float, float], slope: float, offset: float) -> tuple[float, float]:
    """The part of a span in which slope·x + offset is not negative."""
    (left, right), offset = span, offset + _OVERLAP
    if slope == 0:
        return left, right if offset >= 0 else -np.inf
    return (max(left, -offset / slope), right) if slope > 0 else (left, min(right, -offset / slope))


@kernel
def sum_normals(vertices: Floats, triangles: NDArray[np.int32], normals: Floats) -> None:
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
def rasterise(
    corners: Floats, triangles: NDArray[np.int32], depths: Floats, image: NDArray[np.uint32]
) -> None:
    """Gouraud shading with a depth buffer, of the triangles that face the viewer.

    A row of `corners` is x and y in pixels, a depth, and blue, green and red from 1 to 254. `image` is BGRA.
    """
    height, width = image.shape
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay = corners[a, 0], corners[a, 1]
        bx, by, cx, cy = corners[b, 0] - ax, corners[b, 1] - ay, corners[c, 0] - ax, corners[c, 1] - ay
        area = bx * cy - by * cx
        if not area < -1e-3:
            continue
        # At (x, y) from corner a, the shares of b and c are u = ux·x + uy·y and v = vx·x + vy·y.
        ux, uy, vx, vy = cy / area, -cx / area, -by / area, bx / area
        depth, blue = _plane(corners, a, b, c, 2, ux, uy, vx, vy), _plane(corners, a, b, c, 3, ux, uy, vx, vy)
        green, red = _plane(corners, a, b, c, 4, ux, uy, vx, vy), _plane(corners, a, b, c, 5, ux, uy, vx, vy)
        for row in range(max(int(ay + min(by, cy, 0)), 0), min(int(ay + max(by, cy, 0)) + 1, height)):
            y = np.float32(row) - ay
            span = _inside(_inside((-ax, np.float32(width - 1) - ax), ux, uy * y), vx, vy * y)
            left, right = _inside(span, -ux - vx, np.float32(1) - (uy + vy) * y)
            if not left <= right:
                continue
            for column in range(max(math.ceil(left + ax), 0), min(int(right + ax) + 1, width)):
                x = np.float32(column) - ax
                z = _at(depth, x, y)
                if z < depths[row, column]:
                    colour = int(_at(red, x, y)) << 16 | int(_at(green, x, y)) << 8 | int(_at(blue, x, y))
                    depths[row, column], image[row, column] = z, 255 << 24 | colour
