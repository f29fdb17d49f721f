"""The second paper's convex problem (equation 9) and its ADMM (Algorithm 1). Frames are rows here."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.model.shape import SIMILARITY_MODES

Matrix = NDArray[np.floating]

GROWTH = 1.25  # The paper's a.
_FIRST_PENALTY = 1.25  # Each μ starts at this over its matrix's largest singular value.
_DAMPING = 1e-6
_RANK_FLOOR = 0.01  # Singular values under this share of the largest do not count.


class Problem(NamedTuple):
    """Minimise ‖Λ‖∗ + shape_weight·‖P + ΔP‖∗ + error_weight·‖E‖₁ + anchor/2·‖P + ΔP - anchors‖²

    subject to features + ΔP·Jᵀ = Λ·Aᵀ + E. Similarity stays out of the shapes' nuclear norm.
    """

    features: Matrix
    """(F, D): D(P), less A₀ if there is one."""
    jacobian: Matrix
    """(n, D) Jᵀ."""
    basis: Matrix | None
    """(q, D) Aᵀ, orthonormal. None is the identity, which leaves the low-rank part free."""
    parameters: Matrix
    """(F, n) P."""
    anchors: Matrix
    """(F, n)"""
    shape_weight: float
    error_weight: float
    anchor: float


class Solution(NamedTuple):
    steps: Matrix
    """(F, n) ΔP."""
    low_rank: Matrix
    """(F, D) G·Aᵀ."""
    sparse: Matrix
    """(F, D) E."""
    appearance_rank: int
    shape_rank: int


def shrink(values: Matrix, threshold: float) -> Matrix:
    """The soft threshold: the minimiser of threshold·‖E‖₁ + ½‖E - values‖²."""
    return values - np.clip(values, -threshold, threshold)


def shrink_singular_values(matrix: Matrix, threshold: float) -> tuple[Matrix, int]:
    """The minimiser of threshold·‖G‖∗ + ½‖G - matrix‖², and its rank."""
    strengths, directions = _left_singular(matrix)
    kept = strengths > threshold
    strengths, directions, left = strengths[kept], directions[:, kept], strengths[kept] - threshold
    shrunk = (
        (directions * (left / strengths)).astype(matrix.dtype) @ directions.T.astype(matrix.dtype) @ matrix
    )
    return shrunk, int(np.sum(left > _RANK_FLOOR * left.max(initial=0)))


def _left_singular(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """Through the small F × F product, which is many times faster than an SVD of F × D."""
    squares, directions = np.linalg.eigh((matrix @ matrix.T).astype(np.float64))
    return np.sqrt(np.maximum(squares, 0)), directions


def _first_penalty(matrix: Matrix) -> float:
    return _FIRST_PENALTY / max(float(_left_singular(matrix)[0][-1]), 1e-3)


def solve(problem: Problem, iterations: int) -> Solution:
    return next(itertools.islice(iterate(problem), iterations - 1, None))


def iterate(problem: Problem) -> Iterator[Solution]:
    """Algorithm 1, without end. The comments give its line numbers. Each multiplier is kept as ξ/μ."""
    features, jacobian, basis, parameters, anchors, shape_weight, error_weight, anchor = problem

    def to_basis(rows: Matrix) -> Matrix:
        return rows if basis is None else rows @ basis.T

    def from_basis(rows: Matrix) -> Matrix:
        return rows if basis is None else rows @ basis

    free = np.s_[:, SIMILARITY_MODES:]
    is_free = np.arange(len(jacobian)) >= SIMILARITY_MODES
    jacobian_inside = to_basis(jacobian)  # (n, q)
    hessian, hessian_inside = jacobian @ jacobian.T, jacobian_inside @ jacobian_inside.T
    coefficients, steps = to_basis(features), np.zeros_like(parameters)  # Λ and ΔP
    mu_1, mu_3 = _first_penalty(coefficients), _first_penalty(features)
    mu_2 = shape_weight * _first_penalty(parameters[free])
    xi_1, xi_2, xi_3 = np.zeros_like(coefficients), np.zeros_like(parameters), np.zeros_like(features)
    unexplained = features - from_basis(coefficients)
    while True:
        compact, appearance_rank = shrink_singular_values(coefficients - xi_1, 1 / mu_1)  # 2: G
        shapes = parameters + steps - xi_2  # 3: X
        shapes[free], shape_rank = shrink_singular_values(shapes[free], shape_weight / mu_2 if mu_2 else 0)
        sparse = shrink(unexplained + xi_3, error_weight / mu_3)  # 4: E

        # 5: equation 11. As in equation 12 the residual splits into its parts outside and inside span(A).
        # Λ takes up the share `absorbed` of the part inside; equation 13 is the case in which that is all.
        residual, wanted = features - sparse + xi_3, compact + xi_1
        excess, absorbed = to_basis(residual) - wanted, mu_3 / (mu_1 + mu_3)
        slope = (
            mu_3 * ((residual - from_basis(wanted)) @ jacobian.T - absorbed * (excess @ jacobian_inside.T))
            + mu_2 * is_free * (parameters - shapes - xi_2)
            + anchor * (parameters - anchors)
        )
        curvature = mu_3 * (hessian - absorbed * hessian_inside) + np.diag(mu_2 * is_free + anchor + _DAMPING)
        steps = -np.linalg.solve(curvature, slope.T).T.astype(features.dtype)
        coefficients = wanted + absorbed * (excess + steps @ jacobian_inside)  # Equation 14.

        unexplained = features + steps @ jacobian - from_basis(coefficients)
        xi_1 = (xi_1 + compact - coefficients) / GROWTH  # 6
        xi_2 = is_free * (xi_2 + shapes - parameters - steps) / GROWTH  # 7
        xi_3 = (xi_3 + unexplained - sparse) / GROWTH  # 8
        mu_1, mu_2, mu_3 = GROWTH * mu_1, GROWTH * mu_2, GROWTH * mu_3  # 9
        yield Solution(steps, from_basis(compact), sparse, appearance_rank, shape_rank)
