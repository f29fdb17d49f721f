"""Sampling a face into the reference frame through the piecewise-affine warp W(x; p)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared, view
from aomtrack.kernels.lanes import LANES, lane_numbers, load, splat, sqrt, store, total
from aomtrack.kernels.mesh import affine
from aomtrack.kernels.orientation import difference, soft_orientation
from aomtrack.kernels.products import aligned
from aomtrack.kernels.shapes import Modes, Shape, placement
from aomtrack.kernels.window import Window, level_for, sample
from aomtrack.landmarks import OUTLINE, POINT_COUNT
from aomtrack.model.reference import RING, VERTEX_COUNT, Grid


class Canvas(NamedTuple):
    """Working space for one fit on one grid. Each array has slack, since whole vectors are written."""

    vertices: NDArray[np.complex128]
    affines: NDArray[np.float32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    grey: NDArray[np.float32]
    features: NDArray[np.float32]


@view
def new_canvas(grid: Grid) -> Canvas:
    pixels = grid.height * grid.width + 3 * LANES
    return Canvas(
        np.empty(VERTEX_COUNT, np.complex128),
        np.empty((len(grid.triangles), 6), np.float32),
        aligned(np.zeros(pixels, np.float32)),
        aligned(np.zeros(pixels, np.float32)),
        aligned(np.zeros(pixels, np.float32)),
        aligned(np.empty(grid.channels * grid.size + LANES, np.float32)),
    )


@shared
def warp(window: Window, grid: Grid, shape: Shape, origin: complex, axis: complex, canvas: Canvas) -> None:
    """I(W(x; p)) into canvas.grey, which is meaningful under the mesh only, and NaN outside the picture."""
    level, vertices, affines = level_for(window, abs(axis) / grid.density), canvas.vertices, canvas.affines
    for vertex in range(VERTEX_COUNT):
        point = (
            shape[vertex]
            if vertex < POINT_COUNT
            else origin + RING * (shape[OUTLINE[vertex - POINT_COUNT]] - origin)
        )
        vertices[vertex] = (point - level.origin) * level.scale
    for triangle in range(len(affines)):
        for term, value in enumerate(affine(grid.vertices, vertices, grid.triangles, triangle)):
            affines[triangle, term], affines[triangle, 3 + term] = value.real, value.imag
    # Spans come in raster order, so each one overwrites what the last wrote past its end.
    for span in range(len(grid.spans)):
        triangle, left, row = grid.spans[span, 0], grid.spans[span, 1], grid.spans[span, 2]
        for column in range(left, left + grid.spans[span, 3], LANES):
            columns, at, down = lane_numbers() + column, row * grid.width + column, np.float32(row)
            store(
                canvas.x,
                at,
                columns * affines[triangle, 1] + (affines[triangle, 0] + affines[triangle, 2] * down),
            )
            store(
                canvas.y,
                at,
                columns * affines[triangle, 4] + (affines[triangle, 3] + affines[triangle, 5] * down),
            )
    for at in range(0, grid.height * grid.width, LANES):
        store(canvas.grey, at, sample(window.pixels, level, load(canvas.x, at), load(canvas.y, at)))


@inlined
def _orient(grid: Grid, canvas: Canvas) -> float:
    """Equation 5: canvas.grey's orientations, into canvas.features. Returns their squared length."""
    grey, across, down, features = canvas.grey, canvas.x, canvas.y, canvas.features
    filled = 0
    for run in range(len(grid.runs)):
        for done in range(0, grid.runs[run, 1], LANES):
            at = grid.runs[run, 0] + done
            store(across, filled + done, difference(load(grey, at + 1), load(grey, at - 1)))
            store(down, filled + done, difference(load(grey, at + grid.width), load(grey, at - grid.width)))
        filled += grid.runs[run, 1]
    store(across, filled, splat(0))
    store(down, filled, splat(0))

    magnitudes = energy = splat(0)
    for at in range(0, grid.size, LANES):
        magnitudes += sqrt(load(across, at) * load(across, at) + load(down, at) * load(down, at))
    typical = splat(total(magnitudes) / grid.pixel_count)
    for at in range(0, grid.size, LANES):
        cosine, sine = soft_orientation(load(across, at), load(down, at), typical)
        energy += cosine * cosine + sine * sine
        store(features, at, cosine)
        store(features, grid.size + at, sine)
    return total(energy)


@inlined
def _centre(grid: Grid, canvas: Canvas) -> float:
    """canvas.grey less its mean, into canvas.features. Returns the squared length."""
    features, filled, seen, summed = canvas.features, 0, 0, 0.0
    for run in range(len(grid.runs)):
        for at in range(grid.runs[run, 0], grid.runs[run, 0] + grid.runs[run, 1]):
            features[filled] = value = canvas.grey[at]
            filled += 1
            if value == value:
                seen, summed = seen + 1, summed + value
    mean, energy = summed / max(seen, 1), 0.0
    for at in range(grid.size):
        features[at] = features[at] - mean if at < filled and features[at] == features[at] else 0
        energy += features[at] ** 2
    return energy


@shared
def describe(grid: Grid, canvas: Canvas) -> None:
    """The unit feature vector z of canvas.grey, into canvas.features. Outside the picture it is zero."""
    energy = _orient(grid, canvas) if grid.channels == 2 else _centre(grid, canvas)
    scale, features = np.float32(1 / np.sqrt(energy + 1e-12)), canvas.features
    for at in range(0, len(features), LANES):
        store(features, at, load(features, at) * scale)


@kernel
def sample_face(
    window: Window, modes: Modes, grid: Grid, shape: Shape
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The shape-free face: grey levels (height, width) as `warp` leaves them, and z (channels·size,)."""
    canvas = new_canvas(grid)
    origin, axis = placement(modes, shape)
    warp(window, grid, shape, origin, axis, canvas)
    describe(grid, canvas)
    return canvas.grey[: grid.height * grid.width].reshape((grid.height, grid.width)), canvas.features
