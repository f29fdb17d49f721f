"""Matrices as int8 codes with a scale for each row."""

import numpy as np
from numpy.typing import NDArray


def quantise(matrix: NDArray[np.floating]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """(codes, scales) with matrix ≈ codes * scales[..., None]."""
    scales = np.maximum(abs(matrix).max(axis=-1), 1e-20) / 127
    return np.ascontiguousarray(np.rint(matrix / scales[..., None]), np.int8), scales.astype(np.float32)
