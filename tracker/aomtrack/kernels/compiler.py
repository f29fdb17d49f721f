"""The decorators that every kernel is compiled with."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from aomtrack.kernels.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, but NaN keeps its meaning: it marks samples outside the picture.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, free of the GIL, and cached on disk."""
    # The folder is read when a function is decorated, so other users of Numba keep their own.
    previous = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(cache_folder())  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]


def inlined(function: Function) -> Function:
    """Compile a small function that only kernels call, and that allocates nothing."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))
