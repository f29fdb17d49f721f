"""Linearising a template about p = 0: once for a fixed one, and in each iteration for a reconstruction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared, view
from aomtrack.kernels.lanes import LANES, splat
from aomtrack.kernels.memory import load, load_one, store
from aomtrack.kernels.products import aligned, multiply
from aomtrack.model.reference import Stencil

Floats = NDArray[np.float32]


class Subspace(NamedTuple):
    """Φ_Zᵀ, (q, channels·size), as `quantise` leaves it."""

    codes: NDArray[np.int8]
    scales: Floats


class Adaptation(NamedTuple):
    """What it takes to make each iteration's reconstruction the template."""

    shares: Floats
    """(q,) S: how much of each coefficient is believed."""
    stencil: Stencil
    warp_jacobian: Floats
    """(n, 2, size)"""
    penalty: Floats
    """(n, n): what the priors add to the Hessian."""
    joint: bool
    """Whether the step is solved for the appearance too (simultaneous), or for the shape alone."""


class Linearisation(NamedTuple):
    """The terms of equations 12 and 13 for one template, and the space in which they are worked out."""

    along_template: Floats
    """(n,) Jᵀt."""
    inverse: Floats
    """(n, n): the inverse of the Hessian with its penalty."""
    rows: Floats
    """(n + 1, channels·size): Jᵀ above tᵀ."""
    gradients: Floats
    coefficients: Floats
    overlaps: Floats
    """(n, q) JᵀΦ_Z."""


@view
def new_linearisation(adaptation: Adaptation, length: int) -> Linearisation:
    count, components = len(adaptation.penalty), len(adaptation.shares)
    return Linearisation(
        np.empty(count, np.float32),
        np.empty((count, count), np.float32),
        aligned(np.empty((count + 1) * length + LANES, np.float32)).reshape((count + 1, length)),
        aligned(np.empty(2 * length + LANES, np.float32)),
        np.empty(components, np.float32),
        np.empty((count, components), np.float32),
    )


@shared
def _differentiate(stencil: Stencil, moves: Floats, template: Floats, gradients: Floats, out: Floats) -> None:
    """Jᵀ = ∇t·∂W/∂p into the first rows of `out`. `gradients`, (2·size,) or more, is scratch."""
    size, length, neighbours = stencil.weights.shape[1], len(template), stencil.neighbours
    for first in range(0, length, size):
        channel = template[first:]
        for axis in range(2):
            along = gradients[axis * size :]
            for pixel in range(size):
                rise = channel[neighbours[axis, 0, pixel]] - channel[neighbours[axis, 1, pixel]]
                along[pixel] = rise * stencil.weights[axis, pixel]
        for mode in range(len(moves)):
            for at in range(0, size, LANES):
                across = load(gradients, at) * load(moves, 2 * mode * size + at)
                down = load(gradients, size + at) * load(moves, (2 * mode + 1) * size + at)
                store(out, mode * length + first + at, across + down)


@kernel
def jacobian(stencil: Stencil, warp_jacobian: Floats, template: Floats) -> Floats:
    """Jᵀ, (n, channels·size): how a feature vector changes with each shape parameter."""
    rows = np.empty((len(warp_jacobian), len(template)), np.float32)
    _differentiate(stencil, warp_jacobian, template, np.empty(2 * len(template), np.float32), rows)
    return rows


@shared
def dot(first: Floats, second: Floats) -> np.float32:
    result = np.float32(0)
    for index in range(len(first)):
        result += first[index] * second[index]
    return result


@shared
def reconstruct(subspace: Subspace, weights: Floats, out: Floats) -> None:
    """out = weights @ codes, a few vectors of columns at a time to hide the latency of the additions."""
    length, last = len(out), len(out) - LANES
    for at in range(0, length, 4 * LANES):
        # Past the end, the last vector is done again.
        second, third, fourth = min(at + LANES, last), min(at + 2 * LANES, last), min(at + 3 * LANES, last)
        sum_1 = sum_2 = sum_3 = sum_4 = splat(0)
        for row in range(len(weights)):
            weight = load_one(weights, row)
            sum_1 += load(subspace.codes, row * length + at) * weight
            sum_2 += load(subspace.codes, row * length + second) * weight
            sum_3 += load(subspace.codes, row * length + third) * weight
            sum_4 += load(subspace.codes, row * length + fourth) * weight
        store(out, at, sum_1)
        store(out, second, sum_2)
        store(out, third, sum_3)
        store(out, fourth, sum_4)


@inlined
def _invert(matrix: Floats) -> None:
    """In place, by Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix."""
    for pivot in range(len(matrix)):
        scale, matrix[pivot, pivot] = np.float32(1) / matrix[pivot, pivot], 1
        for column in range(len(matrix)):
            matrix[pivot, column] *= scale
        for row in range(len(matrix)):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0
                for column in range(len(matrix)):
                    matrix[row, column] -= factor * matrix[pivot, column]


@shared
def linearise(
    subspace: Subspace, adaptation: Adaptation, features: Floats, terms: Linearisation, products: Floats
) -> None:
    """Fill `terms`, and products = [Jᵀz, tᵀz], for the template t = Φ_Z S Φ_Zᵀz at unit length."""
    count, shares, rows = len(terms.inverse), adaptation.shares, terms.rows
    weights, template = terms.coefficients, rows[count]
    multiply(subspace.codes, subspace.scales, features, weights)
    energy = 1e-12
    for index in range(len(weights)):
        energy += (weights[index] * shares[index]) ** 2
    length = np.sqrt(energy)
    for index in range(len(weights)):
        weights[index] *= shares[index] * subspace.scales[index] / length
    reconstruct(subspace, weights, template)
    _differentiate(adaptation.stencil, adaptation.warp_jacobian, template, terms.gradients, rows)
    products[count] = length if adaptation.joint else dot(template, features)
    for row in range(count):
        products[row], terms.along_template[row] = dot(rows[row], features), dot(rows[row], template)
        if adaptation.joint:
            # Eliminating Δc from the joint system leaves JᵀPJ·Δp = JᵀPz, with P = E - Φ_Z S Φ_Zᵀ.
            multiply(subspace.codes, subspace.scales, rows[row], terms.overlaps[row])
            products[row] -= length * terms.along_template[row]
            terms.along_template[row] = 0
        for column in range(row + 1):
            entry = dot(rows[row], rows[column]) + adaptation.penalty[row, column]
            for index in range(len(shares) if adaptation.joint else 0):
                entry -= terms.overlaps[row, index] * shares[index] * terms.overlaps[column, index]
            terms.inverse[row, column] = terms.inverse[column, row] = entry
    _invert(terms.inverse)
