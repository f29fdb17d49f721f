"""Checks on a model's arrays. Kernels trust shapes and indices, so nothing reaches them unchecked."""

import numpy as np
from numpy.typing import DTypeLike, NDArray


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def require_array(array: NDArray[np.generic], name: str, dtype: DTypeLike, *shape: int | None) -> None:
    """Require finite values of this dtype and shape. None stands for any length but zero."""
    lengths_match = array.ndim == len(shape) and all(
        length == wanted or (wanted is None and length > 0)
        for length, wanted in zip(array.shape, shape, strict=True)
    )
    require(lengths_match and array.dtype == dtype, f"its {name} have the wrong shape or type")
    require(np.isfinite(array).all(), f"its {name} are not finite")


def require_indices(array: NDArray[np.integer], name: str, count: int) -> None:
    require(((array >= 0) & (array < count)).all(), f"its {name} point outside the model")
