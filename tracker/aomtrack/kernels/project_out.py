"""The project-out iteration: the first paper's equations 12 and 13, with a Gaussian shape prior."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel
from aomtrack.kernels.grid import new_canvas, orient, warp
from aomtrack.kernels.products import multiply
from aomtrack.kernels.shapes import Modes, Shape, mean_point, placement, to_parameters, to_shape
from aomtrack.kernels.window import Window
from aomtrack.landmarks import LEFT_EYE_CORNER, POINT_COUNT, RIGHT_EYE_CORNER
from aomtrack.model.reference import Grid

_WEAKEST_MATCH = 0.15  # A floor under equation 13's denominator, which nears zero off a face.


class Descent(NamedTuple):
    """All that the iteration needs and that does not depend on the frame. Λ is the prior's precision."""

    codes: NDArray[np.int8]
    """(n + 1, 2·size): JᵀP above tᵀ."""
    scales: NDArray[np.float32]
    template_terms: NDArray[np.float32]
    """(2, n): Jᵀt and (JᵀPJ)⁻¹Jᵀt."""
    inverse: NDArray[np.float32]
    """(n, n): (JᵀPJ + Λ)⁻¹."""
    precisions: NDArray[np.float32]
    """(n,): the diagonal of Λ."""
    anchored: bool
    """Whether the prior is centred on the start, and not on the mean shape."""
    tolerance: float
    """The mean move, in % of the eye span, under which the fit has converged."""
    component_codes: NDArray[np.int8]
    """(q, 2·size): Φ_Zᵀ, for the correlation."""
    component_scales: NDArray[np.float32]


@inlined
def _lambda(products: NDArray[np.float32], template_terms: NDArray[np.float32]) -> float:
    """Equation 13, from products = [JᵀPz, tᵀz]."""
    numerator, denominator = 1.0, products[-1]
    for index in range(len(products) - 1):
        numerator -= template_terms[0, index] * template_terms[1, index]
        denominator -= products[index] * template_terms[1, index]
    return numerator / max(denominator, _WEAKEST_MATCH)


@inlined
def mean_move(before: Shape, after: Shape) -> float:
    """In % of the eye span."""
    moved = 0.0
    for point in range(POINT_COUNT):
        move = after[point] - before[point]
        moved += np.sqrt(move.real**2 + move.imag**2)
    return 100 * moved / (POINT_COUNT * abs(after[RIGHT_EYE_CORNER] - after[LEFT_EYE_CORNER]))


@kernel
def project_out(
    window: Window, modes: Modes, grid: Grid, descent: Descent, shapes: NDArray[np.complex128]
) -> tuple[int, bool, float]:
    """Iterate from shapes[0], each iteration filling the next row, until converged or out of rows.

    Returns the number of iterations, whether they converged, and the correlation ‖Φ_Zᵀz‖ in the last.
    """
    count, canvas, flat = len(descent.inverse), new_canvas(grid), np.empty(2 * POINT_COUNT, np.float32)
    products, pull = np.empty(count + 1, np.float32), np.empty(count, np.float32)
    parameters, centre, step = (
        np.empty(count, np.float32),
        np.zeros(count, np.float32),
        np.empty(count, np.float32),
    )
    done, converged = 0, False
    while not converged and done < len(shapes) - 1:
        shape, moved = shapes[done], shapes[done + 1]
        origin, axis = placement(modes, shape)
        warp(window, grid, shape, origin, axis, canvas)
        orient(grid, canvas)
        multiply(descent.codes, descent.scales, canvas.features, products)
        scale = _lambda(products, descent.template_terms)
        to_parameters(modes, shape, origin, axis, flat, parameters)
        if descent.anchored:
            to_parameters(modes, shapes[0], origin, axis, flat, centre)
        for index in range(count):
            prior = descent.precisions[index] * (parameters[index] - centre[index])
            pull[index] = scale * products[index] - descent.template_terms[0, index] + prior
        for row in range(count):  # Equation 12. Δp moves the template, so the shape moves by -Δp.
            step[row] = 0
            for index in range(count):
                step[row] -= descent.inverse[row, index] * pull[index]
        to_shape(modes, step, 0j, 1 + 0j, flat, moved)
        for point in range(POINT_COUNT):
            moved[point] = shape[point] + axis * (moved[point] - mean_point(modes, point))
        done, converged = done + 1, mean_move(shape, moved) < descent.tolerance
    coefficients, energy = np.empty(len(descent.component_codes), np.float32), 0.0
    if done:
        multiply(descent.component_codes, descent.component_scales, canvas.features, coefficients)
        for coefficient in coefficients:
            energy += coefficient**2
    return done, converged, np.sqrt(energy)
