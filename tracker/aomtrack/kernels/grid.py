"""Sampling a face into the reference frame through the piecewise-affine warp W(x; p)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared, view
from aomtrack.kernels.lanes import LANES, lane_numbers, splat, sqrt, total
from aomtrack.kernels.memory import load, load_wide, on_stack, store
from aomtrack.kernels.mesh import affine
from aomtrack.kernels.orientation import difference, soft_orientation
from aomtrack.kernels.products import aligned
from aomtrack.kernels.pyramid import CropPyramid, level_for, sample
from aomtrack.kernels.shapes import Shape, ShapeBasis, placement
from aomtrack.landmarks import OUTLINE, POINT_COUNT
from aomtrack.model.reference import RING, SPAN, VERTEX_COUNT, Grid


class Workspace(NamedTuple):
    """Working space for one fit on one grid. Each array has slack, since whole vectors are written."""

    vertices: NDArray[np.complex128]
    affines: NDArray[np.float32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    grey: NDArray[np.float32]
    features: NDArray[np.float32]


@view
def new_workspace(grid: Grid) -> Workspace:
    pixels = grid.height * grid.width + 3 * LANES
    return Workspace(
        np.empty(VERTEX_COUNT, np.complex128),
        np.empty((len(grid.triangles), 6), np.float32),
        aligned(np.zeros(pixels, np.float32)),
        aligned(np.zeros(pixels, np.float32)),
        aligned(np.empty(pixels, np.float32)),
        aligned(np.empty(grid.channels * grid.size + LANES, np.float32)),
    )


@shared
def warp(
    crop: CropPyramid, grid: Grid, shape: Shape, origin: complex, axis: complex, workspace: Workspace
) -> None:
    """I(W(x; p)) into workspace.grey: meaningful under the mesh only, and NaN outside the picture."""
    level, vertices, affines = (
        level_for(crop, abs(axis) / grid.resolution),
        workspace.vertices,
        workspace.affines,
    )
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
    lanes = on_stack(LANES, np.float32)
    store(lanes, 0, lane_numbers())
    # Spans come in raster order, so each one overwrites what the last wrote past its end.
    for span in range(len(grid.spans)):
        terms, left, row = affines[np.uintp(grid.spans[span, 0])], grid.spans[span, 1], grid.spans[span, 2]
        columns, at, down = load_wide(lanes, 0, SPAN) + left, row * grid.width + left, np.float32(row)
        store(workspace.x, at, columns * terms[1] + (terms[0] + terms[2] * down))
        store(workspace.y, at, columns * terms[4] + (terms[3] + terms[5] * down))
    sample(crop.pixels, level, workspace.x, workspace.y, grid.height * grid.width, workspace.grey)


@inlined
def _orient(grid: Grid, workspace: Workspace) -> float:
    """Equation 5: workspace.grey's orientations, into workspace.features. Returns their squared length."""
    grey, across, down, features = workspace.grey, workspace.x, workspace.y, workspace.features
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
def _centre(grid: Grid, workspace: Workspace) -> float:
    """workspace.grey less its mean, into workspace.features. Returns the squared length."""
    features, filled, seen, summed = workspace.features, 0, 0, 0.0
    for run in range(len(grid.runs)):
        for at in range(grid.runs[run, 0], grid.runs[run, 0] + grid.runs[run, 1]):
            features[filled] = value = workspace.grey[at]
            filled += 1
            if value == value:
                seen, summed = seen + 1, summed + value
    mean, energy = summed / max(seen, 1), 0.0
    for at in range(grid.size):
        features[at] = features[at] - mean if at < filled and features[at] == features[at] else 0
        energy += features[at] ** 2
    return energy


@shared
def describe(grid: Grid, workspace: Workspace) -> None:
    """The unit feature vector z of workspace.grey, into workspace.features; zero outside the picture."""
    energy = _orient(grid, workspace) if grid.channels == 2 else _centre(grid, workspace)
    scale, features = np.float32(1 / np.sqrt(energy + 1e-12)), workspace.features
    for at in range(0, len(features), LANES):
        store(features, at, load(features, at) * scale)


@kernel
def sample_face(
    crop: CropPyramid, modes: ShapeBasis, grid: Grid, shape: Shape
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The shape-free face: grey levels (height, width) as `warp` leaves them, and z (channels·size,)."""
    workspace = new_workspace(grid)
    origin, axis = placement(modes, shape)
    warp(crop, grid, shape, origin, axis, workspace)
    describe(grid, workspace)
    return workspace.grey[: grid.height * grid.width].reshape((grid.height, grid.width)), workspace.features
