"""Laying weights side by side in memory, where a frame with cold caches reads them soonest."""

from typing import Any, TypeVar

import numpy as np

Tree = TypeVar("Tree")

CACHE_LINE = 64
_HUGE_PAGE = 2 << 20
_LARGE = 20_000  # Bytes.


def side_by_side(tree: Tree) -> Tree:
    """A copy of nested lists and tuples, with all their arrays in one block, each on a cache line.

    NumPy asks Linux for huge pages for a block of this size, which spares a frame hundreds of page walks.
    """
    sizes: list[int] = []
    _mapped(tree, lambda array: sizes.append(array.nbytes + CACHE_LINE))
    block = np.empty(sum(sizes) + 2 * _HUGE_PAGE, np.uint8)
    used = -block.ctypes.data % _HUGE_PAGE
    large: list[np.ndarray] = []

    def place(array: np.ndarray) -> np.ndarray:
        nonlocal used
        for other in large:  # The two eyes' networks share their largest matrix.
            if array.dtype == other.dtype and np.array_equal(array, other):
                return other
        copy = np.ndarray(array.shape, array.dtype, block.data, used)
        copy[...] = array
        used += array.nbytes + -array.nbytes % CACHE_LINE
        if array.nbytes > _LARGE:
            large.append(copy)
        return copy

    moved: Tree = _mapped(tree, place)
    return moved


def _mapped(tree: Any, change: Any) -> Any:
    if isinstance(tree, list | tuple):
        return getattr(tree, "_make", type(tree))(_mapped(each, change) for each in tree)
    return change(tree) if isinstance(tree, np.ndarray) else tree
