"""The iteration of every analytic fitter: the first paper's equations 12 and 13, with Gaussian priors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.grid import Workspace, describe, new_workspace, warp
from aomtrack.kernels.linearisation import (
    Adaptation,
    Floats,
    Subspace,
    dot,
    linearise,
    new_linearisation,
)
from aomtrack.kernels.memory import on_stack
from aomtrack.kernels.mesh import cross
from aomtrack.kernels.products import multiply
from aomtrack.kernels.pyramid import CropPyramid, level_for
from aomtrack.kernels.shapes import Shape, ShapeBasis, mean_point, placement, to_parameters, to_shape
from aomtrack.landmarks import LEAST_EYE_SPAN, LEFT_EYE_CORNER, POINT_COUNT, RIGHT_EYE_CORNER
from aomtrack.model.reference import Grid

_WEAKEST_MATCH = 0.4  # A floor under equation 13's denominator, or the worst matches would step furthest.
_BACK_OFF = 0.7  # The gain shrinks by this whenever a step turns back on the last.


class ProjectOutTerms(NamedTuple):
    """All that a project-out iteration needs and that does not depend on the frame."""

    codes: NDArray[np.int8]
    """(n + 1, channels·size): JᵀP above tᵀ."""
    scales: Floats
    along_template: Floats
    """(n,) Jᵀt."""
    inverse: Floats
    """(n, n): (JᵀPJ + precision + anchor·E)⁻¹."""
    precision: Floats
    """(n, n), of the prior on the shape parameters."""
    centre: Floats
    """(n,), of that prior."""
    anchor: float
    """The precision of a second prior, centred on the start."""
    gain: float
    """The first step is this many times Gauss-Newton's."""
    compositional: bool
    """Whether -Δp is composed with the warp, as in the paper, and not added to p."""
    tolerance: float
    """The mean move, in % of the eye span, under which the fit has converged."""


class Solver(NamedTuple):
    """One appearance model, ready to be fitted."""

    basis: ShapeBasis
    grid: Grid
    subspace: Subspace
    terms: ProjectOutTerms


@shared
def _apply(matrix: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = dot(matrix[row], vector)


@inlined
def _lambda(products: Floats, along_template: Floats, solved: Floats) -> float:
    """Equation 13, from products = [JᵀPz, tᵀz], Jᵀt and solved = (JᵀPJ)⁻¹Jᵀt."""
    numerator, denominator = 1.0, products[-1]
    for index in range(len(solved)):
        numerator -= along_template[index] * solved[index]
        denominator -= products[index] * solved[index]
    return numerator / max(denominator, _WEAKEST_MATCH)


@inlined
def _mean_move(before: Shape, after: Shape, radius: float) -> float:
    """In % of the eye span, as `Convergence.steps` gives it."""
    moved = 0.0
    for point in range(POINT_COUNT):
        move = after[point] - before[point]
        moved += np.sqrt(move.real**2 + move.imag**2)
    span = max(abs(after[RIGHT_EYE_CORNER] - after[LEFT_EYE_CORNER]), LEAST_EYE_SPAN * radius)
    return 100 * moved / (POINT_COUNT * span)


@shared
def _compose(modes: ShapeBasis, grid: Grid, workspace: Workspace, back: complex, moved: Shape) -> None:
    """Carry each landmark's offset from the mean shape, in `moved`, through the triangles that meet there.

    Their maps are averaged by area. `back` takes the result from the crop's pixels to the model's frame.
    """
    maps, sums = workspace.affines, workspace.vertices  # The next warp refills both.
    areas = on_stack(POINT_COUNT, np.float32)
    for point in range(POINT_COUNT):
        sums[point] = areas[point] = 0
    for triangle in range(len(maps)):
        corners = grid.triangles[triangle, 0], grid.triangles[triangle, 1], grid.triangles[triangle, 2]
        apex = grid.vertices[corners[0]]
        area = cross(grid.vertices[corners[1]] - apex, grid.vertices[corners[2]] - apex)
        along_x = complex(maps[triangle, 1], maps[triangle, 4])
        along_y = complex(maps[triangle, 2], maps[triangle, 5])
        for point in corners:
            if point < POINT_COUNT:
                offset = moved[point] - mean_point(modes, point)
                sums[point] += area * (along_x * offset.real + along_y * offset.imag)
                areas[point] += area
    for point in range(POINT_COUNT):
        moved[point] = mean_point(modes, point) + sums[point] * back * (1 / max(areas[point], 1e-9))


@kernel
def iterate(
    crop: CropPyramid, solver: Solver, adaptation: Adaptation | None, shapes: NDArray[np.complex128]
) -> tuple[int, float, float, Floats]:
    """Iterate from shapes[0], each iteration filling the next row, until converged or out of rows.

    The template is the solver's fixed one, or with an `adaptation` each iteration's reconstruction.
    Returns the number of iterations, and of the last: its move, the correlation ‖Φ_Zᵀz‖ (equation 10
    at the best appearance), and z. With one row there is no iteration, and those are of that shape.
    """
    modes, grid, subspace, terms = solver
    count, workspace = len(terms.inverse), new_workspace(grid)
    products, vectors = np.empty(count + 1, np.float32), np.zeros((5, count), np.float32)
    parameters, start, pull, step, last_step = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    along_template, inverse = terms.along_template, terms.inverse
    if adaptation is not None:
        linear = new_linearisation(adaptation, len(workspace.features))
        along_template, inverse = linear.along_template, linear.inverse
    done, move, gain = 0, 0.0, terms.gain
    while True:
        shape = shapes[done]
        origin, axis = placement(modes, shape)
        warp(crop, grid, shape, origin, axis, workspace)
        describe(grid, workspace)
        if len(shapes) == 1:
            break
        moved = shapes[done + 1]
        if adaptation is None:
            multiply(terms.codes, terms.scales, workspace.features, products)
        else:
            linearise(subspace, adaptation, workspace.features, linear, products)
        _apply(inverse, along_template, step)
        scale = _lambda(products, along_template, step)
        to_parameters(modes, shape, origin, axis, parameters)
        to_parameters(modes, shapes[0], origin, axis, start)
        for index in range(count):
            step[index] = parameters[index] - terms.centre[index]
        _apply(terms.precision, step, pull)
        for index in range(count):
            anchored = terms.anchor * (parameters[index] - start[index])
            pull[index] += scale * products[index] - along_template[index] + anchored
        _apply(inverse, pull, step)  # Equation 12. Δp moves the template, so the shape moves by -Δp.
        if dot(step, last_step) < 0:
            gain *= _BACK_OFF
        for index in range(count):
            last_step[index] = step[index]
        to_shape(modes, step, 0j, 1 + 0j, moved)
        if terms.compositional:
            zoom = level_for(crop, abs(axis) / grid.resolution).scale
            _compose(
                modes,
                grid,
                workspace,
                axis.conjugate() * (grid.resolution / zoom / abs(axis) ** 2),
                moved,
            )
            to_parameters(modes, moved, 0j, 1 + 0j, step)
            to_shape(modes, step, 0j, 1 + 0j, moved)
        for point in range(POINT_COUNT):
            moved[point] = shape[point] - gain * axis * (moved[point] - mean_point(modes, point))
        done, move = done + 1, _mean_move(shape, moved, abs(axis))
        if move < terms.tolerance or done == len(shapes) - 1:
            break
    coefficients = np.empty(len(subspace.codes), np.float32)
    multiply(subspace.codes, subspace.scales, workspace.features, coefficients)
    return done, move, min(np.sqrt(dot(coefficients, coefficients)), 1.0), workspace.features
