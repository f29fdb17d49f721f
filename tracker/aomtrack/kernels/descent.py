"""The iteration of every analytic fitter: the first paper's equations 12 and 13, with Gaussian priors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.grid import describe, new_canvas, warp
from aomtrack.kernels.linearisation import Adaptation, Floats, Subspace, linearise, new_linearisation
from aomtrack.kernels.products import multiply
from aomtrack.kernels.shapes import Modes, Shape, mean_point, placement, to_parameters, to_shape
from aomtrack.kernels.window import Window
from aomtrack.landmarks import LEFT_EYE_CORNER, POINT_COUNT, RIGHT_EYE_CORNER
from aomtrack.model.reference import Grid

_WEAKEST_MATCH = 0.15  # A floor under equation 13's denominator, which nears zero off a face.


class Descent(NamedTuple):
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
    """Each step is this many times Gauss-Newton's."""
    tolerance: float
    """The mean move, in % of the eye span, under which the fit has converged."""


@shared
def _apply(matrix: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(out)):
        result = np.float32(0)
        for index in range(len(vector)):
            result += matrix[row, index] * vector[index]
        out[row] = result


@inlined
def _lambda(products: Floats, along_template: Floats, solved: Floats) -> float:
    """Equation 13, from products = [JᵀPz, tᵀz], Jᵀt and solved = (JᵀPJ)⁻¹Jᵀt."""
    numerator, denominator = 1.0, products[-1]
    for index in range(len(solved)):
        numerator -= along_template[index] * solved[index]
        denominator -= products[index] * solved[index]
    return numerator / max(denominator, _WEAKEST_MATCH)


@inlined
def _mean_move(before: Shape, after: Shape) -> float:
    """In % of the eye span."""
    moved = 0.0
    for point in range(POINT_COUNT):
        move = after[point] - before[point]
        moved += np.sqrt(move.real**2 + move.imag**2)
    return 100 * moved / (POINT_COUNT * abs(after[RIGHT_EYE_CORNER] - after[LEFT_EYE_CORNER]))


@kernel
def descend(
    window: Window,
    modes: Modes,
    grid: Grid,
    subspace: Subspace,
    descent: Descent,
    adaptation: Adaptation | None,
    shapes: NDArray[np.complex128],
) -> tuple[int, bool, float]:
    """Iterate from shapes[0], each iteration filling the next row, until converged or out of rows.

    The template is the fixed one of `descent`, or with an `adaptation` each iteration's reconstruction.
    Returns the number of iterations, whether they converged, and the correlation ‖Φ_Zᵀz‖ in the last.
    """
    count, canvas, flat = len(descent.inverse), new_canvas(grid), np.empty(2 * POINT_COUNT, np.float32)
    products, vectors = np.empty(count + 1, np.float32), np.zeros((4, count), np.float32)
    parameters, start, pull, step = vectors[0], vectors[1], vectors[2], vectors[3]
    along_template, inverse = descent.along_template, descent.inverse
    if adaptation is not None:
        terms = new_linearisation(adaptation, len(canvas.features))
        along_template, inverse = terms.along_template, terms.inverse
    done, converged = 0, False
    while not converged and done < len(shapes) - 1:
        shape, moved = shapes[done], shapes[done + 1]
        origin, axis = placement(modes, shape)
        warp(window, grid, shape, origin, axis, canvas)
        describe(grid, canvas)
        if adaptation is None:
            multiply(descent.codes, descent.scales, canvas.features, products)
        else:
            linearise(subspace, adaptation, canvas.features, terms, products)
        _apply(inverse, along_template, step)
        scale = _lambda(products, along_template, step)
        to_parameters(modes, shape, origin, axis, flat, parameters)
        to_parameters(modes, shapes[0], origin, axis, flat, start)
        for index in range(count):
            step[index] = parameters[index] - descent.centre[index]
        _apply(descent.precision, step, pull)
        for index in range(count):
            anchored = descent.anchor * (parameters[index] - start[index])
            pull[index] += scale * products[index] - along_template[index] + anchored
        _apply(inverse, pull, step)  # Equation 12. Δp moves the template, so the shape moves by -Δp.
        to_shape(modes, step, 0j, 1 + 0j, flat, moved)
        for point in range(POINT_COUNT):
            moved[point] = shape[point] - descent.gain * axis * (moved[point] - mean_point(modes, point))
        done, converged = done + 1, _mean_move(shape, moved) < descent.tolerance
    coefficients, energy = np.empty(len(subspace.codes), np.float32), 0.0
    if done:
        multiply(subspace.codes, subspace.scales, canvas.features, coefficients)
        for coefficient in coefficients:
            energy += coefficient**2
    return done, converged, min(np.sqrt(energy), 1.0)
