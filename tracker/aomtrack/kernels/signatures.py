"""A face's signature: the part of its orientations that the generic appearance model leaves unexplained."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel, kernel_for, unchecked_for
from aomtrack.kernels.linearisation import (
    LEAST_RESIDUAL,
    Floats,
    Subspace,
    dot,
    reconstruct,
    residual_product,
)
from aomtrack.kernels.products import multiply

CODE_UNIT = 1e-3
"""Of a signature in int8. Its elements are about 0.016, and at most about 0.1."""

_VECTOR = types.float32[::1]  # With their types given, kernels load on import, and not in some later frame.


@kernel
def signature_of(subspace: Subspace, features: Floats) -> Floats:
    """z - Φ_Z Φ_Zᵀz, at unit length."""
    coefficients, rest = np.empty(len(subspace.codes), np.float32), np.empty(len(features), np.float32)
    multiply(subspace.codes, subspace.scales, features, coefficients)
    scale = np.float32(1 / np.sqrt(max(1 - float(dot(coefficients, coefficients)), LEAST_RESIDUAL)))
    for index in range(len(coefficients)):
        coefficients[index] *= subspace.scales[index]
    reconstruct(subspace, coefficients, rest)
    for index in range(len(rest)):
        rest[index] = (features[index] - rest[index]) * scale
    return rest


@unchecked_for(*[_VECTOR] * 4)
def signature_product(
    first: Floats, first_coefficients: Floats, second: Floats, second_coefficients: Floats
) -> float:
    """`residual_product`, for Python."""
    return residual_product(first, first_coefficients, second, second_coefficients)


@kernel_for(_VECTOR)
def code_of(signature: Floats) -> NDArray[np.int8]:
    """(1, length): a row for a gallery."""
    code = np.empty((1, len(signature)), np.int8)
    for index in range(len(signature)):
        code[0, index] = min(max(np.rint(signature[index] * np.float32(1 / CODE_UNIT)), -127), 127)
    return code


@kernel_for(types.int8[:, ::1], _VECTOR, _VECTOR)
def best_likeness(codes: NDArray[np.int8], scales: Floats, signature: Floats) -> float:
    """The largest product of `signature` with a quantised gallery."""
    products, largest = np.empty(len(codes), np.float32), -1.0
    multiply(codes, scales, signature, products)
    for index in range(len(products)):
        largest = max(largest, float(products[index]))
    return largest
